/* SPDX-License-Identifier: MIT */
/* What the passes of this folder share. */
#ifndef MICA_COMPILER_LOWER_INTERNAL_H
#define MICA_COMPILER_LOWER_INTERNAL_H

#include "compiler/ir/item.h"

/* Whether a kernel that calls the function @name can tell how its items are grouped. */
bool queries_show_groups(const char *name);
/* The bytes that local_variables takes for those of @module's variables that are in the set @used. */
uint64_t local_bytes_of(LLVMModuleRef module, GHashTable *used);
/* Whether @pointer is only read through, and so is neither kept nor compared. */
bool symbols_is_only_read(LLVMValueRef pointer);
/* Replace @old by an external variable that the runtime can bind to other storage. */
LLVMValueRef symbols_make_preemptible(LLVMValueRef old);

/* A place where a chunk stops, at a barrier or a yield, and later goes on. */
struct resume_point {
	/* The only way to @block is the unconditional branch that ends @before. */
	LLVMBasicBlockRef before;
	LLVMBasicBlockRef block;
	bool yields;
};

struct suspension {
	/* Of struct resume_point, each for g_free(). */
	GPtrArray *points;
	/* Whether all chunks are sure to stop at the same points in the same order. */
	bool in_step;
	/* If so, the set of variables that keep the values which all chunks share. */
	GHashTable *shared;
};

/* Turn the barriers and yields of variant->function into the points of @suspension. */
void suspension_split(struct suspension *suspension, struct variant *variant);
/*
 * Then leave no value alive across a point, and clear in_step unless it holds. Shared variables are
 * made at @group, a builder in the group function.
 */
void suspension_keep_values(struct suspension *suspension, struct variant *variant,
			    LLVMBuilderRef group);

/* Items that cannot meet may run in different variants: each takes what is left of the rows. */
bool group_shares_rows(const struct kernel *kernel);
/* The group's size along the id at ITEM_X + @place. */
LLVMValueRef group_extent(LLVMBuilderRef b, const struct kernel *kernel, unsigned int place);
/* How many items of a row fill chunks of @variant. */
LLVMValueRef group_whole_chunks(LLVMBuilderRef b, const struct kernel *kernel,
				const struct variant *variant);

#endif
