/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_HALF_LOWERING_H
#define MICA_COMPILER_HALF_LOWERING_H

#include "compiler/ir.h"

/* Rewrite operations on halves for x86. Run it last: the instruction combiner would undo it. */
void half_lower(LLVMValueRef function);

#endif
