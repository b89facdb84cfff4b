// SPDX-License-Identifier: MIT
/*
 * Without mask registers, LLVM packs a vector of i1 into narrow elements whenever it leaves a block,
 * is combined with another or is tested, and unpacks it for each use. A *carrier* holds it instead as
 * the full-width lanes that comparisons give and blends take. This runs last, because InstCombine
 * would undo it.
 */
#include "abi/dispatch.h"
#include "compiler/vectoriser/transpose.h"
#include "compiler/vectoriser/vectorise.h"

/* The longest chain of mask operations that is followed. */
#define MAX_DEPTH 64

struct widener {
	LLVMBuilderRef b;
	LLVMTargetDataRef layout;
	/* Of a carrier's elements, and of a register. */
	unsigned int bits;
	unsigned int register_bits;
	GHashTable *carriers;
};

static bool is_mask(LLVMValueRef value)
{
	return ir_is(LLVMTypeOf(value), LLVMVectorTypeKind) &&
	       LLVMGetElementType(LLVMTypeOf(value)) == ir_int(1);
}

static LLVMTypeRef carrier_type(const struct widener *w, LLVMValueRef mask)
{
	return LLVMVectorType(ir_int(w->bits), ir_length(mask));
}

/* The operation that @mask is of its operands @left and @right, or 0. A select is by a scalar. */
static LLVMOpcode logic_of(LLVMValueRef mask, LLVMValueRef *left, LLVMValueRef *right)
{
	LLVMOpcode opcode = ir_opcode(mask);

	if ((opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor && opcode != LLVMSelect) ||
	    !is_mask(mask))
		return 0;
	if (!is_mask(LLVMGetOperand(mask, 0))) {
		*left = LLVMGetOperand(mask, 1);
		*right = LLVMGetOperand(mask, 2);
		return LLVMSelect;
	}
	*left = LLVMGetOperand(mask, 0);
	*right = LLVMGetOperand(mask, 1);
	if (opcode != LLVMSelect)
		return opcode;
	if (LLVMIsNull(LLVMGetOperand(mask, 2)))
		return LLVMAnd;
	*right = LLVMGetOperand(mask, 2);
	return LLVMGetOperand(mask, 1) == LLVMConstAllOnes(LLVMTypeOf(mask)) ? LLVMOr : 0;
}

/* The code generator would move logic back across a plain extension, but not across a fence. */
static LLVMValueRef extend(const struct widener *w, LLVMValueRef mask)
{
	LLVMTypeRef type = carrier_type(w, mask);
	LLVMValueRef wide = LLVMBuildSExt(w->b, mask, type, ""), all = common_scalar(mask);

	if (LLVMIsAConstant(mask))
		return wide;
	if (all) {
		all = LLVMBuildSExt(w->b, all, LLVMGetElementType(type), "");
		wide = LLVMBuildInsertElement(w->b, LLVMGetPoison(type), all, ir_i32(0), "");
		wide = shuffle(w->b, wide, NULL, (int[MICA_MAX_LANES]){ 0 }, ir_length(mask));
	}
	/* An inactive lane may be poison, which a select hides and bitwise logic would not. */
	return ir_opaque(w->b, wide, type);
}

static LLVMValueRef carrier_of(struct widener *w, LLVMValueRef mask, unsigned int depth)
{
	LLVMValueRef carrier = g_hash_table_lookup(w->carriers, mask), left, right;
	LLVMOpcode logic;

	if (carrier)
		return carrier;
	logic = depth < MAX_DEPTH ? logic_of(mask, &left, &right) : 0;
	if (logic) {
		left = carrier_of(w, left, depth + 1);
		right = carrier_of(w, right, depth + 1);
	}
	if (LLVMIsAInstruction(mask))
		LLVMPositionBuilderBefore(w->b, LLVMGetNextInstruction(mask));
	if (LLVMIsAPHINode(mask))
		carrier = LLVMBuildPhi(w->b, carrier_type(w, mask), "");
	else if (logic == LLVMSelect)
		carrier = LLVMBuildSelect(w->b, LLVMBuildFreeze(w->b, LLVMGetOperand(mask, 0), ""),
					  left, right, "");
	else
		carrier = logic ? LLVMBuildBinOp(w->b, logic, left, right, "") : extend(w, mask);
	g_hash_table_insert(w->carriers, mask, carrier);
	return carrier;
}

static LLVMValueRef signs_of(const struct widener *w, LLVMValueRef carrier)
{
	return LLVMBuildICmp(w->b, LLVMIntSLT, carrier, LLVMConstNull(LLVMTypeOf(carrier)), "");
}

static unsigned int compared_bits(const struct widener *w, LLVMValueRef comparison)
{
	return LLVMSizeOfTypeInBits(w->layout,
				    ir_element_type(LLVMTypeOf(LLVMGetOperand(comparison, 0))));
}

/* Whether @mask comes from another block than @block, or from a phi, in whole or in part. */
static bool has_travelled(LLVMValueRef mask, LLVMBasicBlockRef block, int *budget)
{
	LLVMValueRef left, right;

	if (!LLVMIsAInstruction(mask))
		return false;
	if (LLVMIsAPHINode(mask) || LLVMGetInstructionParent(mask) != block)
		return true;
	return --*budget > 0 && logic_of(mask, &left, &right) &&
	       (has_travelled(left, block, budget) || has_travelled(right, block, budget));
}

static void unpack_operands(struct widener *w, LLVMValueRef user)
{
	for (int i = 0; i < LLVMGetNumOperands(user); i++) {
		LLVMValueRef mask = LLVMGetOperand(user, i), carrier;
		int budget = MAX_DEPTH;

		if (!is_mask(mask) || !has_travelled(mask, LLVMGetInstructionParent(user), &budget))
			continue;
		carrier = carrier_of(w, mask, 0);
		LLVMPositionBuilderBefore(w->b, user);
		LLVMSetOperand(user, i, signs_of(w, carrier));
	}
}

/* If @test asks whether no lane or every lane of a mask is set, fold its registers into one first. */
static void shorten_test(struct widener *w, LLVMValueRef test)
{
	LLVMValueRef bits = LLVMGetOperand(test, 0), wanted = LLVMGetOperand(test, 1), mask;
	LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
	bool all;

	if ((predicate != LLVMIntEQ && predicate != LLVMIntNE) || ir_opcode(bits) != LLVMBitCast ||
	    !is_mask(LLVMGetOperand(bits, 0)) || !LLVMIsAConstantInt(wanted))
		return;
	all = !LLVMIsNull(wanted);
	mask = LLVMGetOperand(bits, 0);
	if ((all && wanted != LLVMConstAllOnes(LLVMTypeOf(wanted))) ||
	    ir_length(mask) & (ir_length(mask) - 1) ||
	    (LLVMIsACmpInst(mask) && !LLVMGetNextUse(LLVMGetFirstUse(mask)) &&
	     LLVMGetInstructionParent(mask) == LLVMGetInstructionParent(test)))
		return;
	mask = carrier_of(w, mask, 0);
	LLVMPositionBuilderBefore(w->b, test);
	for (unsigned int half = ir_length(mask) / 2; half * w->bits >= w->register_bits; half /= 2)
		mask = LLVMBuildBinOp(w->b, all ? LLVMAnd : LLVMOr, slice(w->b, mask, 0, half),
				      slice(w->b, mask, half, half), "");
	bits = LLVMBuildBitCast(w->b, signs_of(w, mask), ir_int(ir_length(mask)), "");
	ir_replace(test,
		   LLVMBuildICmp(w->b, predicate, bits, ir_constant(LLVMTypeOf(bits), -all), ""));
}

/* The width that most of the comparisons give. */
static unsigned int usual_bits(const struct widener *w, const GPtrArray *instructions)
{
	int lead = 0;

	for (unsigned int i = 0; i < instructions->len; i++)
		if (LLVMIsACmpInst(instructions->pdata[i]) && is_mask(instructions->pdata[i]))
			lead += compared_bits(w, instructions->pdata[i]) == 64 ? 1 : -1;
	return lead > 0 ? 64 : 32;
}

void vectorise_widen_masks(LLVMValueRef function, enum mica_isa isa)
{
	g_autoptr(GHashTable) carriers = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	g_autoptr(GPtrArray) phis = g_ptr_array_new();
	g_autoptr(GPtrArray) users = g_ptr_array_new();
	SCOPED_BUILDER(b);
	struct widener w = { b, ir_layout(function), 0, vectorise_register_bits(isa), carriers };

	if (isa >= MICA_ISA_AVX512)
		return;
	w.bits = usual_bits(&w, instructions);
	LLVMPositionBuilderAtEnd(b, LLVMGetEntryBasicBlock(function));
	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef instruction = instructions->pdata[i], left, right;

		if (LLVMIsAPHINode(instruction)) {
			if (is_mask(instruction))
				g_ptr_array_add(phis, instruction);
		} else if (LLVMIsAICmpInst(instruction) && !is_mask(instruction)) {
			shorten_test(&w, instruction);
		} else if (!logic_of(instruction, &left, &right)) {
			g_ptr_array_add(users, instruction);
		}
	}
	for (unsigned int i = 0; i < users->len; i++)
		unpack_operands(&w, users->pdata[i]);
	for (unsigned int i = 0; i < phis->len; i++) {
		LLVMValueRef phi = phis->pdata[i], carrier = carrier_of(&w, phi, 0);

		for (unsigned int in = 0; in < LLVMCountIncoming(phi); in++)
			ir_add_incoming(carrier, carrier_of(&w, LLVMGetIncomingValue(phi, in), 0),
					LLVMGetIncomingBlock(phi, in));
	}
	for (unsigned int i = 0; i < phis->len; i++) {
		ir_position_after_phis(b, LLVMGetInstructionParent(phis->pdata[i]));
		ir_replace(phis->pdata[i], signs_of(&w, carrier_of(&w, phis->pdata[i], 0)));
	}
	ir_erase_unused(function);
}
