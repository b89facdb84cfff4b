// SPDX-License-Identifier: MIT
/*
 * Each element of an item's vector takes a whole register, so a loop over a float16 spills where a
 * loop over a float4 would not. If the loop writes no memory and its elements never meet, it can run
 * once for each batch of them instead.
 */
#include "compiler/fission.h"

#include "compiler/cost.h"
#include "compiler/shape.h"

/* Values that depend on each other. They form a tree, whose root speaks for all. */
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

static struct chain *add_value(GHashTable *chains, const struct cfg *cfg, const struct loop *loop,
			       LLVMValueRef value)
{
	struct chain *chain = chain_of(chains, value);

	if (chain)
		return chain;
	chain = g_new0(struct chain, 1);
	if (!cfg_loop_defines(cfg, loop, value) || LLVMIsAPHINode(value))
		chain->words = words_in(ir_layout(cfg->function), LLVMTypeOf(value));
	g_hash_table_insert(chains, value, chain);
	return chain;
}

/* Return false if the loop does more than compute. */
static bool find_chains(GHashTable *chains, const struct cfg *cfg, const struct shapes *shapes,
			const struct loop *loop)
{
	for_each_instruction(user, loop->header) {
		if (LLVMIsATerminatorInst(user))
			break;
		if (!ir_is_pure(user) && !LLVMIsAPHINode(user) &&
		    (!LLVMIsALoadInst(user) || ir_is_ordered(user)))
			return false;
		if (shape_is_trusted(shape_of(shapes, user)))
			continue;
		for (int i = 0; i < LLVMGetNumOperands(user); i++) {
			LLVMValueRef value = LLVMGetOperand(user, i);
			struct chain *ours = add_value(chains, cfg, loop, user), *theirs;

			if (shape_is_trusted(shape_of(shapes, value)) ||
			    (LLVMIsAPHINode(user) && LLVMGetIncomingBlock(user, i) != loop->latch))
				continue;
			theirs = add_value(chains, cfg, loop, value);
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
	LLVMBasicBlockRef between = cfg_preheader(loop), copy;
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
		early = LLVMBuildPhi(b, LLVMTypeOf(value), "");
		ir_add_incoming(early, g_hash_table_lookup(map, value), copy);
		LLVMSetOperand(result, 0, early);
	}
}

static bool split_loop(const struct cfg *cfg, const struct shapes *shapes, const struct loop *loop,
		       unsigned int registers)
{
	g_autoptr(GHashTable) chains = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	unsigned int batches;

	if (!loop->parent || !loop->exit || loop->diverges || loop->blocks->len > 1 ||
	    !find_chains(chains, cfg, shapes, loop))
		return false;
	batches = form_batches(chains, loop, registers);
	for (unsigned int batch = 1; batch < batches; batch++)
		peel_batch(chains, loop, batch);
	return batches > 1;
}

bool fission_split_loops(LLVMValueRef item, unsigned int registers)
{
	struct cfg *cfg = cfg_create(item);
	struct shapes *shapes = shapes_analyse(cfg, ACROSS_LANES);
	bool any = false;

	for (unsigned int i = 0; i < cfg->loops->len; i++)
		any |= split_loop(cfg, shapes, cfg->loops->pdata[i], registers);
	shapes_free(shapes);
	cfg_free(cfg);
	return any;
}
