// SPDX-License-Identifier: MIT
/*
 * Uniformity and stride analysis, after Karrenberg and Hack (CC 2012). It starts from "nothing
 * differs" and iterates to a fixed point. A phi stops being regular where items that took different
 * sides of a branch meet, or leave a loop at different times.
 */
#include "compiler/analysis/shape.h"

#include "compiler/analysis/alignment.h"
#include "compiler/ir/item.h"

/* A pattern that repeats within fewer lanes than this is not worth a guess. */
#define SHORTEST_RUN 8

static const struct shape uniform = { .bits = SHAPE_EXACT };
static const struct shape irregular = { .irregular = true };

static struct shape guess(int64_t stride)
{
	return (struct shape){ .stride = stride };
}

struct shape shape_of(const struct shapes *shapes, LLVMValueRef value)
{
	const struct shape *shape = g_hash_table_lookup(shapes->values, value);

	if (shape)
		return *shape;
	/* Nothing is known of an instruction that was added after the analysis. */
	return LLVMIsAInstruction(value) ? irregular : uniform;
}

static struct shape operand_shape(const struct shapes *shapes, LLVMValueRef user, int index)
{
	return shape_of(shapes, LLVMGetOperand(user, index));
}

/* 0 for a type that has no stride. */
static unsigned int width_of(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	if (ir_is(type, LLVMPointerTypeKind))
		return 64;
	if (!ir_is(type, LLVMIntegerTypeKind) || LLVMGetIntTypeWidth(type) > 64)
		return 0;
	return LLVMGetIntTypeWidth(type) < 8 ? 0 : LLVMGetIntTypeWidth(type);
}

static struct shape fit(struct shape shape, unsigned int width)
{
	if (shape.irregular || shape_is_uniform(shape))
		return shape;
	if (!width)
		return irregular;
	shape.stride = (int64_t)((uint64_t)shape.stride << (64 - width)) >> (64 - width);
	if (shape.bits >= width)
		shape.bits = SHAPE_EXACT;
	else if (shape.bits < SHAPE_TRUSTED)
		shape.bits = 0;
	return shape;
}

static struct shape sum(struct shape a, struct shape b)
{
	if (a.irregular || b.irregular)
		return irregular;
	return (struct shape){ .bits = MIN(a.bits, b.bits),
			       .stride = (int64_t)((uint64_t)a.stride + (uint64_t)b.stride) };
}

static struct shape scale(struct shape shape, int64_t factor)
{
	if (!factor)
		return uniform;
	shape.stride = (int64_t)((uint64_t)shape.stride * (uint64_t)factor);
	if (shape.bits)
		shape.bits = MIN(shape.bits + __builtin_ctzll(factor), SHAPE_EXACT);
	return shape;
}

/* What is left when the bits from @width up are replaced. */
static struct shape widen(struct shape shape, unsigned int width)
{
	if (!shape_is_uniform(shape))
		shape.bits = MIN(shape.bits, width);
	return shape;
}

/* A value that is one of two. Unless all items take the same one, only a guess is left. */
static struct shape either(struct shape a, struct shape b, bool together)
{
	if (a.irregular || b.irregular || (a.stride && b.stride && a.stride != b.stride))
		return irregular;
	if (!together || a.stride != b.stride)
		return guess(a.stride ? a.stride : b.stride);
	a.bits = MIN(a.bits, b.bits);
	return a;
}

/* Whether values of @shape take enough lanes to cross @period that a guess will mostly hold. */
static bool runs_long(struct shape shape, uint64_t period)
{
	uint64_t step = shape.stride < 0 ? -(uint64_t)shape.stride : (uint64_t)shape.stride;

	return period / SHORTEST_RUN >= step;
}

static struct shape visit_and(struct shape a, uint64_t mask)
{
	unsigned int low = mask ? __builtin_ctzll(mask) : 0;
	uint64_t gaps = ~(mask >> low);
	unsigned int high = gaps ? low + __builtin_ctzll(gaps) : 64;

	if (!mask)
		return uniform;
	if ((uint64_t)a.stride & ((1ULL << low) - 1))
		return runs_long(a, 1ULL << low) ? guess(0) : irregular;
	return high >= 64 || runs_long(a, 1ULL << high) ? widen(a, high) : irregular;
}

static struct shape visit_shift_right(struct shape a, unsigned int width, uint64_t count)
{
	if (count >= width)
		return irregular;
	if ((uint64_t)a.stride & ((1ULL << count) - 1))
		return runs_long(a, 1ULL << count) ? guess(0) : irregular;
	a.stride >>= count;
	a.bits = MIN(a.bits, width) > count ? MIN(a.bits, width) - count : 0;
	return a;
}

/* @a is regular. */
static struct shape visit_with_constant(LLVMValueRef instruction, struct shape a, int64_t constant)
{
	switch (ir_opcode(instruction)) {
	case LLVMMul:
		return scale(a, constant);
	case LLVMShl:
		return scale(a, (int64_t)(1ULL << (constant & 63)));
	case LLVMLShr:
	case LLVMAShr:
		return visit_shift_right(a, width_of(instruction), constant);
	case LLVMAnd:
		return visit_and(a, constant);
	case LLVMUDiv:
	case LLVMSDiv:
		return runs_long(a, constant) ? guess(0) : irregular;
	case LLVMURem:
	case LLVMSRem:
		return runs_long(a, constant) ? guess(a.stride) : irregular;
	default:
		if (ir_opcode(instruction) == LLVMXor && constant == -1)
			return scale(a, -1);
		return constant % SHORTEST_RUN == 0 ? guess(a.stride) : irregular;
	}
}

static struct shape visit_arithmetic(const struct shapes *shapes, LLVMValueRef instruction)
{
	struct shape a = operand_shape(shapes, instruction, 0);
	struct shape b = operand_shape(shapes, instruction, 1);
	LLVMOpcode opcode = ir_opcode(instruction);
	/* InstCombine puts a constant second. */
	LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(instruction, 1));

	if (a.irregular || b.irregular)
		return irregular;
	if (opcode == LLVMAdd || (opcode == LLVMOr && LLVMGetIsDisjoint(instruction)))
		return sum(a, b);
	if (opcode == LLVMSub)
		return sum(a, scale(b, -1));
	if (constant)
		return visit_with_constant(instruction, a, LLVMConstIntGetSExtValue(constant));
	switch (opcode) {
	case LLVMAnd:
	case LLVMOr:
	case LLVMXor:
		return either(a, b, false);
	case LLVMURem:
	case LLVMSRem:
		return b.stride ? irregular : guess(a.stride);
	case LLVMMul:
	case LLVMShl:
		return a.stride || b.stride ? irregular : guess(0);
	default:
		return b.stride ? irregular : guess(0);
	}
}

static struct shape visit_gep(const struct shapes *shapes, LLVMValueRef gep)
{
	LLVMTargetDataRef layout = ir_layout(shapes->cfg->function);
	struct shape shape = operand_shape(shapes, gep, 0);

	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		LLVMValueRef index = LLVMGetOperand(gep, i);
		struct shape step = fit(widen(shape_of(shapes, index), width_of(index)), 64);
		int64_t field_offset;

		shape = sum(shape, scale(step, ir_index_scale(layout, gep, i, &field_offset)));
	}
	return shape;
}

bool shape_is_clamp(LLVMValueRef call)
{
	static const char *const clamps[] = { "llvm.smin", "llvm.smax",	    "llvm.umin",
					      "llvm.umax", "llvm.usub.sat", NULL };

	return g_strv_contains(clamps, ir_intrinsic_name(call));
}

/* Whether @instruction has a *@shape that does not follow from those of its operands. */
static bool visit_source(const struct shapes *shapes, LLVMValueRef instruction, struct shape *shape)
{
	LLVMOpcode opcode = ir_opcode(instruction);
	bool lanes = shapes->scope == ACROSS_LANES;

	*shape = irregular;
	if (opcode == LLVMAlloca || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
		return true;
	if (opcode == LLVMLoad)
		return !lanes && ir_is_ordered(instruction);
	if (!lanes)
		return false;
	*shape = uniform;
	return ir_calls(instruction, ITEM_BALLOT) || ir_calls(instruction, ITEM_ANY_LANE) ||
	       ir_calls_prefix(instruction, ITEM_ONLY_LANE_PREFIX) ||
	       (ir_calls_prefix(instruction, ITEM_SHUFFLE_PREFIX) &&
		shape_is_uniform(operand_shape(shapes, instruction, 1)));
}

/* Whether @instruction has an exact *@shape because of where chunks start. */
static bool visit_aligned(const struct shapes *shapes, LLVMValueRef instruction,
			  struct shape *shape)
{
	struct shape first = operand_shape(shapes, instruction, 0);

	if (!shapes->lanes || !shape_is_exact(first) || LLVMGetNumOperands(instruction) > 2 ||
	    (LLVMGetNumOperands(instruction) == 2 &&
	     !shape_is_uniform(operand_shape(shapes, instruction, 1))))
		return false;
	*shape = uniform;
	return alignment_keeps_stride(instruction, shapes->lanes, first.stride, &shape->stride);
}

static struct shape visit_instruction(const struct shapes *shapes, LLVMValueRef instruction)
{
	bool all_uniform = true;
	struct shape shape;

	if (visit_source(shapes, instruction, &shape))
		return shape;
	for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
		all_uniform &= shape_is_uniform(operand_shape(shapes, instruction, i));
	if (all_uniform)
		return uniform;
	if (visit_aligned(shapes, instruction, &shape))
		return shape;
	if (!width_of(instruction))
		return irregular;
	if (LLVMIsABinaryOperator(instruction))
		return visit_arithmetic(shapes, instruction);

	shape = operand_shape(shapes, instruction, 0);
	switch (ir_opcode(instruction)) {
	case LLVMGetElementPtr:
		return visit_gep(shapes, instruction);
	case LLVMZExt:
	case LLVMSExt:
	case LLVMIntToPtr:
		return widen(shape, width_of(LLVMGetOperand(instruction, 0)));
	case LLVMTrunc:
	case LLVMPtrToInt:
	case LLVMAddrSpaceCast:
	case LLVMFreeze:
		return shape;
	case LLVMLoad:
		return shape.irregular || shape.stride ? irregular : guess(0);
	case LLVMSelect:
		return either(operand_shape(shapes, instruction, 1),
			      operand_shape(shapes, instruction, 2), shape_is_uniform(shape));
	case LLVMCall:
		if (shape_is_clamp(instruction))
			return either(shape, operand_shape(shapes, instruction, 1), false);
		return irregular;
	default:
		return irregular;
	}
}

/* Whether all items to which @phi matters come by one edge, and in the same trip. */
static bool has_one_source(const struct shapes *shapes, LLVMValueRef phi)
{
	const struct loop *loop = cfg_node(shapes->cfg, LLVMGetInstructionParent(phi))->loop;
	unsigned int sources = 0;

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		const struct node *from = cfg_node(shapes->cfg, LLVMGetIncomingBlock(phi, i));

		if (!from || from->loop != loop)
			return false;
		sources += !LLVMIsPoison(LLVMGetIncomingValue(phi, i));
	}
	return sources == 1;
}

static struct shape visit_phi(const struct shapes *shapes, LLVMValueRef phi, bool together)
{
	struct shape shape = uniform;
	bool first = true;

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		LLVMValueRef value = LLVMGetIncomingValue(phi, i);
		struct shape incoming = shape_of(shapes, value);

		/* An undefined value can take any shape. A later sweep sees an unvisited one. */
		if (LLVMIsUndef(value) ||
		    (LLVMIsAInstruction(value) && !g_hash_table_contains(shapes->values, value)))
			continue;
		shape = first ? incoming : either(shape, incoming, true);
		first = false;
	}
	if (together || has_one_source(shapes, phi))
		return shape;
	/* Items that chose between uniform values rarely all chose the same. */
	return shape.irregular || !shape.stride ? irregular : guess(shape.stride);
}

/* Shapes only ever get worse, so that the iteration ends. */
static bool update(struct shapes *shapes, LLVMValueRef value, struct shape shape)
{
	struct shape *known = g_hash_table_lookup(shapes->values, value);

	shape = fit(shape, width_of(value));
	if (!known) {
		g_hash_table_insert(shapes->values, value, g_memdup2(&shape, sizeof(shape)));
		return true;
	}
	shape = fit(either(*known, shape, true), width_of(value));
	if (shape.irregular == known->irregular && shape.bits == known->bits &&
	    shape.stride == known->stride)
		return false;
	*known = shape;
	return true;
}

static void label_successor(const void **labels, struct node *to, const void *label)
{
	if (!to)
		return;
	if (labels[to->index] && labels[to->index] != label) {
		to->joins = true;
		label = to;
	}
	labels[to->index] = label;
}

/* Label each node with the side of @branch that it comes from: where two labels meet is a join. */
static void mark_divergence(const struct cfg *cfg, struct node *branch)
{
	g_autofree const void **labels = g_new0(const void *, branch->loop->nodes->len);
	g_autoptr(GPtrArray) region = cfg_region(branch);
	struct loop *loop = branch->loop;

	branch->diverges = true;
	for (unsigned int s = 0; s < 2; s++)
		label_successor(labels, branch->successors[s], &branch->successors[s]);
	for_each_pointer(struct node *, node, region) {
		node->conditional = true;
		for (unsigned int s = 0; s < node->successor_count; s++)
			label_successor(labels, node->successors[s], labels[node->index]);
	}
	if (branch->post_dominator || !loop->parent)
		return;
	loop->diverges = true;
	if (loop->exit)
		cfg_node(cfg, loop->exit)->joins = true;
}

static bool visit_block(struct shapes *shapes, LLVMBasicBlockRef block)
{
	struct node *node = cfg_node(shapes->cfg, block);
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
	bool changed = false;

	for_each_instruction(instruction, block) {
		struct shape shape = LLVMIsAPHINode(instruction) ?
					     visit_phi(shapes, instruction, !node->joins) :
					     visit_instruction(shapes, instruction);

		changed |= update(shapes, instruction, shape);
	}
	if (node->diverges || node->successor_count < 2 ||
	    value_is_uniform(shapes, LLVMGetCondition(branch)))
		return changed;
	mark_divergence(shapes->cfg, node);
	return true;
}

static void seed_parameters(struct shapes *shapes)
{
	LLVMValueRef item = shapes->cfg->function;
	struct shape next = { .bits = SHAPE_EXACT, .stride = 1 };

	if (shapes->scope == ACROSS_LANES) {
		update(shapes, LLVMGetParam(item, ITEM_X), next);
		update(shapes, LLVMGetParam(item, ITEM_LANE), next);
	} else {
		for (unsigned int i = ITEM_FRAME; i < ITEM_PARAMETERS; i++)
			update(shapes, LLVMGetParam(item, i), irregular);
	}
}

struct shapes shapes_analyse(LLVMValueRef function, enum shape_scope scope)
{
	struct shapes shapes = { cfg_create(function), scope,
				 g_hash_table_new_full(NULL, NULL, NULL, g_free),
				 scope == ACROSS_LANES ? alignment_lanes(function) : 0 };
	bool changed = true;

	seed_parameters(&shapes);
	while (changed) {
		changed = false;
		for_each_pointer(LLVMBasicBlockRef, block, shapes.cfg->root->blocks)
			changed |= visit_block(&shapes, block);
	}
	return shapes;
}

void shapes_free(struct shapes *shapes)
{
	g_hash_table_unref(shapes->values);
	cfg_free(&shapes->cfg);
}
