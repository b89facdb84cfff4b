/* SPDX-License-Identifier: MIT */
/* Splitting loops whose independent chains of arithmetic do not all fit in registers. */
#ifndef MICA_COMPILER_FISSION_H
#define MICA_COMPILER_FISSION_H

#include "compiler/ir.h"

/*
 * @item is in canonical form, and @registers hold one 32-bit word of an item each. Return whether a
 * loop was split: run adce then.
 */
bool fission_split_loops(LLVMValueRef item, unsigned int registers);

#endif
