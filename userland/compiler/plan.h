/* SPDX-License-Identifier: MIT */
/* The cost model: which variants of a kernel to build, and how many lanes each has. */
#ifndef MICA_COMPILER_PLAN_H
#define MICA_COMPILER_PLAN_H

#include "compiler/kernel.h"

/* Whether the vector types in kernel->item already fill the machine. It is in canonical form. */
bool plan_prefers_own_vectors(const struct kernel *kernel, enum mica_isa isa);
/* Fill in kernel->variants but for their functions, and the kernel's cost. */
void plan_variants(struct kernel *kernel, enum mica_isa isa);

#endif
