/* SPDX-License-Identifier: MIT */
#ifndef MICA_BUILTINS_PRINTF_H
#define MICA_BUILTINS_PRINTF_H

#include <llvm-c/Types.h>
#include <stdbool.h>

/* Replace each call of printf. Return false after printing an error. */
bool lower_printf(LLVMModuleRef module, LLVMBuilderRef builder);

#endif
