// SPDX-License-Identifier: MIT
/*
 * x86_half: rewrite operations on halves as ones that x86 has.
 *
 * x86 converts vectors of halves to floats and back, and does nothing else with them. LLVM uses
 * that for the four basic operations, and takes all others apart into scalars or library calls. So
 * those that compute are done on floats, and those that only move bits are done on integers.
 *
 * Needs to run after the last InstCombine, which would narrow them again.
 * Leaves out the four basic operations.
 */
#include <string.h>

#include "compiler/ir/pass.h"

#define HALF_SIGN 0x8000

/* A float holds the result exactly, or closely enough that rounding it again does no harm. */
static const char *const through_float[] = {
	"llvm.ceil",	  "llvm.floor", "llvm.maxnum", "llvm.minnum",
	"llvm.nearbyint", "llvm.rint",	"llvm.round",  "llvm.sqrt",
	"llvm.roundeven", "llvm.trunc", NULL,
};

static bool holds_halves(LLVMValueRef value)
{
	return ir_is(ir_element_type(LLVMTypeOf(value)), LLVMHalfTypeKind);
}

static LLVMTypeRef shaped_like(LLVMValueRef value, LLVMTypeRef element)
{
	return ir_is_vector(value) ? LLVMVectorType(element, ir_length(value)) : element;
}

static LLVMTypeRef floats_like(LLVMValueRef value)
{
	return shaped_like(value, LLVMFloatTypeInContext(ir_context));
}

static LLVMValueRef float_operand(LLVMBuilderRef b, LLVMValueRef user, int index)
{
	LLVMValueRef halves = LLVMGetOperand(user, index);

	return IR(b, FPExt, halves, floats_like(halves));
}

static LLVMValueRef bits_operand(LLVMBuilderRef b, LLVMValueRef user, int index)
{
	LLVMValueRef halves = LLVMGetOperand(user, index);

	return IR(b, BitCast, halves, shaped_like(halves, ir_int(16)));
}

static LLVMValueRef masked_operand(LLVMBuilderRef b, LLVMValueRef user, int index, uint16_t mask)
{
	LLVMValueRef bits = bits_operand(b, user, index);

	return IR(b, And, bits, ir_constant(LLVMTypeOf(bits), (int16_t)mask));
}

static LLVMValueRef lower_call(LLVMBuilderRef b, LLVMValueRef call)
{
	const char *name = ir_intrinsic_name(call);
	LLVMValueRef arguments[3];

	if (!strcmp(name, "llvm.fabs"))
		return masked_operand(b, call, 0, HALF_SIGN - 1);
	if (!strcmp(name, "llvm.copysign"))
		return IR(b, Or, masked_operand(b, call, 0, HALF_SIGN - 1),
			  masked_operand(b, call, 1, HALF_SIGN));
	if (!g_strv_contains(through_float, name))
		return NULL;
	for (unsigned int i = 0; i < LLVMGetNumArgOperands(call); i++)
		arguments[i] = float_operand(b, call, (int)i);
	return ir_call_intrinsic(b, name, arguments, LLVMGetNumArgOperands(call));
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
		return IR(b, Xor, bits, ir_constant(LLVMTypeOf(bits), INT16_MIN));
	case LLVMSelect:
		return IR(b, Select, LLVMGetOperand(instruction, 0),
			  bits_operand(b, instruction, 1), bits_operand(b, instruction, 2));
	case LLVMSIToFP:
	case LLVMUIToFP:
		/* An integer that a float has to round overflows a half anyway. */
		return IR(b, Cast, ir_opcode(instruction), LLVMGetOperand(instruction, 0),
			  floats_like(instruction));
	default:
		return NULL;
	}
}

static LLVMValueRef lower_consumer(LLVMBuilderRef b, LLVMValueRef user)
{
	LLVMOpcode opcode = ir_opcode(user);

	if ((opcode != LLVMFCmp && opcode != LLVMFPToSI && opcode != LLVMFPToUI) ||
	    !holds_halves(LLVMGetOperand(user, 0)))
		return NULL;
	if (opcode == LLVMFCmp)
		return IR(b, FCmp, LLVMGetFCmpPredicate(user), float_operand(b, user, 0),
			  float_operand(b, user, 1));
	return IR(b, Cast, opcode, float_operand(b, user, 0), LLVMTypeOf(user));
}

static void lower(LLVMBuilderRef b, LLVMValueRef instruction)
{
	bool produces = holds_halves(instruction);
	LLVMValueRef result =
		produces ? lower_producer(b, instruction) : lower_consumer(b, instruction);

	if (!result)
		return;
	if (produces && LLVMTypeOf(result) == floats_like(result))
		result = IR(b, FPTrunc, result, LLVMTypeOf(instruction));
	ir_replace(instruction, IR(b, BitCast, result, LLVMTypeOf(instruction)));
}

PASS(x86_half, FORM_GROUPS, .on_instruction = lower);
