/* SPDX-License-Identifier: MIT */
/* The cost model: which variants of a kernel to build, and how many lanes each has. */
#ifndef MICA_COMPILER_PLAN_H
#define MICA_COMPILER_PLAN_H

#include "compiler/kernel.h"

/* Fill in kernel->variants but for their functions, its cost, and any reason to keep it scalar. */
void plan_variants(struct kernel *kernel, enum mica_isa isa);

unsigned int plan_registers(enum mica_isa isa);
/* If the kernel ignores its groups, lay its rows along the dimension in which it scatters least. */
void plan_axis(struct kernel *kernel, enum mica_isa isa);

#endif
