// SPDX-License-Identifier: MIT
/*
 * Where the items of a chunk must be able to stop, so that those which wait let the others go on.
 *
 * They must stop at the back edge of each waiting loop. Loops around one are cut there too, or
 * items would resume in their middle. Any other stop is only for speed: it gathers lanes that left
 * a wait at different times, so that what follows runs once and not for each of them.
 */
#include "compiler/vectoriser/wait_region.h"

#include "compiler/ir/item.h"

struct finder {
	const struct cfg *cfg;
	/* The loops that yield, and those with such a loop inside. */
	GHashTable *waiting;
	GHashTable *around;
};

static bool is_ordered_write(LLVMValueRef instruction)
{
	return ir_is_ordered(instruction) && !LLVMIsALoadInst(instruction);
}

static bool ends_region(LLVMValueRef instruction)
{
	return ir_calls(instruction, ITEM_BARRIER) ||
	       (LLVMIsATerminatorInst(instruction) && !LLVMGetNumSuccessors(instruction));
}

static void start_block_at(LLVMValueRef instruction)
{
	LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
	SCOPED_BUILDER(b);

	LLVMPositionBuilderAtEnd(b, ir_split_before(instruction));
	LLVMBuildBr(b, block);
}

void wait_regions_prepare(LLVMValueRef item)
{
	for_each_in_function(instruction, item)
		if (ends_region(instruction))
			start_block_at(instruction);
	for_each_block(block, item) {
		LLVMValueRef last = LLVMGetLastInstruction(block);

		while (last && !is_ordered_write(last))
			last = LLVMGetPreviousInstruction(last);
		if (last)
			start_block_at(LLVMGetNextInstruction(last));
	}
}

static void free_region(void *data)
{
	struct wait_region *region = data;

	g_hash_table_unref(region->blocks);
	g_ptr_array_unref(region->stops);
	g_ptr_array_unref(region->cuts);
	g_free(region);
}

static struct wait_region *region_before(GPtrArray *regions, const struct node *exit)
{
	struct wait_region *region;

	for_each_pointer(struct wait_region *, known, regions)
		if (known->exit == exit)
			return known;
	region = g_new0(struct wait_region, 1);
	region->blocks = g_hash_table_new(NULL, NULL);
	region->exit = exit;
	region->stops = g_ptr_array_new_with_free_func(g_free);
	region->cuts = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(regions, region);
	return region;
}

/* Collect in @blocks what can follow the header of @loop. Return the exit, if there is just one. */
static const struct node *find_reach(const struct loop *loop, GPtrArray *blocks)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const struct node *exit = NULL;

	g_ptr_array_add(blocks, loop->header);
	for_each_pointer(LLVMBasicBlockRef, block, blocks) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

		for (unsigned int s = 0; s < LLVMGetNumSuccessors(branch); s++) {
			LLVMBasicBlockRef next = LLVMGetSuccessor(branch, s);

			if (!g_hash_table_add(seen, next))
				continue;
			if (!ends_region(LLVMGetFirstInstruction(next)))
				g_ptr_array_add(blocks, next);
			else if (exit)
				return NULL;
			else
				exit = cfg_node(loop->cfg, next);
		}
	}
	return exit;
}

/* The node that holds @node in the body of @loop, or NULL. */
static const struct node *node_within(const struct loop *loop, const struct node *node)
{
	while (node && node->loop != loop)
		node = node->loop->node;
	return node;
}

/* Lanes on their way to @loop are parked while the others run, and those may be at a barrier. */
static bool may_bypass_barrier(const struct loop *loop, const struct node *exit)
{
	const struct node *wait = node_within(exit->loop, loop->node);

	for_each_in_loop(call, exit->loop) {
		const struct node *node = cfg_node(loop->cfg, LLVMGetInstructionParent(call));

		if (!ir_calls(call, ITEM_BARRIER))
			continue;
		node = node_within(exit->loop, node);
		if (wait->conditional && node->conditional && node->index < exit->index &&
		    !cfg_dominates(node, wait))
			return true;
	}
	return false;
}

static bool add_to_regions(GPtrArray *regions, const struct loop *loop)
{
	g_autoptr(GPtrArray) blocks = g_ptr_array_new();
	const struct node *exit = find_reach(loop, blocks);
	struct wait_region *region;

	if (!exit || g_ptr_array_find(blocks, exit->loop->header, NULL) ||
	    may_bypass_barrier(loop, exit))
		return false;
	region = region_before(regions, exit);
	for_each_pointer(LLVMBasicBlockRef, block, blocks)
		g_hash_table_add(region->blocks, block);
	return true;
}

static bool spins(const struct finder *finder, const struct loop *loop)
{
	return g_hash_table_contains(finder->waiting, loop) &&
	       !g_hash_table_contains(finder->around, loop);
}

static bool is_cut_back_edge(const struct finder *finder, LLVMBasicBlockRef from,
			     LLVMBasicBlockRef to)
{
	const struct loop *loop = cfg_node(finder->cfg, to)->loop;

	return to == loop->header && from == loop->latch &&
	       (spins(finder, loop) || g_hash_table_contains(finder->around, loop));
}

static bool waits_or_signals(const struct finder *finder, LLVMBasicBlockRef block)
{
	for_each_instruction(instruction, block)
		if (is_ordered_write(instruction) || LLVMIsAFenceInst(instruction))
			return true;
	return spins(finder, cfg_node(finder->cfg, block)->loop);
}

/* The blocks in which an item may hold a lock: it has yet to pass a wait or a release. */
static GHashTable *find_urgent(const struct finder *finder, const struct wait_region *region)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	GHashTable *urgent = g_hash_table_new(NULL, NULL);

	for_each_pointer(LLVMBasicBlockRef, block, finder->cfg->root->blocks)
		if (waits_or_signals(finder, block))
			g_ptr_array_add(pending, block);
	for_each_pointer(LLVMBasicBlockRef, block, pending) {
		g_autoptr(GPtrArray) predecessors = cfg_predecessors(block);

		if (!g_hash_table_contains(region->blocks, block) ||
		    !g_hash_table_add(urgent, block))
			continue;
		for_each_pointer(LLVMBasicBlockRef, from, predecessors)
			if (!is_cut_back_edge(finder, from, block))
				g_ptr_array_add(pending, from);
	}
	return urgent;
}

/* A loop that counts and only reads, as one that checks a stop flag, is seldom taking a lock. */
static bool is_search(const struct loop *loop)
{
	for_each_in_loop(instruction, loop)
		if (is_ordered_write(instruction))
			return false;
	return LLVMIsAPHINode(LLVMGetFirstInstruction(loop->header));
}

static bool gathers_lanes(const struct finder *finder, GHashTable *urgent, LLVMBasicBlockRef block)
{
	g_autoptr(GPtrArray) predecessors = cfg_predecessors(block);

	for_each_pointer(LLVMBasicBlockRef, from, predecessors) {
		const struct loop *loop;

		if (!g_hash_table_contains(urgent, from))
			continue;
		loop = cfg_node(finder->cfg, from)->loop;
		if (!g_hash_table_contains(urgent, block) ||
		    (block == loop->exit && spins(finder, loop) && is_search(loop)))
			return true;
	}
	return false;
}

/* Cut those edges to @block on which items stop, or all of them. Return whether there are any. */
static bool cut_edges_to(const struct finder *finder, struct wait_region *region,
			 LLVMBasicBlockRef block, bool all)
{
	g_autoptr(GPtrArray) predecessors = cfg_predecessors(block);
	unsigned int known = region->cuts->len;

	for_each_pointer(LLVMBasicBlockRef, from, predecessors)
		if (all || !g_hash_table_contains(region->blocks, from) ||
		    is_cut_back_edge(finder, from, block))
			g_ptr_array_add(region->cuts, g_memdup2(&(struct cut){ from, block },
								sizeof(struct cut)));
	return region->cuts->len > known;
}

static void place_stops(const struct finder *finder, struct wait_region *region)
{
	g_autoptr(GHashTable) urgent = find_urgent(finder, region);

	for_each_pointer(LLVMBasicBlockRef, block, finder->cfg->root->blocks) {
		const struct loop *loop = cfg_node(finder->cfg, block)->loop;
		struct stop stop = { block, block == loop->header && spins(finder, loop) };

		if (g_hash_table_contains(region->blocks, block) &&
		    cut_edges_to(finder, region, block, gathers_lanes(finder, urgent, block)))
			g_ptr_array_insert(region->stops, stop.spins ? 0 : -1,
					   g_memdup2(&stop, sizeof(stop)));
	}
	cut_edges_to(finder, region, region->exit->block, true);
}

GPtrArray *wait_regions_find(const struct shapes *shapes)
{
	g_autoptr(GPtrArray) regions = g_ptr_array_new_with_free_func(free_region);
	g_autoptr(GHashTable) waiting = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) around = g_hash_table_new(NULL, NULL);
	const struct finder finder = { shapes->cfg, waiting, around };

	for_each_in_loop(call, shapes->cfg->root) {
		struct loop *loop = cfg_node(shapes->cfg, LLVMGetInstructionParent(call))->loop;

		/* A yield outside all loops is what is left of a short one that was unrolled. */
		if (!ir_calls(call, ITEM_YIELD) || !loop->parent ||
		    !g_hash_table_add(waiting, loop))
			continue;
		if (!add_to_regions(regions, loop))
			return NULL;
		while ((loop = loop->parent))
			g_hash_table_add(around, loop);
	}
	for_each_pointer(struct wait_region *, region, regions)
		place_stops(&finder, region);
	return g_steal_pointer(&regions);
}
