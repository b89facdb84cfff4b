// SPDX-License-Identifier: MIT
/*
 * dispatch_waits: let the lanes of a chunk wait for each other.
 *
 * A lane that leaves a loop normally idles until all have left, so one that has taken a lock would
 * wait for those that want it. As ElTantawy and Aamodt do for GPUs (MICRO 2016), this pass moves
 * that meeting to the next barrier or the return. All code up to there, a *wait region*, becomes the
 * body of one loop, and each item has a state that says where in it to go on:
 *
 *	while (state != done)
 *		switch (state) {
 *		case 0: if (xchg(lock, 1)) break; work(); xchg(lock, 0); state = 1; break;
 *		case 1: the_rest(); state = done;
 *		}
 *
 * Items that spin run in every trip. The others are held until none spins, so that they go on
 * together, but never for more than a period of PERIOD trips. Each period ends with a yield to the
 * other chunks.
 *
 * Needs canonical form and the yields, and that rule_out_lanes has found no risk of a livelock.
 * Leaves out kernels with sub-group functions, whose lanes must stay in step. A kernel goes back to
 *   one lane if a region has several exits, or if not all lanes are sure to enter it together.
 */
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"
#include "compiler/vectoriser/wait_region.h"

#define PERIOD 32

/* A variable in place of a phi, which the edges to its block write. */
struct slot {
	LLVMValueRef variable;
	const struct stop *stop;
};

struct dispatcher {
	const struct wait_region *region;
	LLVMBuilderRef b;
	GPtrArray *slots;
	/* Variables: the index of the item's stop, or the count of stops at the end; and the trip. */
	LLVMValueRef state;
	LLVMValueRef clock;
	LLVMBasicBlockRef preheader;
	LLVMBasicBlockRef latch;
};

/* The shapes ignore poison, so a value that only spinning lanes carry round stays uniform. */
static void discard(LLVMBuilderRef b, LLVMValueRef variable)
{
	LLVMBuildStore(b, LLVMGetPoison(LLVMGetAllocatedType(variable)), variable);
}

static void position_before_branch(LLVMBuilderRef b, LLVMBasicBlockRef block)
{
	LLVMPositionBuilderBefore(b, LLVMGetBasicBlockTerminator(block));
}

static void demote_phis(const struct dispatcher *d, const struct stop *stop)
{
	LLVMValueRef phi;

	while ((phi = LLVMIsAPHINode(LLVMGetFirstInstruction(stop->block)))) {
		struct slot slot = { ir_variable(d->b, LLVMTypeOf(phi)), stop };

		for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
			position_before_branch(d->b, LLVMGetIncomingBlock(phi, i));
			LLVMBuildStore(d->b, LLVMGetIncomingValue(phi, i), slot.variable);
		}
		ir_position_after_phis(d->b, stop->block);
		ir_replace(phi, ir_read(d->b, slot.variable));
		g_ptr_array_add(d->slots, g_memdup2(&slot, sizeof(slot)));
	}
}

/* The variable that holds @value, which is made at the first call. */
static LLVMValueRef variable_for(const struct dispatcher *d, GHashTable *variables,
				 LLVMValueRef value)
{
	LLVMValueRef variable = g_hash_table_lookup(variables, value);

	if (variable)
		return variable;
	variable = ir_variable(d->b, LLVMTypeOf(value));
	g_hash_table_insert(variables, value, variable);
	position_before_branch(d->b, d->region->exit->loop->header);
	discard(d->b, variable);
	position_before_branch(d->b, LLVMGetInstructionParent(value));
	LLVMBuildStore(d->b, value, variable);
	return variable;
}

/* Whether the definition of @value may cease to dominate @use, another block. */
static bool may_be_bypassed(const struct wait_region *region, LLVMValueRef value,
			    LLVMBasicBlockRef use)
{
	const struct loop *home = region->exit->loop;

	if (!loop_defines(home, value) || ir_is_in(value, use) || ir_is_in(value, home->header))
		return false;
	return g_hash_table_contains(region->blocks, use) ||
	       g_hash_table_contains(region->blocks, LLVMGetInstructionParent(value));
}

static void demote_values(const struct dispatcher *d)
{
	g_autoptr(GHashTable) variables = g_hash_table_new(NULL, NULL);

	for_each_in_function(user, ir_function(d->b)) {
		for (int i = 0; i < LLVMGetNumOperands(user); i++) {
			LLVMValueRef value = LLVMGetOperand(user, i), place = user, variable;

			if (LLVMIsAPHINode(user))
				place = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, i));
			if (!may_be_bypassed(d->region, value, LLVMGetInstructionParent(place)))
				continue;
			variable = variable_for(d, variables, value);
			LLVMPositionBuilderBefore(d->b, place);
			LLVMSetOperand(user, i, ir_read(d->b, variable));
		}
	}
}

static LLVMValueRef state_at(const struct wait_region *region, LLVMBasicBlockRef block)
{
	unsigned int state = 0;

	for_each_pointer(const struct stop *, stop, region->stops) {
		if (stop->block == block)
			break;
		state++;
	}
	return ir_i32(state);
}

static void redirect(const struct dispatcher *d, const struct cut *cut)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(cut->from);
	LLVMBasicBlockRef edge = ir_new_block(d->b, "stop");
	unsigned int side = LLVMGetSuccessor(branch, 0) != cut->to;

	LLVMSetSuccessor(branch, side, edge);
	LLVMPositionBuilderAtEnd(d->b, edge);
	LLVMBuildStore(d->b, state_at(d->region, cut->to), d->state);
	for_each_pointer(const struct slot *, slot, d->slots)
		if (slot->stop->block != cut->to)
			discard(d->b, slot->variable);
	LLVMBuildBr(d->b,
		    g_hash_table_contains(d->region->blocks, cut->from) ? d->latch : d->preheader);
}

static LLVMValueRef ends_period(const struct dispatcher *d)
{
	LLVMValueRef trip = IR(d->b, And, ir_read(d->b, d->clock), ir_i32(PERIOD - 1));

	return IR(d->b, ICmp, LLVMIntEQ, trip, ir_i32(PERIOD - 1));
}

static LLVMValueRef runs_in_this_trip(const struct dispatcher *d)
{
	unsigned int spinning_stops = 0;
	LLVMValueRef spins, none_spins;

	for_each_pointer(const struct stop *, stop, d->region->stops)
		spinning_stops += stop->spins;
	spins = IR(d->b, ICmp, LLVMIntULT, ir_read(d->b, d->state), ir_i32(spinning_stops));
	none_spins = IR(d->b, Not, ir_call_named(d->b, ITEM_ANY_LANE, ir_int(1), &spins, 1));
	return IR(d->b, Or, spins, IR(d->b, Or, none_spins, ends_period(d)));
}

static void build_header(const struct dispatcher *d)
{
	LLVMBasicBlockRef next = ir_new_block(d->b, "dispatch"), held = ir_new_block(d->b, "held");
	const GPtrArray *stops = d->region->stops;

	LLVMBuildCondBr(d->b, runs_in_this_trip(d), next, held);
	LLVMPositionBuilderAtEnd(d->b, held);
	for_each_pointer(const struct slot *, slot, d->slots)
		if (slot->stop->spins)
			discard(d->b, slot->variable);
	LLVMBuildBr(d->b, d->latch);

	for (unsigned int i = 0; i < stops->len; i++) {
		const struct stop *stop = stops->pdata[i];

		LLVMPositionBuilderAtEnd(d->b, next);
		if (i == stops->len - 1) {
			LLVMBuildBr(d->b, stop->block);
			break;
		}
		next = ir_new_block(d->b, "dispatch");
		LLVMBuildCondBr(d->b, IR(d->b, ICmp, LLVMIntEQ, ir_read(d->b, d->state), ir_i32(i)),
				stop->block, next);
	}
}

static void build_latch(const struct dispatcher *d, LLVMBasicBlockRef header)
{
	LLVMValueRef yields = ends_period(d), done;
	LLVMBasicBlockRef after;

	/* A masked load cannot be volatile, so only this keeps LLVM from hoisting one. */
	IR(d->b, Fence, LLVMAtomicOrderingAcquireRelease, true);
	LLVMBuildStore(d->b, IR(d->b, Add, ir_read(d->b, d->clock), ir_i32(1)), d->clock);
	after = ir_begin_if(d->b, yields);
	ir_call_named(d->b, ITEM_YIELD, ir_void(), NULL, 0);
	ir_enter(d->b, after);
	done = IR(d->b, ICmp, LLVMIntEQ, ir_read(d->b, d->state), ir_i32(d->region->stops->len));
	LLVMBuildCondBr(d->b, done, d->region->exit->block, header);
}

static void build_loop(struct dispatcher *d)
{
	LLVMBasicBlockRef header = ir_new_block(d->b, "wait");

	d->state = ir_variable(d->b, ir_int(32));
	d->clock = ir_variable(d->b, ir_int(32));
	d->preheader = ir_new_block(d->b, "wait.begin");
	d->latch = ir_new_block(d->b, "wait.next");
	for_each_pointer(const struct cut *, cut, d->region->cuts)
		redirect(d, cut);
	LLVMPositionBuilderAtEnd(d->b, d->preheader);
	LLVMBuildStore(d->b, ir_i32(0), d->clock);
	ir_enter(d->b, header);
	build_header(d);
	LLVMPositionBuilderAtEnd(d->b, d->latch);
	build_latch(d, header);
}

/* Return false if a waiting loop has no region. Otherwise mem2reg must follow. */
static bool rewrite(LLVMValueRef item)
{
	SCOPED_SHAPES shapes = shapes_analyse(item, ACROSS_LANES);
	g_autoptr(GPtrArray) regions = wait_regions_find(&shapes);
	g_autoptr(GPtrArray) dispatchers = g_ptr_array_new_with_free_func(g_free);
	SCOPED_BUILDER(b);

	if (!regions)
		return false;
	for_each_in_function(call, item)
		if (ir_calls(call, ITEM_YIELD))
			LLVMInstructionEraseFromParent(call);
	position_before_branch(b, LLVMGetEntryBasicBlock(item));
	/* All demotion comes first, as it asks the cfg, which knows nothing of new blocks. */
	for_each_pointer(const struct wait_region *, region, regions) {
		struct dispatcher d = { region, b,
					.slots = g_ptr_array_new_with_free_func(g_free) };

		for_each_pointer(const struct stop *, stop, region->stops)
			demote_phis(&d, stop);
		demote_values(&d);
		g_ptr_array_add(dispatchers, g_memdup2(&d, sizeof(d)));
	}
	for_each_pointer(struct dispatcher *, d, dispatchers) {
		build_loop(d);
		g_ptr_array_unref(d->slots);
	}
	return true;
}

/* This is what rules out a hang: no lane is parked outside a loop that yields. */
static bool all_lanes_enter_together(LLVMValueRef item)
{
	SCOPED_SHAPES shapes = shapes_analyse(item, ACROSS_LANES);

	for_each_in_loop(call, shapes.cfg->root) {
		const struct node *node = cfg_node(shapes.cfg, LLVMGetInstructionParent(call));

		while (ir_calls(call, ITEM_YIELD) && (node = node->loop->node))
			if (node->conditional || node->loop->diverges)
				return false;
	}
	return true;
}

static void give_up_lanes(struct kernel *kernel)
{
	struct variant last = kernel->variants[--kernel->variant_count];

	for_each_variant(variant, kernel)
		LLVMDeleteFunction(variant->function);
	kernel->variant_count = 0;
	kernel_add_variant(kernel, 1, false, last.flat)->function = last.function;
	kernel->scalar_reason = "its items may wait for each other in a loop";
}

/* Rewrite copies of the variants' functions, and enter them in @copies. */
static void try_kernel(struct kernel *kernel, GHashTable *copies)
{
	for_each_variant(variant, kernel) {
		LLVMValueRef copy;

		if (variant->lanes == 1)
			continue;
		copy = ir_clone_function(variant->function);
		wait_regions_prepare(copy);
		if (rewrite(copy))
			g_hash_table_insert(copies, variant, copy);
		else
			LLVMDeleteFunction(copy);
	}
}

static void settle_kernel(struct kernel *kernel, GHashTable *copies)
{
	bool keeps_lanes = true;

	for_each_variant(variant, kernel) {
		LLVMValueRef copy = g_hash_table_lookup(copies, variant);

		keeps_lanes &= variant->lanes == 1 || (copy && all_lanes_enter_together(copy));
	}
	for_each_variant(variant, kernel) {
		LLVMValueRef copy = g_hash_table_lookup(copies, variant);

		if (!copy)
			continue;
		LLVMDeleteFunction(keeps_lanes ? variant->function : copy);
		if (keeps_lanes)
			variant->function = copy;
	}
	if (!keeps_lanes)
		give_up_lanes(kernel);
}

static bool lanes_may_wait(const struct kernel *kernel)
{
	return kernel->polls && !kernel->uses_sub_groups;
}

static void dispatch_waits(struct program *program)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);

	for_each_kernel(kernel, program)
		if (lanes_may_wait(kernel))
			try_kernel(kernel, copies);
	if (g_hash_table_size(copies))
		program_run_llvm(program, "mem2reg," CANONICALISE);
	for_each_kernel(kernel, program)
		if (lanes_may_wait(kernel))
			settle_kernel(kernel, copies);
}

PASS(dispatch_waits, FORM_VARIANTS, .canonical = CANONICAL_NEEDED, .on_program = dispatch_waits);
