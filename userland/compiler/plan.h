/* SPDX-License-Identifier: MIT */
/* The cost model: which variants of a kernel to build, and how many lanes each has. */
#ifndef MICA_COMPILER_PLAN_H
#define MICA_COMPILER_PLAN_H

#include "compiler/kernel.h"

/* Fill in kernel->variants but for their functions, its cost, and any reason to keep it scalar. */
void plan_variants(struct kernel *kernel, enum mica_isa isa);

#endif
