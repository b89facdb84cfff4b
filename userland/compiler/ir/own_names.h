/* SPDX-License-Identifier: MIT */
/*
 * OpenCL C reserves none of the C library's names, and lets a program overload the builtins. But LLVM
 * takes a function called sqrtf for the C library's, and the builtins call each other by name. So the
 * program's own functions get names that nothing else has.
 */
#ifndef MICA_COMPILER_IR_OWN_NAMES_H
#define MICA_COMPILER_IR_OWN_NAMES_H

#include "compiler/ir/ir.h"

/*
 * A front end calls a declaration with this prefix in place of what it cannot translate. The rest of
 * the name says what that is, for the error if a kernel reaches the call.
 */
#define UNSUPPORTED_PREFIX "unsupported."

void own_names_set_apart(LLVMValueRef function);
/* Whether the program itself defines @function. */
bool own_names_has(LLVMValueRef function);
/* The program's own function with that symbol, or NULL. */
LLVMValueRef own_names_find(LLVMModuleRef module, const char *symbol);
/* The symbol that the program knows @function by. */
const char *own_names_symbol(LLVMValueRef function);
/* Its name as the source spells it, for g_free(). */
char *own_names_in_source(LLVMValueRef function);

#endif
