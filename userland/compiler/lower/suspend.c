// SPDX-License-Identifier: MIT
/*
 * Making a chunk function able to stop at its barriers and yields, and to go on from there.
 *
 * A value that is alive across a barrier is kept in the cheapest of three ways: computed again from
 * the ids, held once for the whole group, or stored in the chunk's frame.
 */
#include "compiler/analysis/shape.h"
#include "compiler/lower/internal.h"

/* About what it costs to store a vector and load it again, in scalar instructions. */
#define RECOMPUTE_BUDGET 14

struct keeper {
	struct variant *variant;
	struct suspension *suspension;
	LLVMBuilderRef b;
	LLVMBuilderRef group;
	/* NULL unless the chunks are in step. */
	struct shapes *shapes;
	GHashTable *resume_blocks;
	/* The values to replace in other blocks than their own, each to its place if it has one. */
	GHashTable *kept;
	/* From each of those to its copy in the current block. */
	GHashTable *restored;
};

void suspension_split(struct suspension *suspension, struct variant *variant)
{
	struct resume_point *last = NULL;
	SCOPED_BUILDER(b);

	for_each_in_function(call, variant->function) {
		struct resume_point point = { .yields = ir_calls(call, ITEM_YIELD) };

		if (!point.yields && !ir_calls(call, ITEM_BARRIER))
			continue;
		point.block = LLVMGetInstructionParent(call);
		point.before = ir_split_before(call);
		/* If an earlier point resumed at the start of this block, that has moved. */
		if (last && last->block == point.block)
			last->block = point.before;
		LLVMPositionBuilderAtEnd(b, point.before);
		LLVMBuildBr(b, point.block);
		LLVMInstructionEraseFromParent(call);
		last = g_memdup2(&point, sizeof(point));
		g_ptr_array_add(suspension->points, last);
	}
	variant->suspends = last;
}

static bool all_come_together(const struct cfg *cfg, const struct resume_point *point)
{
	const struct node *node = cfg_node(cfg, point->block);

	for (; node; node = node->loop->node)
		if (node->conditional || node->loop->diverges)
			return false;
	return !point->yields;
}

/* The block in which operand @index of @user has to be available. */
static LLVMBasicBlockRef block_of_use(LLVMValueRef user, int index)
{
	return LLVMIsAPHINode(user) ? LLVMGetIncomingBlock(user, index) :
				      LLVMGetInstructionParent(user);
}

/* Whether some path from @value to a use passes a resume point. */
static bool crosses(const struct keeper *keeper, LLVMValueRef value)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	g_hash_table_add(seen, LLVMGetInstructionParent(value));
	for_each_use(use, value) {
		LLVMValueRef user = LLVMGetUser(use);

		for (int i = 0; i < LLVMGetNumOperands(user); i++)
			if (LLVMGetOperand(user, i) == value)
				g_ptr_array_add(pending, block_of_use(user, i));
	}
	for_each_pointer(LLVMBasicBlockRef, block, pending) {
		if (!g_hash_table_add(seen, block))
			continue;
		if (g_hash_table_contains(keeper->resume_blocks, block))
			return true;
		g_ptr_array_extend_and_steal(pending, cfg_predecessors(block));
	}
	return false;
}

static bool is_shared(const struct keeper *keeper, LLVMValueRef value)
{
	return keeper->shapes && value_is_uniform(keeper->shapes, value);
}

static bool is_given(const struct keeper *keeper, LLVMValueRef value)
{
	return !LLVMIsAInstruction(value) || is_shared(keeper, value);
}

static bool can_recompute(const struct keeper *keeper, LLVMValueRef value, int *budget)
{
	if (is_given(keeper, value))
		return true;
	if (ir_may_trap(value) || ir_opcode(value) == LLVMFDiv || LLVMIsACallInst(value) ||
	    (!ir_is_pure(value) && !item_reads_parameter_block(value)))
		return false;
	*budget -= ir_length(value) > 1 ? 2 : 1;
	for (int i = 0; *budget >= 0 && i < LLVMGetNumOperands(value); i++)
		if (!can_recompute(keeper, LLVMGetOperand(value, i), budget))
			return false;
	return *budget >= 0;
}

static LLVMValueRef recompute(struct keeper *keeper, LLVMValueRef value)
{
	LLVMValueRef copy = g_hash_table_lookup(keeper->restored, value);

	if (is_given(keeper, value))
		return value;
	if (copy)
		return copy;
	copy = LLVMInstructionClone(value);
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		LLVMSetOperand(copy, i, recompute(keeper, LLVMGetOperand(value, i)));
	LLVMInsertIntoBuilder(keeper->b, copy);
	g_hash_table_insert(keeper->restored, value, copy);
	return copy;
}

/* @place is a shared variable, or a constant offset into the frame. */
static LLVMValueRef address_of(const struct keeper *keeper, LLVMValueRef place)
{
	if (!LLVMIsAConstant(place))
		return place;
	return ir_offset(keeper->b, LLVMGetParam(keeper->variant->function, ITEM_FRAME), place);
}

static unsigned int alignment_of(const struct keeper *keeper, LLVMValueRef value)
{
	return MIN(LLVMABIAlignmentOfType(ir_layout(keeper->variant->function), LLVMTypeOf(value)),
		   64);
}

static LLVMValueRef reload(struct keeper *keeper, LLVMValueRef value)
{
	LLVMValueRef copy = g_hash_table_lookup(keeper->restored, value);

	if (!copy) {
		copy = ir_load(keeper->b, LLVMTypeOf(value),
			       address_of(keeper, g_hash_table_lookup(keeper->kept, value)),
			       alignment_of(keeper, value));
		g_hash_table_insert(keeper->restored, value, copy);
	}
	return copy;
}

typedef LLVMValueRef restore_fn(struct keeper *keeper, LLVMValueRef value);

static void restore_operands(struct keeper *keeper, LLVMBasicBlockRef block, LLVMValueRef user,
			     restore_fn *restore)
{
	for (int i = 0; i < LLVMGetNumOperands(user); i++) {
		LLVMValueRef value = LLVMGetOperand(user, i);

		if (g_hash_table_contains(keeper->kept, value) && block_of_use(user, i) == block &&
		    LLVMGetInstructionParent(value) != block)
			LLVMSetOperand(user, i, restore(keeper, value));
	}
}

/* Restore each kept value just before its first use in every other block. */
static void restore_uses(struct keeper *keeper, restore_fn *restore)
{
	for_each_block(block, keeper->variant->function) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

		g_hash_table_remove_all(keeper->restored);
		for_each_instruction(user, block) {
			LLVMPositionBuilderBefore(keeper->b, user);
			if (!LLVMIsAPHINode(user))
				restore_operands(keeper, block, user, restore);
		}
		for (unsigned int s = 0; s < LLVMGetNumSuccessors(branch); s++)
			for_each_phi(phi, LLVMGetSuccessor(branch, s))
				restore_operands(keeper, block, phi, restore);
	}
	g_hash_table_remove_all(keeper->kept);
}

static void recompute_cheap_values(struct keeper *keeper)
{
	for_each_in_function(value, keeper->variant->function) {
		int budget = RECOMPUTE_BUDGET;

		if (!is_shared(keeper, value) && can_recompute(keeper, value, &budget) &&
		    crosses(keeper, value))
			g_hash_table_add(keeper->kept, value);
	}
	restore_uses(keeper, recompute);
}

static LLVMValueRef find_place(struct keeper *keeper, LLVMValueRef value)
{
	struct variant *variant = keeper->variant;
	uint64_t offset = ROUND_UP(variant->frame_bytes, alignment_of(keeper, value));
	LLVMValueRef variable;

	if (!is_shared(keeper, value)) {
		variant->frame_bytes =
			offset + LLVMABISizeOfType(ir_layout(variant->function), LLVMTypeOf(value));
		return ir_i64((int64_t)offset);
	}
	variable = ir_variable(keeper->group, LLVMTypeOf(value));
	g_hash_table_add(keeper->suspension->shared, variable);
	return variable;
}

static void store_the_rest(struct keeper *keeper)
{
	for_each_in_function(value, keeper->variant->function) {
		LLVMValueRef place;

		if (!crosses(keeper, value))
			continue;
		place = find_place(keeper, value);
		g_hash_table_insert(keeper->kept, value, place);
		if (LLVMIsAPHINode(value))
			ir_position_after_phis(keeper->b, LLVMGetInstructionParent(value));
		else
			LLVMPositionBuilderBefore(keeper->b, LLVMGetNextInstruction(value));
		ir_store(keeper->b, value, address_of(keeper, place), alignment_of(keeper, value));
	}
	restore_uses(keeper, reload);
}

static void keep_values(struct keeper *keeper)
{
	struct suspension *suspension = keeper->suspension;
	SCOPED_SHAPES shapes = shapes_analyse(keeper->variant->function, ACROSS_CHUNKS);

	for_each_pointer(const struct resume_point *, point, suspension->points)
		suspension->in_step &= all_come_together(shapes.cfg, point);
	keeper->shapes = suspension->in_step ? &shapes : NULL;
	recompute_cheap_values(keeper);
	store_the_rest(keeper);
}

void suspension_keep_values(struct suspension *suspension, struct variant *variant,
			    LLVMBuilderRef group)
{
	g_autoptr(GHashTable) resume_blocks = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) restored = g_hash_table_new(NULL, NULL);
	SCOPED_BUILDER(b);
	struct keeper keeper = {
		variant, suspension, b, group, NULL, resume_blocks, kept, restored
	};

	for_each_pointer(const struct resume_point *, point, suspension->points)
		g_hash_table_add(resume_blocks, point->block);
	if (variant->suspends)
		keep_values(&keeper);
}
