/* SPDX-License-Identifier: MIT */
/* Changing types and the addresses of variables, which LLVM cannot do in place. */
#ifndef MICA_COMPILER_IR_REMAP_H
#define MICA_COMPILER_IR_REMAP_H

#include "compiler/ir/ir.h"

/*
 * Replace each variable, function, constant and instruction whose type changes by a copy. @map is
 * asked about the types that have no parts, and must keep their sizes. Replaced values are deleted.
 */
void remap_types(LLVMModuleRef module, LLVMTypeRef (*map)(LLVMTypeRef type));

/* Build the address of @variable with @b, or return @variable to leave it. */
typedef LLVMValueRef variable_locator(LLVMBuilderRef b, LLVMValueRef variable, void *data);

/*
 * Ask @locate once about each variable that @function uses, at the function's start. Constants that
 * contain a variable which moves become instructions there.
 */
void relocate_variables(LLVMValueRef function, variable_locator *locate, void *data);

#endif
