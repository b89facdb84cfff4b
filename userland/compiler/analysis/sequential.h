/* SPDX-License-Identifier: MIT */
/* Sequential accesses: each item steps through memory of its own, as along a row of a matrix. */
#ifndef MICA_COMPILER_ANALYSIS_SEQUENTIAL_H
#define MICA_COMPILER_ANALYSIS_SEQUENTIAL_H

#include "compiler/analysis/shape.h"

/* Whether @instruction accesses memory that is not private, and is neither atomic nor volatile. */
bool is_plain_shared_access(LLVMValueRef instruction);
/* What each trip of @loop adds to the address of @access, or 0 if that is not a constant. */
int64_t bytes_per_trip(const struct loop *loop, LLVMValueRef access);
/* Whether @access, in the innermost loop @loop, moves on from another start in each lane. */
bool is_sequential_access(const struct shapes *shapes, const struct loop *loop,
			  LLVMValueRef access);

#endif
