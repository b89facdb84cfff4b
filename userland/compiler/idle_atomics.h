/* SPDX-License-Identifier: MIT */
/*
 * Most calls of atomic_max() and its like change nothing, yet each takes the cache line from the other
 * cores. Where the order is relaxed, a load that finds the value good enough is all that is needed.
 * Not after a fence or barrier, though: a plain load could pass the stores that those release.
 */
#ifndef MICA_COMPILER_IDLE_ATOMICS_H
#define MICA_COMPILER_IDLE_ATOMICS_H

#include "compiler/kernel.h"

/* Whether the read-modify-write @atomic is of a kind that often leaves the value alone. */
bool idle_atomics_apply_to(LLVMValueRef atomic);
/* Say that its order is relaxed. To LLVM it stays a barrier, which programs count on. */
void idle_atomics_allow(LLVMValueRef atomic);
/* In a group @function of @kernel: put the load before each that is allowed. */
void idle_atomics_skip(const struct kernel *kernel, LLVMValueRef function);

#endif
