/* SPDX-License-Identifier: MIT */
/* From a function that runs one chunk to the entry point that runs a work-group. */
#ifndef MICA_COMPILER_GROUP_H
#define MICA_COMPILER_GROUP_H

#include "compiler/kernel.h"

/*
 * Replace variant->function by one that runs a whole group. Of its parameters after ITEM_SCRATCH,
 * ITEM_X is where to start in each row and ITEM_ACTIVE is the size of a chunk; the rest are unused.
 */
void group_build(const struct kernel *kernel, struct variant *variant);
/* Add the kernel's mica_kernel_entry, which picks a variant, and state its scratch needs. */
void group_build_entry(struct kernel *kernel);

#endif
