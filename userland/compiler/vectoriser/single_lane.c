// SPDX-License-Identifier: MIT
/*
 * single_lane: make code under a test such as `lid == 0` uniform.
 *
 * At most one lane of a chunk passes such a test, so the code behind it needs no vectors. Each value
 * that comes from outside is taken from that lane, and all that is computed from those is uniform.
 *
 * Needs canonical form, and private arrays to have their places.
 * Leaves out short code without loops, and code that meets other items.
 */
#include "abi/dispatch.h"
#include "compiler/analysis/shape.h"
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

#define SHORT_REGION 24
#define MOST_DEPTH 4

/* Whether no two lanes have the same @value. */
static bool differs_in_every_lane(const struct shapes *shapes, LLVMValueRef value,
				  unsigned int lanes)
{
	struct shape shape = shape_of(shapes, value);
	uint64_t step = shape.stride < 0 ? -(uint64_t)shape.stride : (uint64_t)shape.stride;

	/* The lanes agree with the stride in their low bits, which then differ already. */
	if (step && step <= MICA_MAX_LANES && shape_is_trusted(shape) &&
	    LLVMGetIntTypeWidth(LLVMTypeOf(value)) >= 16)
		return true;
	if (ir_opcode(value) != LLVMAnd || !LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
		return false;
	shape = shape_of(shapes, LLVMGetOperand(value, 0));
	return shape_is_trusted(shape) && shape.stride == 1 &&
	       (LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1)) & (lanes - 1)) == lanes - 1;
}

static bool is_zero_in_one_lane(const struct shapes *shapes, LLVMValueRef value, unsigned int lanes,
				unsigned int depth)
{
	if (differs_in_every_lane(shapes, value, lanes))
		return true;
	return depth && ir_opcode(value) == LLVMOr &&
	       (is_zero_in_one_lane(shapes, LLVMGetOperand(value, 0), lanes, depth - 1) ||
		is_zero_in_one_lane(shapes, LLVMGetOperand(value, 1), lanes, depth - 1));
}

/* Whether @condition is @outcome in at most one lane. */
static bool picks_one_lane(const struct shapes *shapes, LLVMValueRef condition, bool outcome,
			   unsigned int lanes, unsigned int depth)
{
	LLVMValueRef sides[2];

	if (depth && ir_junction(condition, sides) == (outcome ? LLVMAnd : LLVMOr))
		return picks_one_lane(shapes, sides[0], outcome, lanes, depth - 1) ||
		       picks_one_lane(shapes, sides[1], outcome, lanes, depth - 1);
	if (!LLVMIsAICmpInst(condition) ||
	    LLVMGetICmpPredicate(condition) != (outcome ? LLVMIntEQ : LLVMIntNE) ||
	    !ir_is(LLVMTypeOf(LLVMGetOperand(condition, 0)), LLVMIntegerTypeKind))
		return false;
	for (int side = 0; side < 2; side++) {
		LLVMValueRef own = LLVMGetOperand(condition, side);
		LLVMValueRef other = LLVMGetOperand(condition, !side);

		if (value_is_uniform(shapes, other) &&
		    is_zero_in_one_lane(shapes, own, lanes,
					other == LLVMConstNull(LLVMTypeOf(other)) ? MOST_DEPTH : 0))
			return true;
	}
	return false;
}

/* The blocks that can only be reached through @first, within its loop. */
static GPtrArray *blocks_behind(const struct node *first, bool *has_loops)
{
	const GPtrArray *nodes = first->loop->nodes;
	GPtrArray *blocks = g_ptr_array_new();

	for (unsigned int i = first->index; i < nodes->len; i++) {
		const struct node *node = nodes->pdata[i];

		if (!cfg_dominates(first, node))
			continue;
		*has_loops |= node->inner != NULL;
		if (node->inner)
			g_ptr_array_extend(blocks, node->inner->blocks, NULL, NULL);
		else
			g_ptr_array_add(blocks, node->block);
	}
	return blocks;
}

static bool is_worth_it(const GPtrArray *blocks, bool has_loops)
{
	unsigned int size = 0;

	for_each_pointer(LLVMBasicBlockRef, block, blocks) {
		for_each_instruction(value, block) {
			if (item_is_primitive(ir_callee(value)) || ir_calls(value, ITEM_YIELD))
				return false;
			size++;
		}
	}
	return has_loops || size > SHORT_REGION;
}

static LLVMValueRef from_its_lane(LLVMBuilderRef b, LLVMValueRef value, GHashTable *taken)
{
	LLVMValueRef call = g_hash_table_lookup(taken, value);
	g_autofree char *name = NULL;
	char *type;

	if (call)
		return call;
	type = LLVMPrintTypeToString(LLVMTypeOf(value));
	name = g_strconcat(ITEM_ONLY_LANE_PREFIX, type, NULL);
	LLVMDisposeMessage(type);
	call = ir_call_named(b, name, LLVMTypeOf(value), VALUES(value));
	g_hash_table_insert(taken, value, call);
	return call;
}

static void make_uniform(const struct shapes *shapes, const GPtrArray *blocks, GHashTable *done)
{
	g_autoptr(GHashTable) inside = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) users = g_ptr_array_new();
	SCOPED_BUILDER(b);

	for_each_pointer(LLVMBasicBlockRef, block, blocks) {
		g_hash_table_add(done, block);
		for_each_instruction(user, block) {
			if (LLVMIsAPHINode(user) && block == blocks->pdata[0])
				continue;
			g_hash_table_add(inside, user);
			g_ptr_array_add(users, user);
		}
	}
	ir_position_after_phis(b, blocks->pdata[0]);
	for_each_pointer(LLVMValueRef, user, users) {
		for (int i = 0; i < LLVMGetNumOperands(user); i++) {
			LLVMValueRef value = LLVMGetOperand(user, i);

			if (!g_hash_table_contains(inside, value) &&
			    !value_is_uniform(shapes, value))
				LLVMSetOperand(user, i, from_its_lane(b, value, taken));
		}
	}
}

static void find_single_lanes(struct kernel *kernel, struct variant *variant)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	if (variant->lanes == 1 || kernel->has_probes)
		return;

	SCOPED_SHAPES shapes = shapes_analyse(variant->function, ACROSS_LANES);

	for_each_pointer(LLVMBasicBlockRef, block, shapes.cfg->root->blocks) {
		const struct node *node = cfg_node(shapes.cfg, block);

		for (int edge = 0; edge < 2 && node->diverges; edge++) {
			const struct node *first = node->successors[edge];
			g_autoptr(GPtrArray) blocks = NULL;
			bool has_loops = false;

			if (!first || first->inner || first->predecessor_count != 1 ||
			    g_hash_table_contains(done, block) ||
			    !picks_one_lane(&shapes,
					    LLVMGetCondition(LLVMGetBasicBlockTerminator(block)),
					    !edge, variant->lanes, MOST_DEPTH))
				continue;
			blocks = blocks_behind(first, &has_loops);
			if (!is_worth_it(blocks, has_loops))
				continue;
			make_uniform(&shapes, blocks, done);
			variant->loops_alone |= has_loops;
		}
	}
}

PASS(single_lane, FORM_VARIANTS, .canonical = CANONICAL_NEEDED, .on_variant = find_single_lanes);
