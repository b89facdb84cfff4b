// SPDX-License-Identifier: MIT
/*
 * fission: split a loop whose independent chains of arithmetic do not all fit in registers.
 *
 * Each element of an item's vector takes a whole register, so a loop over a float16 spills where a
 * loop over a float4 would not. If the loop writes no memory and its elements never meet, it can
 * run once for each batch of them instead.
 *
 * Needs canonical form, and simplify_reshaped afterwards to remove from each copy the chains that
 *   are not its own.
 * Leaves out loops that have branches, or that items leave at different times.
 */
#include "compiler/analysis/cost.h"
#include "compiler/analysis/shape.h"
#include "compiler/ir/pass.h"

/* Values that depend on each other, as a union-find tree. Only the fields of its root count. */
struct chain {
	struct chain *parent;
	/* The registers that it keeps from one trip to the next. */
	unsigned int words;
	unsigned int batch;
};

static struct chain *chain_of(GHashTable *chains, LLVMValueRef value)
{
	struct chain *chain = g_hash_table_lookup(chains, value);

	while (chain && chain->parent)
		chain = chain->parent;
	return chain;
}

static struct chain *add_value(GHashTable *chains, const struct loop *loop, LLVMValueRef value)
{
	struct chain *chain = chain_of(chains, value);

	if (chain)
		return chain;
	chain = g_new0(struct chain, 1);
	if (!loop_defines(loop, value) || LLVMIsAPHINode(value))
		chain->words = words_in(ir_layout(loop->cfg->function), LLVMTypeOf(value));
	g_hash_table_insert(chains, value, chain);
	return chain;
}

/* Return false if the loop does more than compute. */
static bool find_chains(GHashTable *chains, const struct shapes *shapes, const struct loop *loop)
{
	for_each_instruction(user, loop->header) {
		if (LLVMIsATerminatorInst(user))
			break;
		if (!ir_is_pure(user) && !LLVMIsAPHINode(user) &&
		    (!LLVMIsALoadInst(user) || ir_is_ordered(user)))
			return false;
		if (value_is_trusted(shapes, user))
			continue;
		for (int i = 0; i < LLVMGetNumOperands(user); i++) {
			LLVMValueRef value = LLVMGetOperand(user, i);
			struct chain *ours = add_value(chains, loop, user), *theirs;

			if (value_is_trusted(shapes, value) ||
			    (LLVMIsAPHINode(user) && LLVMGetIncomingBlock(user, i) != loop->latch))
				continue;
			theirs = add_value(chains, loop, value);
			if (theirs == ours)
				continue;
			theirs->words += ours->words;
			ours->parent = theirs;
		}
	}
	return true;
}

/* Number the batches of the loop's results from 1, and return how many there are. */
static unsigned int form_batches(GHashTable *chains, const struct loop *loop,
				 unsigned int registers)
{
	unsigned int batches = 0, words = registers;

	for_each_phi(result, loop->exit) {
		struct chain *chain = chain_of(chains, LLVMGetIncomingValue(result, 0));

		if (!chain || chain->batch)
			continue;
		if (chain->words > registers)
			return 0;
		words += chain->words;
		if (words > registers || !batches) {
			batches++;
			words = chain->words;
		}
		chain->batch = batches;
	}
	return batches;
}

/* Run a copy of @loop just before it, and take the results of @batch from there. */
static void peel_batch(GHashTable *chains, const struct loop *loop, unsigned int batch)
{
	g_autoptr(GHashTable) map = g_hash_table_new(NULL, NULL);
	LLVMBasicBlockRef between = loop_preheader(loop), copy;
	LLVMBasicBlockRef before = ir_split_before(LLVMGetBasicBlockTerminator(between));
	SCOPED_BUILDER(b);

	g_hash_table_insert(map, between, before);
	g_hash_table_insert(map, loop->exit, between);
	ir_clone_blocks(LLVMGetBasicBlockParent(between), loop->blocks, map);
	copy = g_hash_table_lookup(map, loop->header);
	LLVMPositionBuilderAtEnd(b, before);
	LLVMBuildBr(b, copy);

	ir_position_after_phis(b, between);
	for_each_phi(result, loop->exit) {
		LLVMValueRef value = LLVMGetIncomingValue(result, 0), early;
		const struct chain *chain = chain_of(chains, value);

		if (!chain || chain->batch != batch || !g_hash_table_contains(map, value))
			continue;
		early = IR(b, Phi, LLVMTypeOf(value));
		ir_add_incoming(early, g_hash_table_lookup(map, value), copy);
		LLVMSetOperand(result, 0, early);
	}
}

static bool split_loop(const struct shapes *shapes, const struct loop *loop, unsigned int registers)
{
	g_autoptr(GHashTable) chains = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	unsigned int batches;

	if (!loop->exit || loop->diverges || loop->blocks->len > 1 ||
	    !find_chains(chains, shapes, loop))
		return false;
	batches = form_batches(chains, loop, registers);
	for (unsigned int batch = 1; batch < batches; batch++)
		peel_batch(chains, loop, batch);
	return batches > 1;
}

static void split_loops(struct kernel *kernel)
{
	SCOPED_SHAPES shapes = shapes_analyse(kernel->item, ACROSS_LANES);

	for_each_loop(loop, shapes.cfg)
		kernel->reshaped |= split_loop(&shapes, loop, kernel->target->registers);
}

PASS(fission, FORM_ITEMS, .canonical = CANONICAL_NEEDED, .applies = kernel_is_vectorised,
     .on_kernel = split_loops);
