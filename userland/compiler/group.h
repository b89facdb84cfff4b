/* SPDX-License-Identifier: MIT */
/* From a function that runs one chunk to the entry point that runs a work-group. */
#ifndef MICA_COMPILER_GROUP_H
#define MICA_COMPILER_GROUP_H

#include "compiler/kernel.h"

/*
 * Replace variant->function by one that runs a whole group. Of its parameters after ITEM_SCRATCH,
 * only ITEM_ACTIVE means anything: the items to put in each chunk of a partial variant.
 */
void group_build(const struct kernel *kernel, struct variant *variant);
/* Add the kernel's mica_kernel_entry, which picks a variant, and state its scratch needs. */
void group_build_entry(struct kernel *kernel);

#endif
