/* SPDX-License-Identifier: MIT */
/* The cost model: which variants of a kernel to build, and how many lanes each has. */
#ifndef MICA_COMPILER_PLAN_H
#define MICA_COMPILER_PLAN_H

#include "compiler/kernel.h"

/* Fill in kernel->variants but for their functions, its cost, and any reason to keep it scalar. */
void plan_variants(struct kernel *kernel, enum mica_isa isa);

unsigned int plan_registers(enum mica_isa isa);
/* Lay the kernel's rows along the dimension in which it scatters least, where it has the choice. */
void plan_axis(struct kernel *kernel, enum mica_isa isa);
/* Whether a variant with one lane can stand beside the others, and is cheap to build. */
bool plan_may_go_singly(const struct kernel *kernel);

#endif
