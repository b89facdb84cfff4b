/* SPDX-License-Identifier: MIT */
/* The body of one builtin while it is generated. */
#ifndef MICA_BUILTINS_BODY_H
#define MICA_BUILTINS_BODY_H

#include "compiler/builtins/signature.h"
#include "compiler/ir/item.h"

struct body {
	LLVMModuleRef module;
	LLVMBuilderRef builder;
	LLVMValueRef function;
	LLVMTypeRef result;
	LLVMValueRef arguments[MAX_BUILTIN_PARAMETERS];
	struct signature signature;
	/* Of the first parameter, or of what it points to. */
	bool is_signed, is_real;

	const struct generator *generator;
	const char *suffix; /* what the '*' in the generator's name matched */
	const struct target *target;
};

unsigned int element_bits(LLVMTypeRef type);
/* @element itself for a @width of 1. */
LLVMTypeRef vector_of(LLVMTypeRef element, unsigned int width);
/* Elements of @bits bits, as many as @shape has. */
LLVMTypeRef reals_like(LLVMTypeRef shape, unsigned int bits);
LLVMTypeRef parameter_type(const struct parameter *parameter);

/* The least and greatest integers of @bits bits, sign-extended. */
uint64_t integer_minimum(unsigned int bits, bool is_signed);
uint64_t integer_maximum(unsigned int bits, bool is_signed);

/* These treat a scalar as a vector of one. */
LLVMValueRef get_element(struct body *body, LLVMValueRef vector, unsigned int index);
LLVMValueRef set_element(struct body *body, LLVMValueRef vector, unsigned int index,
			 LLVMValueRef element);
/* The argument at @index, or the i32 @otherwise if this overload has none. */
LLVMValueRef argument_or(const struct body *body, unsigned int index, int otherwise);
/* Turn each scalar argument into a vector as wide as the result. */
void broadcast_arguments(struct body *body);
LLVMValueRef as_integers(struct body *body, LLVMValueRef value);

/* Call a function or an intrinsic by its name, declaring it if need be. */
#define CALL(body, name, result, ...) \
	ir_call_named((body)->builder, name, result, VALUES(__VA_ARGS__))
#define INTRINSIC(body, name, ...) ir_call_intrinsic((body)->builder, name, VALUES(__VA_ARGS__))
/* One unnamed instruction: BUILD(body, FAdd, x, y). */
#define BUILD(body, instruction, ...) IR((body)->builder, instruction, __VA_ARGS__)

/* Call llvm.s@operation or llvm.u@operation, as the first parameter is signed or not. */
LLVMValueRef call_by_sign(struct body *body, const char *operation, LLVMValueRef x, LLVMValueRef y);
/* The generator's callee, an intrinsic, on the broadcast arguments. */
LLVMValueRef emit_intrinsic(struct body *body);
/* A barrier that orders all memory within the group, and the same for a sub-group. */
LLVMValueRef emit_barrier(struct body *body);
LLVMValueRef emit_sub_group_barrier(struct body *body);

#endif
