// SPDX-License-Identifier: MIT
/*
 * x86 converts vectors of halves to floats and back, and does nothing else with them. LLVM uses that
 * for the four basic operations, and takes all others apart into scalars or library calls. So those
 * that compute are done on floats, and those that only move bits are done on integers.
 */
#include "compiler/half_lowering.h"

#include <string.h>

#define HALF_SIGN 0x8000

/* A float holds the result exactly, or closely enough that rounding it again does no harm. */
static const char *const through_float[] = {
	"llvm.ceil",   "llvm.floor",	 "llvm.fmuladd", "llvm.maxnum",
	"llvm.minnum", "llvm.nearbyint", "llvm.rint",	 "llvm.round",
	"llvm.sqrt",   "llvm.roundeven", "llvm.trunc",
};

static bool holds_halves(LLVMValueRef value)
{
	return ir_is(ir_element_type(LLVMTypeOf(value)), LLVMHalfTypeKind);
}

static LLVMTypeRef shaped_like(LLVMValueRef value, LLVMTypeRef element)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return ir_is(type, LLVMVectorTypeKind) ? LLVMVectorType(element, ir_element_count(type)) :
						 element;
}

static LLVMTypeRef floats_like(LLVMValueRef value)
{
	return shaped_like(value, LLVMFloatTypeInContext(ir_context));
}

static LLVMValueRef float_operand(LLVMBuilderRef b, LLVMValueRef user, int index)
{
	LLVMValueRef halves = LLVMGetOperand(user, index);

	return LLVMBuildFPExt(b, halves, floats_like(halves), "");
}

static LLVMValueRef bits_operand(LLVMBuilderRef b, LLVMValueRef user, int index)
{
	LLVMValueRef halves = LLVMGetOperand(user, index);

	return LLVMBuildBitCast(b, halves, shaped_like(halves, ir_int(16)), "");
}

static LLVMValueRef masked_operand(LLVMBuilderRef b, LLVMValueRef user, int index, uint16_t mask)
{
	LLVMValueRef bits = bits_operand(b, user, index);

	return LLVMBuildAnd(b, bits, ir_constant(LLVMTypeOf(bits), (int16_t)mask), "");
}

static bool calls_intrinsic(LLVMValueRef call, const char *name)
{
	return g_str_has_prefix(ir_callee(call), name) && ir_callee(call)[strlen(name)] == '.';
}

static LLVMValueRef lower_call(LLVMBuilderRef b, LLVMValueRef call)
{
	LLVMValueRef arguments[3], result;

	if (calls_intrinsic(call, "llvm.fabs"))
		return masked_operand(b, call, 0, HALF_SIGN - 1);
	if (calls_intrinsic(call, "llvm.copysign"))
		return LLVMBuildOr(b, masked_operand(b, call, 0, HALF_SIGN - 1),
				   masked_operand(b, call, 1, HALF_SIGN), "");
	for (size_t i = 0; i < G_N_ELEMENTS(through_float); i++) {
		if (!calls_intrinsic(call, through_float[i]))
			continue;
		for (unsigned int j = 0; j < LLVMGetNumArgOperands(call); j++)
			arguments[j] = float_operand(b, call, (int)j);
		result = ir_call_intrinsic(b, through_float[i], arguments,
					   LLVMGetNumArgOperands(call));
		ir_copy_fast_math(result, call);
		return result;
	}
	return NULL;
}

/* The result of @instruction as floats or as bits, or NULL if LLVM does well by itself. */
static LLVMValueRef lower_producer(LLVMBuilderRef b, LLVMValueRef instruction)
{
	LLVMValueRef bits;

	switch (ir_opcode(instruction)) {
	case LLVMCall:
		return lower_call(b, instruction);
	case LLVMFNeg:
		bits = bits_operand(b, instruction, 0);
		return LLVMBuildXor(b, bits, ir_constant(LLVMTypeOf(bits), INT16_MIN), "");
	case LLVMSelect:
		return LLVMBuildSelect(b, LLVMGetOperand(instruction, 0),
				       bits_operand(b, instruction, 1),
				       bits_operand(b, instruction, 2), "");
	case LLVMSIToFP:
	case LLVMUIToFP:
		/* An integer that a float has to round overflows a half anyway. */
		return LLVMBuildCast(b, ir_opcode(instruction), LLVMGetOperand(instruction, 0),
				     floats_like(instruction), "");
	default:
		return NULL;
	}
}

static LLVMValueRef lower(LLVMBuilderRef b, LLVMValueRef instruction)
{
	LLVMOpcode opcode = ir_opcode(instruction);
	LLVMValueRef result;

	if (holds_halves(instruction)) {
		result = lower_producer(b, instruction);
		if (!result)
			return NULL;
		return LLVMBuildCast(
			b, LLVMTypeOf(result) == floats_like(result) ? LLVMFPTrunc : LLVMBitCast,
			result, LLVMTypeOf(instruction), "");
	}
	if ((opcode != LLVMFCmp && opcode != LLVMFPToSI && opcode != LLVMFPToUI) ||
	    !holds_halves(LLVMGetOperand(instruction, 0)))
		return NULL;
	if (opcode == LLVMFCmp)
		return LLVMBuildFCmp(b, LLVMGetFCmpPredicate(instruction),
				     float_operand(b, instruction, 0),
				     float_operand(b, instruction, 1), "");
	return LLVMBuildCast(b, opcode, float_operand(b, instruction, 0), LLVMTypeOf(instruction),
			     "");
}

void half_lower(LLVMValueRef function)
{
	SCOPED_BUILDER(b);

	for_each_block(block, function) {
		for_each_instruction(instruction, block) {
			LLVMValueRef result;

			LLVMPositionBuilderBefore(b, instruction);
			result = lower(b, instruction);
			if (result)
				ir_replace(instruction, result);
		}
	}
}
