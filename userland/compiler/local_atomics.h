/* SPDX-License-Identifier: MIT */
/* Atomics on local memory. A group runs on one thread, so they need no lock. */
#ifndef MICA_COMPILER_LOCAL_ATOMICS_H
#define MICA_COMPILER_LOCAL_ATOMICS_H

#include "compiler/ir.h"

/* What @atomic, a read-modify-write that OpenCL C has, stores in place of @old. */
LLVMValueRef atomic_new_value(LLVMBuilderRef b, LLVMValueRef atomic, LLVMValueRef old);

/* In a group function, where no other thread can interfere, make local atomics plain accesses. */
void local_atomics_unlock(LLVMValueRef function);
/*
 * Make atomics that reach local memory through a generic pointer, as all do in SPIR-V, use a local
 * one. Once addresses are vectors, their origin can no longer be seen.
 */
void local_atomics_expose(LLVMValueRef function);

#endif
