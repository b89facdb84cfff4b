/* SPDX-License-Identifier: MIT */
/* Failed assertions, traps and aborts, which end the program as abi/failure.h describes. */
#ifndef MICA_BUILTINS_FAILURE_H
#define MICA_BUILTINS_FAILURE_H

#include "abi/failure.h"
#include "compiler/builtins/body.h"

#define FAILURE_FIELD(name) (offsetof(struct mica_failure, name) / sizeof(uint64_t))
#define FAILURE_AREA_SLOT(name) (offsetof(struct mica_failure_area, name) / sizeof(uint64_t))

/* The address of word @index of the struct mica_failure_area that follows the printf @buffer. */
LLVMValueRef failure_area_slot(struct body *body, LLVMValueRef buffer, size_t index);
/* After inlining, where the target has not defined ITEM_FAIL: call the host's handler instead. */
LLVMValueRef failure_call_handler(LLVMBuilderRef builder, LLVMValueRef call);

#endif
