/* SPDX-License-Identifier: MIT */
#ifndef MICA_BUILTINS_ATOMIC_H
#define MICA_BUILTINS_ATOMIC_H

#include "compiler/builtins/body.h"

/*
 * Apply @operation, such as "add" or "min", to *@pointer and @value, whose kind the body's first
 * parameter gives. Return the old value, or NULL if there is no such operation.
 */
LLVMValueRef atomic_update(struct body *body, const char *operation, LLVMValueRef pointer,
			   LLVMValueRef value);

#endif
