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

unsigned int width_of(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef element_of(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

unsigned int element_bits(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(element_of(type))) {
	case LLVMIntegerTypeKind:
		return LLVMGetIntTypeWidth(element_of(type));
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

LLVMTypeRef integers_like(LLVMTypeRef shape, unsigned int bits)
{
	return vector_of(LLVMIntTypeInContext(LLVMGetTypeContext(shape), bits), width_of(shape));
}

LLVMTypeRef reals_like(LLVMTypeRef shape, unsigned int bits)
{
	LLVMContextRef context = LLVMGetTypeContext(shape);
	LLVMTypeRef element = bits == 16 ? LLVMHalfTypeInContext(context) :
			      bits == 32 ? LLVMFloatTypeInContext(context) :
					   LLVMDoubleTypeInContext(context);

	return vector_of(element, width_of(shape));
}

LLVMTypeRef parameter_type(const struct body *body, const struct parameter *parameter)
{
	LLVMTypeRef type =
		vector_of(LLVMIntTypeInContext(body->context, parameter->bits), parameter->width);

	return parameter->kind == PARAMETER_REAL ? reals_like(type, parameter->bits) : type;
}

static LLVMValueRef repeat(LLVMValueRef element, unsigned int width)
{
	LLVMValueRef elements[MAX_WIDTH];

	for (unsigned int i = 0; i < width; i++)
		elements[i] = element;
	return width > 1 ? LLVMConstVector(elements, width) : element;
}

LLVMValueRef integer_constant(LLVMTypeRef type, uint64_t value)
{
	unsigned int bits = element_bits(type);

	if (bits < 64)
		value &= integer_maximum(bits, false);
	return repeat(LLVMConstInt(element_of(type), value, true), width_of(type));
}

LLVMValueRef real_constant(LLVMTypeRef type, double value)
{
	return repeat(LLVMConstReal(element_of(type), value), width_of(type));
}

LLVMValueRef int32_constant(const struct body *body, uint32_t value)
{
	return LLVMConstInt(LLVMInt32TypeInContext(body->context), value, false);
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
	if (width_of(LLVMTypeOf(vector)) == 1)
		return vector;
	return BUILD(body, ExtractElement, vector, int32_constant(body, index));
}

LLVMValueRef set_element(struct body *body, LLVMValueRef vector, unsigned int index,
			 LLVMValueRef element)
{
	if (width_of(LLVMTypeOf(vector)) == 1)
		return element;
	return BUILD(body, InsertElement, vector, element, int32_constant(body, index));
}

void broadcast_arguments(struct body *body)
{
	for (unsigned int i = 0; i < body->signature.count; i++) {
		LLVMTypeRef type = LLVMTypeOf(body->arguments[i]);
		LLVMValueRef vector;

		if (width_of(type) > 1 || width_of(body->result) == 1)
			continue;
		type = vector_of(type, width_of(body->result));
		vector = set_element(body, LLVMGetPoison(type), 0, body->arguments[i]);
		body->arguments[i] = BUILD(body, ShuffleVector, vector, LLVMGetPoison(type),
					   LLVMConstNull(integers_like(type, 32)));
	}
}

LLVMValueRef as_integers(struct body *body, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return BUILD(body, BitCast, value, integers_like(type, element_bits(type)));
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

LLVMValueRef call_intrinsic(struct body *body, const char *name, LLVMValueRef *arguments,
			    unsigned int count)
{
	LLVMTypeRef type = LLVMTypeOf(arguments[0]);
	LLVMValueRef function = LLVMGetIntrinsicDeclaration(
		body->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);

	return BUILD(body, Call2, LLVMGlobalGetValueType(function), function, arguments, count);
}

LLVMValueRef emit_intrinsic(struct body *body)
{
	broadcast_arguments(body);
	return call_intrinsic(body, body->generator->callee, body->arguments,
			      body->signature.count);
}

LLVMValueRef emit_call(struct body *body)
{
	return call_function(body, body->generator->callee, body->result, body->arguments,
			     body->signature.count);
}

LLVMValueRef emit_barrier(struct body *body)
{
	return call_function(body, "__mica_barrier", LLVMVoidTypeInContext(body->context), NULL, 0);
}

LLVMBasicBlockRef begin_if(struct body *body, LLVMValueRef condition)
{
	LLVMBasicBlockRef then = LLVMAppendBasicBlockInContext(body->context, body->function, "");
	LLVMBasicBlockRef after = LLVMAppendBasicBlockInContext(body->context, body->function, "");

	LLVMBuildCondBr(body->builder, condition, then, after);
	LLVMPositionBuilderAtEnd(body->builder, then);
	return after;
}

void end_if(struct body *body, LLVMBasicBlockRef after)
{
	LLVMBuildBr(body->builder, after);
	LLVMPositionBuilderAtEnd(body->builder, after);
}
