/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_INDIRECT_H
#define MICA_COMPILER_INDIRECT_H

#include <llvm-c/Types.h>

/* Make every call of a whole program a direct one. It does nothing if they all are. */
void indirect_lower_calls(LLVMModuleRef module);

#endif
