/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_UNROLL_HINTS_H
#define MICA_COMPILER_UNROLL_HINTS_H

#include "compiler/ir.h"

/* Before loops are rotated: drop the requests to unroll that would only lengthen the build. */
void unroll_hints_review(LLVMValueRef item);
/*
 * For a card: ask to unroll whole the loops that keep small private arrays in memory, and to leave
 * outer loops of unknown length alone.
 */
void unroll_hints_for_card(LLVMValueRef item);
/*
 * For loops whose length is in the data: unrolled, each would end in two branches that cannot be
 * predicted instead of one. @item is in canonical form.
 */
void unroll_hints_keep_rolled(LLVMValueRef item);
/* Give the loop whose back edge is @branch the hint llvm.loop.unroll.@name, with @count unless 0. */
void unroll_hints_set(LLVMValueRef branch, const char *name, unsigned int count);

#endif
