// SPDX-License-Identifier: MIT
/*
 * merge_exits: give a loop with many exit blocks a single one, which branches on the number of the
 * exit that was taken. Canonical form would do that too, but with a phi for each value of each
 * exit, and every exit would then write all of them. Here the exits share their variables.
 *
 * Needs `canonicalise` to follow.
 * Leaves out loops with few exits, whose values keep their own shapes that way.
 */
#include "compiler/analysis/cfg.h"
#include "compiler/ir/pass.h"

#define MOST_EXITS 8

struct hub {
	LLVMBuilderRef b;
	LLVMBasicBlockRef block;
	LLVMValueRef number, choice;
	GPtrArray *variables;
};

/* A variable of @type that is not yet in the set @taken. */
static LLVMValueRef take_variable(struct hub *hub, LLVMTypeRef type, GHashTable *taken)
{
	LLVMValueRef fresh;

	for_each_pointer(LLVMValueRef, variable, hub->variables)
		if (LLVMGetAllocatedType(variable) == type && g_hash_table_add(taken, variable))
			return variable;
	fresh = ir_variable(hub->b, type);
	g_ptr_array_add(hub->variables, fresh);
	g_hash_table_add(taken, fresh);
	return fresh;
}

/* Go from the phis of @exit to the rest of it by way of the hub. Return the block with the phis. */
static LLVMBasicBlockRef detour(struct hub *hub, LLVMBasicBlockRef exit, unsigned int number)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	LLVMValueRef rest = LLVMGetFirstInstruction(exit);
	LLVMBasicBlockRef head;

	while (LLVMIsAPHINode(rest))
		rest = LLVMGetNextInstruction(rest);
	head = ir_split_before(rest);
	for_each_phi(phi, head) {
		LLVMValueRef variable;

		LLVMPositionBuilderBefore(hub->b, rest);
		variable = take_variable(hub, LLVMTypeOf(phi), taken);
		LLVMReplaceAllUsesWith(phi, ir_read(hub->b, variable));
		LLVMPositionBuilderAtEnd(hub->b, head);
		LLVMBuildStore(hub->b, phi, variable);
	}
	LLVMPositionBuilderAtEnd(hub->b, head);
	LLVMBuildStore(hub->b, ir_i32(number), hub->number);
	LLVMBuildBr(hub->b, hub->block);
	if (number)
		LLVMAddCase(hub->choice, ir_i32(number), exit);
	else
		LLVMSetSuccessor(hub->choice, 0, exit);
	return head;
}

static void merge(const GPtrArray *exits)
{
	g_autoptr(GPtrArray) variables = g_ptr_array_new();
	g_autoptr(GPtrArray) heads = g_ptr_array_new();
	SCOPED_BUILDER(b);
	struct hub hub = { .b = b, .variables = variables };

	LLVMPositionBuilderAtEnd(b, exits->pdata[0]);
	hub.block = ir_new_block(b, "exits");
	hub.number = ir_variable(b, ir_int(32));
	LLVMPositionBuilderAtEnd(b, hub.block);
	hub.choice = LLVMBuildSwitch(b, ir_read(b, hub.number), hub.block, exits->len);
	for (unsigned int i = 0; i < exits->len; i++)
		g_ptr_array_add(heads, detour(&hub, exits->pdata[i], i));
	/* Otherwise an outer loop would carry the variables that an exit does not write. */
	for_each_pointer(LLVMBasicBlockRef, head, heads) {
		ir_position_after_phis(b, head);
		for_each_pointer(LLVMValueRef, variable, variables)
			LLVMBuildStore(b, LLVMGetPoison(LLVMGetAllocatedType(variable)), variable);
	}
}

/* Return whether @function has a loop with many exits, and merge those if @may_change. */
static bool find_many_exits(LLVMValueRef function, bool may_change)
{
	g_autoptr(GPtrArray) loops = cfg_loop_exits(function);
	bool found = false;

	for_each_pointer(const GPtrArray *, exits, loops) {
		if (exits->len <= MOST_EXITS)
			continue;
		found = true;
		if (may_change)
			merge(exits);
	}
	return found;
}

static void merge_exits(struct program *program)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();

	for_each_kernel(kernel, program)
		if (find_many_exits(kernel->item, false))
			g_ptr_array_add(items, kernel->item);
	if (!items->len)
		return;
	/* Only the loop then leads to an exit block, and values leave by its phis alone. */
	program_run_llvm(program, "lower-switch,fix-irreducible,loop-simplify,lcssa");
	for_each_pointer(LLVMValueRef, item, items)
		find_many_exits(item, true);
	/* What is left of the old exit blocks is empty, and goes. */
	program_run_llvm(program, "mem2reg,simplifycfg");
}

PASS(merge_exits, FORM_ITEMS, .on_program = merge_exits);
