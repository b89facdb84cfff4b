/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_UNROLL_HINTS_H
#define MICA_COMPILER_UNROLL_HINTS_H

#include "compiler/ir.h"

/* Before loops are rotated: drop the requests to unroll that would only lengthen the build. */
void unroll_hints_review(LLVMValueRef item);

#endif
