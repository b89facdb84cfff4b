/* SPDX-License-Identifier: MIT */
/* OpenCL C's builtin functions, defined on demand in terms of builtins/primitives.h. */
#ifndef MICA_COMPILER_BUILTINS_H
#define MICA_COMPILER_BUILTINS_H

#include <llvm-c/Types.h>

/* OpenCL C to include ahead of every source: it declares the builtins that clang does not. */
extern const char builtins_prelude[];

/* Before they are defined: if @call is of the builtin @name, make it one of @replacement. */
void builtins_redirect(LLVMValueRef call, const char *name, const char *replacement);

#endif
