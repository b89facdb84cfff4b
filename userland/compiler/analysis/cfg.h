/* SPDX-License-Identifier: MIT */
/*
 * A function's control flow as a tree of loops. Each loop's body is an acyclic graph whose nodes
 * are blocks and whole inner loops; the function is the outermost "loop". Going round again,
 * leaving the loop and returning all lead to the same place, the end, which is NULL.
 *
 * The function must be in canonical form: reducible, without switches, and with one latch and at
 * most one exit block for each loop. A value leaves its loop only through a phi in that block.
 */
#ifndef MICA_COMPILER_ANALYSIS_CFG_H
#define MICA_COMPILER_ANALYSIS_CFG_H

#include "compiler/ir/ir.h"

/* LLVM's passes that make that form. */
#define CANONICALISE \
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

	/* Set by the shape analysis: items may diverge here, reconverge here, or skip it. */
	bool diverges;
	bool joins;
	bool conditional;
};

struct loop {
	const struct cfg *cfg;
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
void cfg_free(struct cfg **cfg);
/* A cfg that is freed at the end of its scope. */
#define SCOPED_CFG __attribute__((cleanup(cfg_free))) struct cfg *

/* The real loops, inner ones first. The root is not among them. */
#define for_each_loop(it, cfg)                            \
	for_each_pointer(struct loop *, it, (cfg)->loops) \
		if (it->parent)
/* The instructions of @loop and its inner loops, in the order of its blocks. */
#define for_each_in_loop(it, loop)                                      \
	for_each_pointer(LLVMBasicBlockRef, it##_block, (loop)->blocks) \
		for_each_instruction(it, it##_block)

/* NULL if @block is unreachable. */
struct node *cfg_node(const struct cfg *cfg, LLVMBasicBlockRef block);
bool cfg_dominates(const struct node *dominator, const struct node *node);
/* The nodes after @branch and before its post-dominator, in topological order. */
GPtrArray *cfg_region(const struct node *branch);
/* The blocks that can branch to @block. */
GPtrArray *cfg_predecessors(LLVMBasicBlockRef block);

/* The one block that enters @loop. */
LLVMBasicBlockRef loop_preheader(const struct loop *loop);
bool loop_has_block(const struct loop *loop, LLVMBasicBlockRef block);
/* Whether no trip of @loop goes round again without passing @block. */
bool loop_always_runs(const struct loop *loop, LLVMBasicBlockRef block);
/* Whether @value is an instruction in @loop. */
bool loop_defines(const struct loop *loop, LLVMValueRef value);
/* Whether @value is a phi of the header, and so passes from one trip to the next. */
bool loop_carries(const struct loop *loop, LLVMValueRef value);

/* For the rest, @function may be in any form. Its reachable blocks, in reverse post-order: */
GPtrArray *cfg_blocks_in_order(LLVMValueRef function);
/* The same, but with the blocks of each loop together. */
GPtrArray *cfg_blocks_by_loop(LLVMValueRef function);
/* For each loop, an array of its exit blocks, without those that an inner loop has too. */
GPtrArray *cfg_loop_exits(LLVMValueRef function);
unsigned int cfg_count_loops(LLVMValueRef function);
/* A table from each block in a loop to the number of loops around it. */
GHashTable *cfg_loop_depths(LLVMValueRef function);

#endif
