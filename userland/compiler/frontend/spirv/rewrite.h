/* SPDX-License-Identifier: MIT */
/* The steps on either side of the translator. */
#ifndef MICA_COMPILER_FRONTEND_SPIRV_REWRITE_H
#define MICA_COMPILER_FRONTEND_SPIRV_REWRITE_H

#include <glib.h>
#include <llvm-c/Types.h>

#include "abi/spirv.h"

/*
 * An instruction that the translator lacks passes through it as a call of a function named
 * SPIRV_DEFERRED_PREFIX + opcode + "." + result id, with the instruction's id operands.
 */
#define SPIRV_DEFERRED_PREFIX "mica.spirv."
/* A builtin variable passes through as SPIRV_BUILTIN_PREFIX + its SpvBuiltIn + "." + its id. */
#define SPIRV_BUILTIN_PREFIX "mica.builtin."

/*
 * Return a module that means the same and that the oldest translator we support can read, with
 * @values (SpecId to GBytes) as its specialisation constants. NULL after printing the cause.
 */
GBytes *spirv_rewrite(const void *bytes, size_t size, GHashTable *values);

/*
 * Return the module for the validator, which stops at its first complaint: without the hints, which
 * may be newer than it is, and without merge instructions, which producers misplace.
 */
GBytes *spirv_essentials(const void *bytes, size_t size);

/* Before spirv_rewrite(), and after the translator: carry source lines through both. */
GBytes *spirv_keep_lines(const void *bytes, size_t size);
void spirv_restore_lines(LLVMModuleRef module);

/* How many id operands @opcode passes to its function, or 0 if the translator knows it. */
unsigned int spirv_deferred_operands(SpvOp opcode);
void spirv_define_deferred(LLVMModuleRef module);

/* Whether spirv_define_builtins() knows the variable for @builtin, an SpvBuiltIn. */
bool spirv_reads_builtin(uint32_t builtin);
void spirv_define_builtins(LLVMModuleRef module);
/* Call the OpenCL C builtin @name with one uint, or with nothing if @argument is NULL. */
LLVMValueRef spirv_call_builtin(LLVMBuilderRef b, const char *name, LLVMTypeRef result,
				LLVMValueRef argument);
void spirv_build_device_barrier(LLVMBuilderRef b);

#endif
