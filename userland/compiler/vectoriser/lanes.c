// SPDX-License-Identifier: MIT
/* The fallback for any instruction, one lane after another, and branches to a fallback. */
#include "compiler/vectoriser/internal.h"

static LLVMValueRef count_zeros(const struct vectoriser *v, const char *intrinsic,
				LLVMValueRef bits)
{
	LLVMValueRef args[] = { IR(v->b, ZExtOrBitCast, bits, ir_int(64)), ir_bool(true) };

	return IR(v->b, Trunc, ir_call_intrinsic(v->b, intrinsic, args, 2), ir_int(32));
}

LLVMValueRef lowest_lane(const struct vectoriser *v, LLVMValueRef bits)
{
	return count_zeros(v, "llvm.cttz", bits);
}

LLVMValueRef first_lane(const struct vectoriser *v)
{
	if (!v->mask || v->mask == v->entry_mask)
		return ir_i32(0);
	return lowest_lane(v, mask_bits(v, v->mask));
}

LLVMValueRef last_lane(const struct vectoriser *v)
{
	if (!v->mask)
		return ir_i32(v->lanes - 1);
	return IR(v->b, Sub, ir_i32(63), count_zeros(v, "llvm.ctlz", mask_bits(v, v->mask)));
}

static void emit_for_lane(struct vectoriser *v, LLVMValueRef instruction, LLVMValueRef lane,
			  LLVMValueRef result)
{
	LLVMValueRef operands[LLVMGetNumOperands(instruction) + 1];
	LLVMValueRef copy;

	for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
		operands[i] = lane_form(v, LLVMGetOperand(instruction, i), lane);
	copy = copy_with(v, instruction, operands);
	if (result)
		LLVMBuildStore(v->b, insert_lane(v, ir_read(v->b, result), copy, lane), result);
}

static void loop_over_lanes(struct vectoriser *v, LLVMValueRef instruction, LLVMValueRef result)
{
	LLVMBasicBlockRef body = ir_new_block(v->b, "lane");
	LLVMBasicBlockRef done = ir_new_block(v->b, "lanes.done");
	LLVMValueRef left = ir_variable(v->b, ir_int(v->lanes));
	LLVMValueRef bits;

	LLVMBuildStore(v->b, mask_bits(v, v->mask), left);
	ir_enter(v->b, body);
	bits = ir_read(v->b, left);
	emit_for_lane(v, instruction, lowest_lane(v, bits), result);
	bits = IR(v->b, And, bits, IR(v->b, Add, bits, mask_bits(v, NULL)));
	LLVMBuildStore(v->b, bits, left);
	LLVMBuildCondBr(v->b, IR(v->b, IsNotNull, bits), body, done);
	LLVMPositionBuilderAtEnd(v->b, done);
}

static LLVMValueRef emit_for_lanes(struct vectoriser *v, LLVMValueRef instruction, bool looped)
{
	LLVMValueRef result = NULL;

	if (LLVMGetFirstUse(instruction)) {
		LLVMTypeRef type = wide_type(v, LLVMTypeOf(instruction));

		result = ir_variable(v->b, type);
		LLVMBuildStore(v->b, LLVMConstNull(type), result);
	}
	if (looped)
		loop_over_lanes(v, instruction, result);
	else
		for (unsigned int lane = 0; lane < v->lanes; lane++)
			emit_for_lane(v, instruction, ir_i32(lane), result);
	return result ? ir_read(v->b, result) : NULL;
}

LLVMValueRef replicate(struct vectoriser *v, LLVMValueRef instruction)
{
	return emit_for_lanes(v, instruction, v->mask != NULL);
}

LLVMValueRef replicate_in_a_loop(struct vectoriser *v, LLVMValueRef instruction)
{
	return emit_for_lanes(v, instruction, true);
}

void choice_begin(const struct vectoriser *v, struct choice *choice, LLVMValueRef condition)
{
	LLVMBasicBlockRef fast = ir_new_block(v->b, "fast");

	choice->slow = ir_new_block(v->b, "slow");
	choice->done = ir_new_block(v->b, "chosen");
	LLVMBuildCondBr(v->b, condition, fast, choice->slow);
	LLVMPositionBuilderAtEnd(v->b, fast);
}

void choice_else(const struct vectoriser *v, struct choice *choice, LLVMValueRef value)
{
	choice->result = value ? ir_variable(v->b, LLVMTypeOf(value)) : NULL;
	if (value)
		LLVMBuildStore(v->b, value, choice->result);
	LLVMBuildBr(v->b, choice->done);
	LLVMPositionBuilderAtEnd(v->b, choice->slow);
}

LLVMValueRef choice_end(const struct vectoriser *v, struct choice *choice, LLVMValueRef value)
{
	/* Either side may drop the value of a load that nothing uses. */
	bool has_result = value && choice->result;

	if (has_result)
		LLVMBuildStore(v->b, value, choice->result);
	ir_enter(v->b, choice->done);
	return has_result ? ir_read(v->b, choice->result) : NULL;
}
