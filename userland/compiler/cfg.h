/* SPDX-License-Identifier: MIT */
/*
 * A function's control flow as a tree of loops. Each loop's body is an acyclic graph whose nodes
 * are blocks and whole inner loops; the function is the outermost "loop". Going round again,
 * leaving the loop and returning all lead to the same place, the end, which is NULL.
 *
 * The function must be in canonical form: reducible, without switches, and with one latch and at
 * most one exit block for each loop.
 */
#ifndef MICA_COMPILER_CFG_H
#define MICA_COMPILER_CFG_H

#include "compiler/ir.h"

#define CANONICAL_FORM_PASSES \
	"lower-switch,fix-irreducible,loop-simplify,unify-loop-exits,loop-simplify,lcssa"

struct node {
	/* For an inner loop, its header. */
	LLVMBasicBlockRef block;
	struct loop *inner;
	/* The loop whose body it is in, and its place in that body. */
	struct loop *loop;
	unsigned int index;

	unsigned int successor_count;
	struct node *successors[2];
	unsigned int predecessor_count;
	struct node *dominator;
	struct node *post_dominator;

	/* Set by the shape analysis: items may part ways here; meet here; not all come here. */
	bool diverges;
	bool joins;
	bool conditional;
};

struct loop {
	/* In topological order, from the header. */
	GPtrArray *nodes;
	/* With those of inner loops, in reverse post-order. */
	GPtrArray *blocks;
	LLVMBasicBlockRef header;
	LLVMBasicBlockRef latch;
	LLVMBasicBlockRef exit;
	struct loop *parent;
	/* What stands for it in its parent. */
	struct node *node;
	unsigned int depth;

	/* Set by the shape analysis: items may leave at different times or places. */
	bool diverges;
};

struct cfg {
	LLVMValueRef function;
	/* Every loop after its inner ones. The last is @root. */
	GPtrArray *loops;
	struct loop *root;
	GHashTable *nodes;
};

struct cfg *cfg_create(LLVMValueRef function);
void cfg_free(struct cfg *cfg);

/* NULL if @block is unreachable. */
struct node *cfg_node(const struct cfg *cfg, LLVMBasicBlockRef block);
bool cfg_dominates(const struct node *dominator, const struct node *node);
bool cfg_loop_has_block(const struct cfg *cfg, const struct loop *loop, LLVMBasicBlockRef block);
/* Whether @value is an instruction in @loop. */
bool cfg_loop_defines(const struct cfg *cfg, const struct loop *loop, LLVMValueRef value);
/* The nodes after @branch and before its post-dominator, in topological order. */
GPtrArray *cfg_region(const struct node *branch);
/* The blocks that can branch to @block. */
GPtrArray *cfg_predecessors(LLVMBasicBlockRef block);

/* Those that can be reached, in reverse post-order. @function may be in any form. */
GPtrArray *cfg_blocks_in_order(LLVMValueRef function);

/* The one block that enters @loop. */
LLVMBasicBlockRef cfg_preheader(const struct loop *loop);
/* Each block in a loop to the number of loops around it. @function may be in any form. */
GHashTable *cfg_loop_depths(LLVMValueRef function);

#endif
