/* SPDX-License-Identifier: MIT */
/* Loops in which each item walks through memory of its own, as along a row of a matrix. */
#ifndef MICA_COMPILER_WALKS_H
#define MICA_COMPILER_WALKS_H

#include "compiler/shape.h"

/* Whether @access, in the innermost loop @loop, moves on from another start in each lane. */
bool is_walk(const struct cfg *cfg, const struct shapes *shapes, const struct loop *loop,
	     LLVMValueRef access);
/* Ask loop-unroll for enough steps at a time to merge their loads. Return whether any loop has them. */
bool walks_ask_for_unrolling(LLVMValueRef item);
/* Compute what differs between the lanes' addresses before each loop, and the rest once a trip. */
void walks_hoist_starts(LLVMValueRef item);

#endif
