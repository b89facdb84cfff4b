/* SPDX-License-Identifier: MIT */
/* Making a chunk function able to stop at its barriers and yields, and to go on from there. */
#ifndef MICA_COMPILER_SUSPEND_H
#define MICA_COMPILER_SUSPEND_H

#include "compiler/kernel.h"

struct resume_point {
	/* The only way to @block is the unconditional branch that ends @before. */
	LLVMBasicBlockRef before;
	LLVMBasicBlockRef block;
	bool yields;
};

struct suspension {
	/* Of struct resume_point. */
	GArray *points;
	/* Whether all chunks are sure to stop at the same points in the same order. */
	bool in_step;
	/* If so, the variables that keep the values which all chunks share. */
	GPtrArray *shared;
};

/*
 * Remove the barriers and yields of variant->function and leave no value alive across one.
 * Shared variables are made at @group, a builder in the group function.
 */
void suspension_prepare(struct suspension *suspension, struct variant *variant,
			LLVMBuilderRef group);
void suspension_free(struct suspension *suspension);

#endif
