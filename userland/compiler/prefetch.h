/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_PREFETCH_H
#define MICA_COMPILER_PREFETCH_H

#include "compiler/ir.h"

/* Make the function of a @chunk fetch the rows of memory that the same chunk of a later group uses. */
void prefetch_later_tiles(LLVMValueRef chunk);

#endif
