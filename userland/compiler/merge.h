/* SPDX-License-Identifier: MIT */
/* Fewer and wider accesses, where each item has a record or a row of its own. */
#ifndef MICA_COMPILER_MERGE_H
#define MICA_COMPILER_MERGE_H

#include "compiler/shape.h"

/* What one instruction moves for one lane, if the lanes' addresses are scattered. */
#define MERGED_BYTES 16

/* Turn scalar accesses to neighbouring addresses into vector ones. @item is in canonical form. */
void merge_accesses(LLVMValueRef item);
/* Whether address spaces and restrict allow two accesses, one a write, to reach the same bytes. */
bool accesses_may_meet(LLVMValueRef one, LLVMValueRef other);

#endif
