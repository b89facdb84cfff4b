// SPDX-License-Identifier: MIT
/* Dominators follow Cooper, Harvey and Kennedy; on acyclic graphs one sweep is enough. */
#include "compiler/analysis/cfg.h"

struct search_step {
	LLVMBasicBlockRef block;
	unsigned int next;
};

/* Give each reachable block a node, and return the blocks in reverse post-order. */
static GPtrArray *order_blocks(struct cfg *cfg)
{
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct search_step));
	struct search_step step = { LLVMGetEntryBasicBlock(cfg->function), 0 };
	g_autoptr(GPtrArray) finished = g_ptr_array_new();
	GPtrArray *blocks = g_ptr_array_new();

	g_hash_table_insert(cfg->nodes, step.block, g_new0(struct node, 1));
	g_array_append_val(stack, step);
	while (stack->len) {
		struct search_step *top = &g_array_index(stack, struct search_step, stack->len - 1);
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(top->block);
		unsigned int count = LLVMGetNumSuccessors(branch);

		if (top->next == count) {
			g_ptr_array_add(finished, top->block);
			g_array_set_size(stack, stack->len - 1);
			continue;
		}
		step.block = LLVMGetSuccessor(branch, count - ++top->next);
		if (cfg_node(cfg, step.block))
			continue;
		g_hash_table_insert(cfg->nodes, step.block, g_new0(struct node, 1));
		g_array_append_val(stack, step);
	}
	for (unsigned int i = finished->len; i--;) {
		struct node *node = cfg_node(cfg, finished->pdata[i]);

		node->block = finished->pdata[i];
		node->index = blocks->len;
		g_ptr_array_add(blocks, node->block);
	}
	return blocks;
}

static struct loop *add_loop(struct cfg *cfg, LLVMBasicBlockRef header)
{
	struct loop *loop = g_new0(struct loop, 1);

	loop->cfg = cfg;
	loop->header = header;
	loop->nodes = g_ptr_array_new();
	loop->blocks = g_ptr_array_new();
	g_ptr_array_add(cfg->loops, loop);
	return loop;
}

/* Walk back from the latch, taking the blocks and the loops that nothing has claimed yet. */
static bool claim_body(struct cfg *cfg, struct loop *loop)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	struct node *header = cfg_node(cfg, loop->header);

	header->loop = loop;
	g_ptr_array_add(pending, loop->latch);
	while (pending->len) {
		struct node *node =
			cfg_node(cfg, g_ptr_array_steal_index(pending, pending->len - 1));
		struct loop *inner;

		if (!node)
			continue;
		inner = node->loop;
		while (inner && inner->parent)
			inner = inner->parent;
		if (inner == loop)
			continue;
		if (node->index < header->index)
			return false;
		if (inner)
			inner->parent = loop;
		else
			node->loop = loop;
		g_ptr_array_extend_and_steal(pending,
					     cfg_predecessors(inner ? inner->header : node->block));
	}
	return true;
}

/* Return false if a loop has several entries or latches. The loops are then only roughly right. */
static bool find_loops(struct cfg *cfg, const GPtrArray *blocks)
{
	bool canonical = true;

	for (unsigned int i = blocks->len; i--;) {
		g_autoptr(GPtrArray) predecessors = cfg_predecessors(blocks->pdata[i]);
		struct loop *loop = NULL;

		for_each_pointer(LLVMBasicBlockRef, predecessor, predecessors) {
			const struct node *from = cfg_node(cfg, predecessor);

			if (!from || from->index < i)
				continue;
			canonical &= !loop || loop->latch == from->block;
			if (!loop)
				loop = add_loop(cfg, blocks->pdata[i]);
			loop->latch = from->block;
			canonical &= claim_body(cfg, loop);
		}
	}
	cfg->root = add_loop(cfg, blocks->pdata[0]);
	for (unsigned int i = cfg->loops->len - 1; i--;) {
		struct loop *loop = cfg->loops->pdata[i];

		if (!loop->parent)
			loop->parent = cfg->root;
		loop->depth = loop->parent->depth + 1;
	}
	return canonical;
}

static void add_node(struct loop *loop, struct node *node)
{
	node->loop = loop;
	node->index = loop->nodes->len;
	g_ptr_array_add(loop->nodes, node);
}

static void fill_bodies(struct cfg *cfg, const GPtrArray *blocks)
{
	for_each_pointer(LLVMBasicBlockRef, block, blocks) {
		struct node *node = cfg_node(cfg, block);
		struct loop *loop = node->loop ? node->loop : cfg->root;

		if (loop->parent && loop->header == node->block) {
			loop->node = g_new0(struct node, 1);
			loop->node->block = node->block;
			loop->node->inner = loop;
			add_node(loop->parent, loop->node);
		}
		add_node(loop, node);
		for (; loop; loop = loop->parent)
			g_ptr_array_add(loop->blocks, node->block);
	}
}

static struct node *common_dominator(struct node *a, struct node *b)
{
	while (a != b) {
		if (a->index > b->index)
			a = a->dominator;
		else
			b = b->dominator;
	}
	return a;
}

static struct node *common_post_dominator(struct node *a, struct node *b)
{
	while (a && b && a != b) {
		if (a->index < b->index)
			a = a->post_dominator;
		else
			b = b->post_dominator;
	}
	return a == b ? a : NULL;
}

static bool add_edge(struct node *from, LLVMBasicBlockRef target)
{
	struct loop *loop = from->loop;
	struct node *to = cfg_node(loop->cfg, target);

	if (from->successor_count == G_N_ELEMENTS(from->successors))
		return false;
	if (!loop_has_block(loop, target)) {
		if (from->inner || (loop->exit && loop->exit != target))
			return false;
		loop->exit = target;
		to = NULL;
	} else if (target == loop->header) {
		to = NULL;
	} else {
		if (to->loop != loop)
			to = to->loop->node;
		to->dominator =
			to->predecessor_count++ ? common_dominator(to->dominator, from) : from;
	}
	from->successors[from->successor_count++] = to;
	return true;
}

static bool link_body(const struct loop *loop)
{
	for_each_pointer(struct node *, node, loop->nodes) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);

		if (node->inner && node->inner->exit && !add_edge(node, node->inner->exit))
			return false;
		for (unsigned int s = 0; !node->inner && s < LLVMGetNumSuccessors(branch); s++)
			if (!add_edge(node, LLVMGetSuccessor(branch, s)))
				return false;
	}
	for (unsigned int i = loop->nodes->len; i--;) {
		struct node *node = loop->nodes->pdata[i];

		node->post_dominator = node->successors[0];
		if (node->successor_count == 2)
			node->post_dominator =
				common_post_dominator(node->successors[0], node->successors[1]);
	}
	return true;
}

static void free_loop(void *data)
{
	struct loop *loop = data;

	g_ptr_array_unref(loop->nodes);
	g_ptr_array_unref(loop->blocks);
	g_free(loop->node);
	g_free(loop);
}

static struct cfg *empty_cfg(LLVMValueRef function)
{
	struct cfg *cfg = g_new0(struct cfg, 1);

	cfg->function = function;
	cfg->loops = g_ptr_array_new_with_free_func(free_loop);
	cfg->nodes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return cfg;
}

GHashTable *cfg_loop_depths(LLVMValueRef function)
{
	SCOPED_CFG cfg = empty_cfg(function);
	g_autoptr(GPtrArray) blocks = order_blocks(cfg);
	GHashTable *depths = g_hash_table_new(NULL, NULL);

	find_loops(cfg, blocks);
	for_each_pointer(LLVMBasicBlockRef, block, blocks) {
		const struct loop *loop = cfg_node(cfg, block)->loop;

		if (loop)
			g_hash_table_insert(depths, block, GUINT_TO_POINTER(loop->depth));
	}
	return depths;
}

static void list_by_loop(const struct loop *loop, GPtrArray *blocks)
{
	for_each_pointer(const struct node *, node, loop->nodes) {
		if (node->inner)
			list_by_loop(node->inner, blocks);
		else
			g_ptr_array_add(blocks, node->block);
	}
}

/* The loops and their bodies, without edges, for a function in any form. */
static struct cfg *rough_cfg(LLVMValueRef function)
{
	struct cfg *cfg = empty_cfg(function);
	g_autoptr(GPtrArray) blocks = order_blocks(cfg);

	find_loops(cfg, blocks);
	fill_bodies(cfg, blocks);
	return cfg;
}

GPtrArray *cfg_blocks_by_loop(LLVMValueRef function)
{
	SCOPED_CFG cfg = rough_cfg(function);
	GPtrArray *blocks = g_ptr_array_new();

	list_by_loop(cfg->root, blocks);
	return blocks;
}

unsigned int cfg_count_loops(LLVMValueRef function)
{
	SCOPED_CFG cfg = rough_cfg(function);

	return cfg->loops->len - 1;
}

GPtrArray *cfg_loop_exits(LLVMValueRef function)
{
	GPtrArray *loops = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	SCOPED_CFG cfg = rough_cfg(function);

	for_each_loop(loop, cfg) {
		GPtrArray *exits = g_ptr_array_new();

		for_each_pointer(LLVMBasicBlockRef, block, loop->blocks) {
			LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

			for (unsigned int s = 0; s < LLVMGetNumSuccessors(branch); s++)
				if (!loop_has_block(loop, LLVMGetSuccessor(branch, s)) &&
				    g_hash_table_add(seen, LLVMGetSuccessor(branch, s)))
					g_ptr_array_add(exits, LLVMGetSuccessor(branch, s));
		}
		g_ptr_array_add(loops, exits);
	}
	return loops;
}

struct cfg *cfg_create(LLVMValueRef function)
{
	struct cfg *cfg = empty_cfg(function);
	g_autoptr(GPtrArray) blocks = order_blocks(cfg);
	bool canonical = find_loops(cfg, blocks);

	if (canonical)
		fill_bodies(cfg, blocks);
	for (unsigned int i = 0; canonical && i < cfg->loops->len; i++)
		canonical = link_body(cfg->loops->pdata[i]);
	if (!canonical)
		ir_internal_error("the control flow is not in canonical form");
	return cfg;
}

GPtrArray *cfg_blocks_in_order(LLVMValueRef function)
{
	SCOPED_CFG cfg = empty_cfg(function);

	return order_blocks(cfg);
}

void cfg_free(struct cfg **cfg)
{
	if (!*cfg)
		return;
	g_ptr_array_unref((*cfg)->loops);
	g_hash_table_unref((*cfg)->nodes);
	g_free(*cfg);
}

struct node *cfg_node(const struct cfg *cfg, LLVMBasicBlockRef block)
{
	return g_hash_table_lookup(cfg->nodes, block);
}

bool cfg_dominates(const struct node *dominator, const struct node *node)
{
	while (node && node->index > dominator->index)
		node = node->dominator;
	return node == dominator;
}

GPtrArray *cfg_region(const struct node *branch)
{
	const GPtrArray *nodes = branch->loop->nodes;
	unsigned int end = branch->post_dominator ? branch->post_dominator->index : nodes->len;
	g_autofree bool *reached = g_new0(bool, end - branch->index + 1);
	GPtrArray *region = g_ptr_array_new();

	reached[0] = true;
	for (unsigned int i = branch->index; i < end; i++) {
		struct node *node = nodes->pdata[i];

		if (!reached[i - branch->index])
			continue;
		if (node != branch)
			g_ptr_array_add(region, node);
		for (unsigned int s = 0; s < node->successor_count; s++)
			if (node->successors[s])
				reached[node->successors[s]->index - branch->index] = true;
	}
	return region;
}

GPtrArray *cfg_predecessors(LLVMBasicBlockRef block)
{
	GPtrArray *predecessors = g_ptr_array_new();

	for_each_use(use, LLVMBasicBlockAsValue(block))
		g_ptr_array_add(predecessors, LLVMGetInstructionParent(LLVMGetUser(use)));
	return predecessors;
}

LLVMBasicBlockRef loop_preheader(const struct loop *loop)
{
	g_autoptr(GPtrArray) predecessors = cfg_predecessors(loop->header);
	unsigned int i = 0;

	while (predecessors->pdata[i] == loop->latch)
		i++;
	return predecessors->pdata[i];
}

bool loop_has_block(const struct loop *loop, LLVMBasicBlockRef block)
{
	const struct node *node = cfg_node(loop->cfg, block);
	const struct loop *around = node ? node->loop : NULL;

	while (around && around != loop)
		around = around->parent;
	return around != NULL;
}

bool loop_always_runs(const struct loop *loop, LLVMBasicBlockRef block)
{
	const struct node *node = cfg_node(loop->cfg, block);

	return node->loop == loop && cfg_dominates(node, cfg_node(loop->cfg, loop->latch));
}

bool loop_defines(const struct loop *loop, LLVMValueRef value)
{
	return LLVMIsAInstruction(value) && loop_has_block(loop, LLVMGetInstructionParent(value));
}

bool loop_carries(const struct loop *loop, LLVMValueRef value)
{
	return LLVMIsAPHINode(value) && ir_is_in(value, loop->header);
}
