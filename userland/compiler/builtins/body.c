// SPDX-License-Identifier: MIT
/* Short forms of the LLVM calls that generators make, alike for scalars and vectors. */
#include "compiler/builtins/internal.h"

unsigned int element_bits(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(ir_element_type(type))) {
	case LLVMIntegerTypeKind:
		return LLVMGetIntTypeWidth(ir_element_type(type));
	case LLVMHalfTypeKind:
		return 16;
	case LLVMFloatTypeKind:
		return 32;
	default:
		return 64;
	}
}

LLVMTypeRef vector_of(LLVMTypeRef element, unsigned int width)
{
	return width > 1 ? LLVMVectorType(element, width) : element;
}

LLVMTypeRef reals_like(LLVMTypeRef shape, unsigned int bits)
{
	LLVMTypeRef element = bits == 16 ? LLVMHalfTypeInContext(ir_context) :
			      bits == 32 ? LLVMFloatTypeInContext(ir_context) :
					   LLVMDoubleTypeInContext(ir_context);

	return vector_of(element, ir_element_count(shape));
}

LLVMTypeRef parameter_type(const struct parameter *parameter)
{
	LLVMTypeRef type = vector_of(ir_int(parameter->bits), parameter->width);

	return parameter->kind == PARAMETER_REAL ? reals_like(type, parameter->bits) : type;
}

uint64_t integer_minimum(unsigned int bits, bool is_signed)
{
	return is_signed ? ~integer_maximum(bits, true) : 0;
}

uint64_t integer_maximum(unsigned int bits, bool is_signed)
{
	return UINT64_MAX >> (64 - bits) >> is_signed;
}

LLVMValueRef get_element(struct body *body, LLVMValueRef vector, unsigned int index)
{
	return ir_length(vector) == 1 ? vector : BUILD(body, ExtractElement, vector, ir_i32(index));
}

LLVMValueRef set_element(struct body *body, LLVMValueRef vector, unsigned int index,
			 LLVMValueRef element)
{
	if (ir_length(vector) == 1)
		return element;
	return BUILD(body, InsertElement, vector, element, ir_i32(index));
}

LLVMValueRef argument_or(const struct body *body, unsigned int index, int otherwise)
{
	return index < body->signature.count ? body->arguments[index] : ir_i32(otherwise);
}

void broadcast_arguments(struct body *body)
{
	unsigned int width = ir_element_count(body->result);

	for (unsigned int i = 0; width > 1 && i < body->signature.count; i++)
		if (ir_length(body->arguments[i]) == 1)
			body->arguments[i] = ir_splat(body->builder, body->arguments[i], width);
}

LLVMValueRef as_integers(struct body *body, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return BUILD(body, BitCast, value, ir_integers_like(type, element_bits(type)));
}

LLVMValueRef call_by_sign(struct body *body, const char *operation, LLVMValueRef x, LLVMValueRef y)
{
	g_autofree char *name = g_strconcat(body->is_signed ? "llvm.s" : "llvm.u", operation, NULL);

	return INTRINSIC(body, name, x, y);
}

LLVMValueRef emit_intrinsic(struct body *body)
{
	broadcast_arguments(body);
	return ir_call_intrinsic(body->builder, body->generator->callee, body->arguments,
				 body->signature.count);
}

LLVMValueRef emit_barrier(struct body *body)
{
	return CALL(body, ITEM_BARRIER, ir_void(), ir_i32(FENCE_ALL), ir_i32(SCOPE_WORK_GROUP));
}

LLVMValueRef emit_sub_group_barrier(struct body *body)
{
	return CALL(body, ITEM_SUB_GROUP_BARRIER, ir_void(), ir_i32(FENCE_ALL),
		    ir_i32(SCOPE_WORK_GROUP));
}
