/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_COMPONENTS_H
#define MICA_COMPILER_COMPONENTS_H

#include "compiler/ir.h"

/* Make an assignment to some components of a vector in shared memory write only those. */
void components_narrow_accesses(LLVMModuleRef module);

#endif
