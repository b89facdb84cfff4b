/* SPDX-License-Identifier: MIT */
/* Rough measures of an item function: what it would cost alone and in lanes, and what it needs. */
#ifndef MICA_COMPILER_COST_H
#define MICA_COMPILER_COST_H

#include "compiler/ir.h"

/* The trips that a loop is taken to make. */
#define ASSUMED_TRIPS 8

struct costs {
	/* For one item, in simple scalar instructions. */
	double scalar;
	double vector;
	/* Instructions that differ between lanes. */
	unsigned int size;
	unsigned int depth;

	/* These are about the most deeply nested code. The most 32-bit words that an item has alive: */
	unsigned int pressure;
	/* Of those, the ones that go round a loop. */
	unsigned int carried;
	/* How many registers of items it takes to keep the CPU busy while each waits for its last trip. */
	double overlap;
	/* Whether each item walks through memory of its own. */
	bool walks;

	bool reads_in_loops;
	bool has_divergent_loops;
	/* A loop starts at about the item's id: one item alone would stride. */
	bool interleaves;
};

/* @item is in canonical form, and a register has @native lanes. */
struct costs costs_estimate(LLVMValueRef item, unsigned int native);

/* The 32-bit words that a value of @type takes up in each lane. */
static inline unsigned int words_in(LLVMTargetDataRef layout, LLVMTypeRef type)
{
	return LLVMTypeIsSized(type) ? (LLVMStoreSizeOfType(layout, type) + 3) / 4 : 0;
}

#endif
