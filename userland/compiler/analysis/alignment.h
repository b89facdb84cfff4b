/* SPDX-License-Identifier: MIT */
/*
 * A chunk starts at a multiple of its lanes, so its ids differ only in their lowest bits. Code for
 * warps relies on just that: id / 32 is uniform, and id % 32 has no wrap.
 */
#ifndef MICA_COMPILER_ANALYSIS_ALIGNMENT_H
#define MICA_COMPILER_ANALYSIS_ALIGNMENT_H

#include "compiler/ir/ir.h"

/* Say that @item runs in chunks of @lanes, a power of two. Before that is decided it is a guess. */
void alignment_set_lanes(LLVMValueRef item, unsigned int lanes);
/* 0 if nothing was said. */
unsigned int alignment_lanes(LLVMValueRef item);
/* Whether the first lane of a chunk of @lanes has a multiple of those for @value. */
bool alignment_starts_block(LLVMValueRef value, unsigned int lanes);
/*
 * The first operand of @instruction rises by @stride from lane to lane, and its others are uniform.
 * Return whether the result then surely has a stride too, which is set in *@result.
 */
bool alignment_keeps_stride(LLVMValueRef instruction, unsigned int lanes, int64_t stride,
			    int64_t *result);

#endif
