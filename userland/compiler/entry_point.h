/* SPDX-License-Identifier: MIT */
/* The function that an engine calls for each work-group. */
#ifndef MICA_COMPILER_ENTRY_POINT_H
#define MICA_COMPILER_ENTRY_POINT_H

#include "compiler/kernel.h"

/* Add the kernel's mica_kernel_entry, which picks a variant, and state its scratch needs. */
void entry_point_build(struct kernel *kernel);

#endif
