// SPDX-License-Identifier: MIT
/* Questions about masks, and the fallback for any instruction: one lane after another. */
#include "compiler/vectoriser/internal.h"

LLVMValueRef mask_or_all(const struct vectoriser *v, LLVMValueRef mask)
{
	return mask ? mask : LLVMConstAllOnes(wide_type(v, ir_int(1)));
}

LLVMValueRef mask_where(const struct vectoriser *v, LLVMValueRef condition)
{
	if (!v->mask)
		return condition;
	return LLVMBuildSelect(v->b, v->mask, condition, LLVMConstNull(LLVMTypeOf(condition)), "");
}

LLVMValueRef mask_bits(const struct vectoriser *v, LLVMValueRef mask)
{
	return LLVMBuildBitCast(v->b, mask_or_all(v, mask), ir_int(v->lanes), "");
}

LLVMValueRef mask_any(const struct vectoriser *v, LLVMValueRef mask)
{
	return LLVMBuildIsNotNull(v->b, mask_bits(v, mask), "");
}

LLVMValueRef mask_all(const struct vectoriser *v, LLVMValueRef mask)
{
	return LLVMBuildICmp(v->b, LLVMIntEQ, mask_bits(v, mask), mask_bits(v, NULL), "");
}

static LLVMValueRef count_zeros(const struct vectoriser *v, const char *intrinsic,
				LLVMValueRef bits)
{
	LLVMValueRef args[] = { LLVMBuildZExtOrBitCast(v->b, bits, ir_int(64), ""),
				ir_constant(ir_int(1), true) };

	return LLVMBuildTrunc(v->b, ir_call_intrinsic(v->b, intrinsic, args, 2), ir_int(32), "");
}

LLVMValueRef first_lane(const struct vectoriser *v)
{
	if (!v->mask || v->mask == v->entry_mask)
		return ir_i32(0);
	return count_zeros(v, "llvm.cttz", mask_bits(v, v->mask));
}

LLVMValueRef last_lane(const struct vectoriser *v)
{
	if (!v->mask)
		return ir_i32(v->lanes - 1);
	return LLVMBuildSub(v->b, ir_i32(63), count_zeros(v, "llvm.ctlz", mask_bits(v, v->mask)),
			    "");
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
	LLVMBuildBr(v->b, body);
	LLVMPositionBuilderAtEnd(v->b, body);
	bits = ir_read(v->b, left);
	emit_for_lane(v, instruction, count_zeros(v, "llvm.cttz", bits), result);
	bits = LLVMBuildAnd(v->b, bits, LLVMBuildAdd(v->b, bits, mask_bits(v, NULL), ""), "");
	LLVMBuildStore(v->b, bits, left);
	LLVMBuildCondBr(v->b, LLVMBuildIsNotNull(v->b, bits, ""), body, done);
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
	choice->fast_value = value;
	choice->fast_end = LLVMGetInsertBlock(v->b);
	LLVMBuildBr(v->b, choice->done);
	LLVMPositionBuilderAtEnd(v->b, choice->slow);
}

LLVMValueRef choice_end(const struct vectoriser *v, struct choice *choice, LLVMValueRef value)
{
	LLVMBasicBlockRef slow_end = LLVMGetInsertBlock(v->b);
	LLVMValueRef result;

	LLVMBuildBr(v->b, choice->done);
	LLVMPositionBuilderAtEnd(v->b, choice->done);
	if (!value || !choice->fast_value)
		return NULL;
	/* Through a variable, for SROA to split where the value is an aggregate. */
	result = ir_variable(v->b, LLVMTypeOf(value));
	LLVMPositionBuilderBefore(v->b, LLVMGetBasicBlockTerminator(choice->fast_end));
	LLVMBuildStore(v->b, choice->fast_value, result);
	LLVMPositionBuilderBefore(v->b, LLVMGetBasicBlockTerminator(slow_end));
	LLVMBuildStore(v->b, value, result);
	LLVMPositionBuilderAtEnd(v->b, choice->done);
	return ir_read(v->b, result);
}
