/* SPDX-License-Identifier: MIT */
#ifndef MICA_BUILTINS_LANEWISE_H
#define MICA_BUILTINS_LANEWISE_H

#include "compiler/builtins/body.h"

/* Call the library's builtin, or its scalar form on each element. Return NULL if it has neither. */
LLVMValueRef emit_lanewise(struct body *body);

/* Compute a builtin on halves with floats. Return NULL if it takes no half. */
LLVMValueRef emit_through_float(struct body *body, LLVMValueRef (*emit)(struct body *body));

#endif
