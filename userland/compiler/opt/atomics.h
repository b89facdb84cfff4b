/* SPDX-License-Identifier: MIT */
/* What the passes over atomic operations share. */
#ifndef MICA_COMPILER_OPT_ATOMICS_H
#define MICA_COMPILER_OPT_ATOMICS_H

#include "compiler/ir/ir.h"

/* What @atomic, a read-modify-write that OpenCL C has, stores in place of @old. */
LLVMValueRef atomic_new_value(LLVMBuilderRef b, LLVMValueRef atomic, LLVMValueRef old);

/*
 * For idle_atomics: remember that @atomic was relaxed, before its order is made stronger, or that
 * it is a compare-and-exchange that will be retried.
 */
void idle_atomics_allow(LLVMValueRef atomic);

#endif
