// SPDX-License-Identifier: MIT
/* Short forms of the LLVM calls that generators make, alike for scalars and vectors. */
#include "compiler/builtins/body.h"

#include <string.h>

#define MAX_CALL_ARGUMENTS 12

bool skip_prefix(const char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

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

LLVMValueRef real_constant(LLVMTypeRef type, double value)
{
	LLVMValueRef element = LLVMConstReal(ir_element_type(type), value), elements[MAX_WIDTH];
	unsigned int width = ir_element_count(type);

	for (unsigned int i = 0; i < width; i++)
		elements[i] = element;
	return width > 1 ? LLVMConstVector(elements, width) : element;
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
	if (ir_element_count(LLVMTypeOf(vector)) == 1)
		return vector;
	return BUILD(body, ExtractElement, vector, ir_i32(index));
}

LLVMValueRef set_element(struct body *body, LLVMValueRef vector, unsigned int index,
			 LLVMValueRef element)
{
	if (ir_element_count(LLVMTypeOf(vector)) == 1)
		return element;
	return BUILD(body, InsertElement, vector, element, ir_i32(index));
}

void broadcast_arguments(struct body *body)
{
	for (unsigned int i = 0; i < body->signature.count; i++) {
		LLVMTypeRef type = LLVMTypeOf(body->arguments[i]);
		LLVMValueRef vector;

		if (ir_element_count(type) > 1 || ir_element_count(body->result) == 1)
			continue;
		type = vector_of(type, ir_element_count(body->result));
		vector = set_element(body, LLVMGetPoison(type), 0, body->arguments[i]);
		body->arguments[i] = BUILD(body, ShuffleVector, vector, LLVMGetPoison(type),
					   LLVMConstNull(ir_integers_like(type, 32)));
	}
}

LLVMValueRef as_integers(struct body *body, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return BUILD(body, BitCast, value, ir_integers_like(type, element_bits(type)));
}

LLVMValueRef call_function(struct body *body, const char *name, LLVMTypeRef result,
			   LLVMValueRef *arguments, unsigned int count)
{
	LLVMValueRef function = LLVMGetNamedFunction(body->module, name), call;
	LLVMTypeRef types[MAX_CALL_ARGUMENTS], type;

	for (unsigned int i = 0; i < count; i++)
		types[i] = LLVMTypeOf(arguments[i]);
	type = LLVMFunctionType(result, types, count, false);
	if (!function) {
		function = LLVMAddFunction(body->module, name, type);
		LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	}
	call = BUILD(body, Call2, type, function, arguments, count);
	LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
	return call;
}

LLVMValueRef emit_intrinsic(struct body *body)
{
	broadcast_arguments(body);
	return ir_call_intrinsic(body->builder, body->generator->callee, body->arguments,
				 body->signature.count);
}

LLVMValueRef emit_call(struct body *body)
{
	return call_function(body, body->generator->callee, body->result, body->arguments,
			     body->signature.count);
}

LLVMValueRef emit_barrier(struct body *body)
{
	return call_function(body, "__mica_barrier", LLVMVoidTypeInContext(ir_context), NULL, 0);
}

LLVMBasicBlockRef begin_if(struct body *body, LLVMValueRef condition)
{
	LLVMBasicBlockRef then = ir_new_block(body->builder, "");
	LLVMBasicBlockRef after = ir_new_block(body->builder, "");

	LLVMBuildCondBr(body->builder, condition, then, after);
	LLVMPositionBuilderAtEnd(body->builder, then);
	return after;
}

void end_if(struct body *body, LLVMBasicBlockRef after)
{
	LLVMBuildBr(body->builder, after);
	LLVMPositionBuilderAtEnd(body->builder, after);
}
