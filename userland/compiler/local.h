/* SPDX-License-Identifier: MIT */
/* Local memory: a block that belongs to one group, which runs on one thread. */
#ifndef MICA_COMPILER_LOCAL_H
#define MICA_COMPILER_LOCAL_H

#include "compiler/kernel.h"

/* Replace the local variables that kernel->item uses by places in the block. */
void local_place_variables(struct kernel *kernel);
/* In a group function, where no other thread can interfere, make local atomics plain accesses. */
void local_unlock_atomics(LLVMValueRef function);
/*
 * Make atomics that reach local memory through a generic pointer, as all do in SPIR-V, use a local
 * one. Once addresses are vectors, their origin can no longer be seen.
 */
void local_expose_atomics(LLVMValueRef function);

#endif
