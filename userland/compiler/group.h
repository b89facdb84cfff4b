/* SPDX-License-Identifier: MIT */
/* From a function that runs one chunk to one that runs a work-group. */
#ifndef MICA_COMPILER_GROUP_H
#define MICA_COMPILER_GROUP_H

#include "compiler/kernel.h"

/*
 * Replace variant->function by one that runs a whole group. Of its parameters after ITEM_SCRATCH,
 * ITEM_X is where to start in each row and ITEM_ACTIVE is the size of a chunk; the rest are unused.
 */
void group_build(const struct kernel *kernel, struct variant *variant);

/* Items that cannot meet may run in different variants: each takes what is left of the rows. */
bool group_shares_rows(const struct kernel *kernel);
/* The group's size along the id at ITEM_X + @place. */
LLVMValueRef group_extent(LLVMBuilderRef b, const struct kernel *kernel, unsigned int place);
/* How many items of a row fill chunks of @variant. */
LLVMValueRef group_whole_chunks(LLVMBuilderRef b, const struct kernel *kernel,
				const struct variant *variant);

#endif
