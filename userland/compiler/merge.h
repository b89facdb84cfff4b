/* SPDX-License-Identifier: MIT */
/* Fewer and wider accesses, where each item has a record or a row of its own. */
#ifndef MICA_COMPILER_MERGE_H
#define MICA_COMPILER_MERGE_H

#include "compiler/shape.h"

/* What one instruction moves for one lane, if the lanes' addresses are scattered. */
#define MERGED_BYTES 16

/*
 * Turn scalar accesses to neighbouring addresses into vector ones. @item is in canonical form. If
 * @may_limit_objects, an index is taken not to wrap between two of them. Return the limit that this
 * sets, as struct variant has it.
 */
unsigned int merge_accesses(LLVMValueRef item, bool may_limit_objects);
/* Whether address spaces and restrict allow two accesses, one a write, to reach the same bytes. */
bool accesses_may_meet(LLVMValueRef one, LLVMValueRef other);

#endif
