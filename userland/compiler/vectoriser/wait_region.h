/* SPDX-License-Identifier: MIT */
/* The parts of an item function in which lanes take turns, because they may wait for each other. */
#ifndef MICA_COMPILER_VECTORISER_WAIT_REGION_H
#define MICA_COMPILER_VECTORISER_WAIT_REGION_H

#include "compiler/analysis/shape.h"

struct stop {
	LLVMBasicBlockRef block;
	/* Whether it is the header of an innermost waiting loop. At other stops, items are held. */
	bool spins;
};

struct cut {
	LLVMBasicBlockRef from;
	LLVMBasicBlockRef to;
};

/* All that can follow some waiting loops, up to one barrier or the return. */
struct wait_region {
	GHashTable *blocks;
	/* The block of that barrier or return, which is outside the region. */
	const struct node *exit;
	/* struct stop, those that spin first. */
	GPtrArray *stops;
	/* struct cut: the edges into the region, to its exit, and on which items stop within it. */
	GPtrArray *cuts;
};

/* Split blocks wherever a region or a stop may begin. Canonical form is kept. */
void wait_regions_prepare(LLVMValueRef item);
/* The regions of the loops that yield, or NULL if one of them has none. */
GPtrArray *wait_regions_find(const struct shapes *shapes);

#endif
