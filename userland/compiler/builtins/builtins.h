/* SPDX-License-Identifier: MIT */
/* OpenCL C's builtin functions, defined on demand in terms of builtins/primitives.h. */
#ifndef MICA_COMPILER_BUILTINS_H
#define MICA_COMPILER_BUILTINS_H

#include <llvm-c/Types.h>
#include <stdbool.h>

#include "abi/binary.h"

/* OpenCL C to include ahead of every source: it declares the builtins that clang does not. */
extern const char builtins_prelude[];

/*
 * Give an internal body to every builtin that @module declares under clang's mangled name, and
 * lower its printf calls. Other declarations stay. Images, samplers and events must be plain
 * pointers by now. @isa tells whether fma is an instruction. Return false after printing an error.
 */
bool builtins_define(LLVMModuleRef module, enum mica_isa isa, bool fast_math);

/*
 * Bodies call scalar, memory(none) declarations of library functions. These give the symbol of
 * libsleef.so.3 to call in place of one, or NULL if @scalar_name is no such function. The
 * vector symbol takes vectors of *@lanes elements and gives the same bits as the scalar one. The
 * string lasts until the next call of either.
 */
const char *builtins_vector_symbol(const char *scalar_name, enum mica_isa isa, unsigned int *lanes);
const char *builtins_scalar_symbol(const char *scalar_name, enum mica_isa isa);

#endif
