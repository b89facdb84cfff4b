// SPDX-License-Identifier: MIT
/* Bodies for the SPIR-V instructions that pass through the translator as calls. */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "compiler/frontend/spirv/rewrite.h"
#include "compiler/ir/ir.h"

/* From SPV_INTEL_bfloat16_conversion, which older headers lack. */
#define OP_CONVERT_F_TO_BF16 ((SpvOp)6116)
#define OP_CONVERT_BF16_TO_F ((SpvOp)6117)

struct deferred;

struct body {
	LLVMBuilderRef b;
	const struct deferred *instruction;
	LLVMTypeRef result;
	LLVMValueRef operands[3];
};

struct deferred {
	SpvOp opcode;
	unsigned int operand_count;
	LLVMValueRef (*build)(const struct body *body);
	bool is_signed[2]; /* of the first two operands */
};

static LLVMValueRef build_pair(const struct body *body, LLVMValueRef first, LLVMValueRef second)
{
	LLVMValueRef pair = IR(body->b, InsertValue, LLVMGetPoison(body->result), first, 0);

	second = IR(body->b, IntCast2, second, LLVMTypeOf(first), false);
	return IR(body->b, InsertValue, pair, second, 1);
}

static LLVMValueRef build_add_carry(const struct body *body)
{
	LLVMValueRef sum = IR(body->b, Add, body->operands[0], body->operands[1]);

	return build_pair(body, sum, IR(body->b, ICmp, LLVMIntULT, sum, body->operands[0]));
}

static LLVMValueRef build_sub_borrow(const struct body *body)
{
	LLVMValueRef x = body->operands[0], y = body->operands[1];

	return build_pair(body, IR(body->b, Sub, x, y), IR(body->b, ICmp, LLVMIntULT, x, y));
}

/* The product of two operands, each extended to @bits as the instruction says. */
static LLVMValueRef build_product(const struct body *body, const LLVMValueRef factors[2],
				  unsigned int bits)
{
	LLVMValueRef wide[2];

	for (int i = 0; i < 2; i++)
		wide[i] = IR(body->b, IntCast2, factors[i],
			     ir_integers_like(LLVMTypeOf(factors[i]), bits),
			     body->instruction->is_signed[i]);
	return IR(body->b, Mul, wide[0], wide[1]);
}

static LLVMValueRef build_mul_extended(const struct body *body)
{
	LLVMTypeRef type = LLVMTypeOf(body->operands[0]);
	unsigned int bits = LLVMGetIntTypeWidth(ir_element_type(type));
	LLVMValueRef product = build_product(body, body->operands, 2 * bits);

	return build_pair(body, IR(body->b, Trunc, product, type),
			  IR(body->b, LShr, product, ir_constant(LLVMTypeOf(product), bits)));
}

static LLVMValueRef build_dot(const struct body *body)
{
	LLVMValueRef factors[2], products, sum = ir_constant(body->result, 0);

	/* The only packed format is four bytes. */
	for (int i = 0; i < 2; i++) {
		factors[i] = body->operands[i];
		if (!ir_is_vector(factors[i]))
			factors[i] = IR(body->b, BitCast, factors[i], LLVMVectorType(ir_int(8), 4));
	}
	products = build_product(body, factors, LLVMGetIntTypeWidth(body->result));
	for (unsigned int i = 0; i < ir_length(products); i++)
		sum = IR(body->b, Add, sum, IR(body->b, ExtractElement, products, ir_i32(i)));
	if (body->instruction->operand_count == 2)
		return sum;
	return ir_call_intrinsic(
		body->b, body->instruction->is_signed[0] ? "llvm.sadd.sat" : "llvm.uadd.sat",
		VALUES(sum, body->operands[2]));
}

static LLVMValueRef build_pointer_comparison(const struct body *body)
{
	return IR(body->b, ICmp, body->instruction->opcode == SpvOpPtrEqual ? LLVMIntEQ : LLVMIntNE,
		  body->operands[0], body->operands[1]);
}

/* The third operand points one element past the second. */
static LLVMValueRef build_pointer_difference(const struct body *body)
{
	LLVMValueRef base = body->operands[1];
	LLVMValueRef bytes = IR(body->b, PtrDiff2, ir_int(8), body->operands[0], base);
	LLVMValueRef stride = IR(body->b, PtrDiff2, ir_int(8), body->operands[2], base);

	return IR(body->b, IntCast2, IR(body->b, SDiv, bytes, stride), body->result, true);
}

static LLVMValueRef copy_members(LLVMBuilderRef b, LLVMValueRef from, LLVMTypeRef type)
{
	bool is_struct = ir_is(type, LLVMStructTypeKind);
	LLVMValueRef to = LLVMGetPoison(type);
	unsigned int count;

	if (LLVMTypeOf(from) == type)
		return from;
	count = is_struct ? LLVMCountStructElementTypes(type) : LLVMGetArrayLength2(type);
	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef member = copy_members(b, IR(b, ExtractValue, from, i),
						   is_struct ? LLVMStructGetTypeAtIndex(type, i) :
							       LLVMGetElementType(type));

		to = IR(b, InsertValue, to, member, i);
	}
	return to;
}

static LLVMValueRef build_logical_copy(const struct body *body)
{
	return copy_members(body->b, body->operands[0], body->result);
}

/* Round to nearest even by adding just under half a unit, and one more to an odd value. */
static LLVMValueRef build_to_bfloat16(const struct body *body)
{
	LLVMBuilderRef b = body->b;
	LLVMValueRef x = body->operands[0];
	LLVMTypeRef words = ir_integers_like(body->result, 32);
	LLVMValueRef bits = IR(b, BitCast, x, words);
	LLVMValueRef odd =
		IR(b, And, IR(b, LShr, bits, ir_constant(words, 16)), ir_constant(words, 1));
	LLVMValueRef rounded = IR(b, Add, bits, IR(b, Add, odd, ir_constant(words, 0x7fff)));
	LLVMValueRef quiet = IR(b, Or, bits, ir_constant(words, 0x400000));

	bits = IR(b, Select, IR(b, FCmp, LLVMRealUNO, x, x), quiet, rounded);
	return IR(b, Trunc, IR(b, LShr, bits, ir_constant(words, 16)), body->result);
}

static LLVMValueRef build_from_bfloat16(const struct body *body)
{
	LLVMTypeRef words = ir_integers_like(body->result, 32);
	LLVMValueRef bits = IR(body->b, ZExt, body->operands[0], words);

	return IR(body->b, BitCast, IR(body->b, Shl, bits, ir_constant(words, 16)), body->result);
}

static LLVMValueRef build_barrier(const struct body *body)
{
	spirv_build_device_barrier(body->b);
	return NULL;
}

/* The device's clock serves every scope. Two words have the low one first. */
static LLVMValueRef build_clock(const struct body *body)
{
	return IR(body->b, BitCast,
		  spirv_call_builtin(body->b, "clock_read_device", ir_int(64), NULL), body->result);
}

static const struct deferred instructions[] = {
	{ SpvOpReadClockKHR, 1, build_clock, { false, false } },
	{ SpvOpControlBarrier, 0, build_barrier, { false, false } },
	{ SpvOpIAddCarry, 2, build_add_carry, { false, false } },
	{ SpvOpISubBorrow, 2, build_sub_borrow, { false, false } },
	{ SpvOpUMulExtended, 2, build_mul_extended, { false, false } },
	{ SpvOpSMulExtended, 2, build_mul_extended, { true, true } },
	{ SpvOpUDot, 2, build_dot, { false, false } },
	{ SpvOpSDot, 2, build_dot, { true, true } },
	{ SpvOpSUDot, 2, build_dot, { true, false } },
	{ SpvOpUDotAccSat, 3, build_dot, { false, false } },
	{ SpvOpSDotAccSat, 3, build_dot, { true, true } },
	{ SpvOpSUDotAccSat, 3, build_dot, { true, false } },
	{ SpvOpPtrEqual, 2, build_pointer_comparison, { false, false } },
	{ SpvOpPtrNotEqual, 2, build_pointer_comparison, { false, false } },
	{ SpvOpPtrDiff, 3, build_pointer_difference, { false, false } },
	{ SpvOpCopyLogical, 1, build_logical_copy, { false, false } },
	{ OP_CONVERT_F_TO_BF16, 1, build_to_bfloat16, { false, false } },
	{ OP_CONVERT_BF16_TO_F, 1, build_from_bfloat16, { false, false } },
};

static const struct deferred *find_instruction(unsigned long opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(instructions); i++)
		if (instructions[i].opcode == opcode)
			return &instructions[i];
	return NULL;
}

unsigned int spirv_deferred_operands(SpvOp opcode)
{
	const struct deferred *instruction = find_instruction(opcode);

	return instruction ? instruction->operand_count : 0;
}

void spirv_define_deferred(LLVMModuleRef module)
{
	SCOPED_BUILDER(b);

	for_each_function(function, module) {
		struct body body = { .b = b };
		LLVMValueRef result;

		if (!g_str_has_prefix(ir_name(function), SPIRV_DEFERRED_PREFIX))
			continue;
		body.instruction = find_instruction(
			strtoul(ir_name(function) + strlen(SPIRV_DEFERRED_PREFIX), NULL, 10));
		if (!body.instruction || !LLVMIsDeclaration(function) ||
		    LLVMCountParams(function) != body.instruction->operand_count)
			continue;
		body.result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
		LLVMGetParams(function, body.operands);
		ir_begin_body(b, function);
		result = body.instruction->build(&body);
		if (result)
			LLVMBuildRet(b, result);
		else
			LLVMBuildRetVoid(b);
		LLVMSetLinkage(function, LLVMInternalLinkage);
	}
}
