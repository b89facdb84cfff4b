/* SPDX-License-Identifier: MIT */
/* What has to be checked or changed in a linked program before any optimiser sees it. */
#ifndef MICA_COMPILER_PREPARE_H
#define MICA_COMPILER_PREPARE_H

#include "compiler/ir.h"

#include "abi/binary.h"

/* Make every function an internal one that is always inlined, with no undefined behaviour to exploit. */
void prepare_functions(LLVMModuleRef module);
/* Report what is used but not defined, and recursion. Unused functions must be gone by now. */
bool prepare_check(LLVMModuleRef module, enum mica_isa isa);

#endif
