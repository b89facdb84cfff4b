/* SPDX-License-Identifier: MIT */
/*
 * The item function: a kernel with everything inlined, as the passes after item_create() see it.
 * It runs one work-item. Once vectorised it has the same type and runs one chunk: neighbouring
 * items of a row, of which the first has the ids given.
 */
#ifndef MICA_COMPILER_ITEM_H
#define MICA_COMPILER_ITEM_H

#include "compiler/ir.h"
#include "compiler/kernel.h"

enum item_parameter {
	/* As for mica_kernel_entry. */
	ITEM_ARGUMENTS,
	ITEM_DISPATCH,
	ITEM_GROUP,
	ITEM_LOCAL,
	ITEM_SCRATCH,
	/* The chunk's share of scratch memory: private arrays, then values kept across barriers. */
	ITEM_FRAME,
	/* The local id. */
	ITEM_X,
	ITEM_Y,
	ITEM_Z,
	/* The item's place in its chunk, and how many items that has. */
	ITEM_LANE,
	ITEM_ACTIVE,
	ITEM_PARAMETERS,
};

/* The calls that are left in an item function, besides intrinsics and library functions. */
#define ITEM_BARRIER "__mica_barrier"
#define ITEM_YIELD "__mica_yield"
#define ITEM_BALLOT "__mica_sub_group_ballot"
#define ITEM_SHUFFLE_PREFIX "__mica_sub_group_shuffle"
#define ITEM_SUB_GROUP_BARRIER "__mica_sub_group_barrier"

/* These stand for probes until the kernel is inlined. */
#define ITEM_MARKER_PREFIX "__mica_marker."

/* Set kernel->item to a function that unpacks the argument block and calls @source. */
void item_create(struct kernel *kernel, LLVMValueRef source);
/* After inlining: note what the kernel observes, and replace the queries by parameters and loads. */
void item_lower_queries(struct kernel *kernel);
/* Whether @name is one of builtins/primitives.h. */
bool item_is_primitive(const char *name);
/* Make @item take a linear local id in ITEM_X, so that a chunk can span rows. */
void item_flatten_ids(const struct kernel *kernel, LLVMValueRef item);

/* Whether @pointer surely points into what an argument names, or into the program's own memory. */
bool item_knows_origin(LLVMValueRef pointer);
/* Whether @value is an argument of the kernel, or an extension of one. */
bool item_is_argument(LLVMValueRef value);
/* Make that true of a pointer that @load gives. */
void item_vouch_for_origin(LLVMValueRef load);
/* A field of a structure that stays the same for the whole group. */
LLVMValueRef item_load_field(LLVMBuilderRef b, enum item_parameter parameter, size_t offset,
			     unsigned int bits);
/* The size of this group, as an i32. */
LLVMValueRef item_group_size(LLVMBuilderRef b, const struct kernel *kernel, unsigned int dimension);

#endif
