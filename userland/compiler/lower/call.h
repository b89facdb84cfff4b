/* SPDX-License-Identifier: MIT */
/* Copies of a builtin for the constants that a call gives it. */
#ifndef MICA_COMPILER_LOWER_CALL_H
#define MICA_COMPILER_LOWER_CALL_H

#include "compiler/ir/ir.h"

void call_mark_for_inlining(LLVMValueRef call);
/* Call what @model does, inlined, with the constant integers of @model and otherwise @arguments. */
LLVMValueRef call_with_constants(LLVMBuilderRef b, LLVMValueRef model, LLVMValueRef *arguments);
/* A function of the callee's type that makes such a call. Its name starts with @prefix. */
LLVMValueRef call_bind_constants(LLVMValueRef call, const char *prefix);

#endif
