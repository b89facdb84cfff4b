/* SPDX-License-Identifier: MIT */
/* The body of one builtin while it is generated, and the tables that say how to generate it. */
#ifndef MICA_BUILTINS_BODY_H
#define MICA_BUILTINS_BODY_H

#include "compiler/builtins/signature.h"
#include "compiler/ir.h"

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
	const struct library *library;
};

struct generator {
	const char *name; /* a final '*' matches any suffix */
	const char *parameters; /* for signature_matches() */
	/* Return the result (anything, if that is void), or NULL if this is no builtin after all. */
	LLVMValueRef (*emit)(struct body *body);
	/* For @emit, where it serves several builtins. */
	int variant;
	const char *callee;
};

/* Each ends with an entry without a name. */
extern const struct generator atomic_generators[];
extern const struct generator collective_generators[];
extern const struct generator conversion_generators[];
extern const struct generator image_generators[];
extern const struct generator integer_generators[];
extern const struct generator memory_generators[];
extern const struct generator real_generators[];
extern const struct generator relational_generators[];
extern const struct generator work_item_generators[];

/* Move *@text past @prefix if it starts with that. */
bool skip_prefix(const char **text, const char *prefix);

unsigned int element_bits(LLVMTypeRef type);
/* @element itself for a @width of 1. */
LLVMTypeRef vector_of(LLVMTypeRef element, unsigned int width);
/* Elements of @bits bits, as many as @shape has. */
LLVMTypeRef reals_like(LLVMTypeRef shape, unsigned int bits);
LLVMTypeRef parameter_type(const struct parameter *parameter);

/* @value in every element of @type. */
LLVMValueRef real_constant(LLVMTypeRef type, double value);
/* The least and greatest integers of @bits bits, sign-extended. */
uint64_t integer_minimum(unsigned int bits, bool is_signed);
uint64_t integer_maximum(unsigned int bits, bool is_signed);

/* These treat a scalar as a vector of one. */
LLVMValueRef get_element(struct body *body, LLVMValueRef vector, unsigned int index);
LLVMValueRef set_element(struct body *body, LLVMValueRef vector, unsigned int index,
			 LLVMValueRef element);
/* Turn each scalar argument into a vector as wide as the result. */
void broadcast_arguments(struct body *body);
LLVMValueRef as_integers(struct body *body, LLVMValueRef value);

/* Call @name, declaring it if need be. */
LLVMValueRef call_function(struct body *body, const char *name, LLVMTypeRef result,
			   LLVMValueRef *arguments, unsigned int count);

#define VALUES(...)                      \
	(LLVMValueRef[]){ __VA_ARGS__ }, \
		sizeof((LLVMValueRef[]){ __VA_ARGS__ }) / sizeof(LLVMValueRef)
#define INTRINSIC(body, name, ...) ir_call_intrinsic((body)->builder, name, VALUES(__VA_ARGS__))
/* One unnamed instruction: BUILD(body, FAdd, x, y). */
#define BUILD(body, instruction, ...) LLVMBuild##instruction((body)->builder, __VA_ARGS__, "")

/* The generator's callee, an intrinsic, on the broadcast arguments. */
LLVMValueRef emit_intrinsic(struct body *body);
/* The generator's callee, a function, on the arguments. */
LLVMValueRef emit_call(struct body *body);
LLVMValueRef emit_barrier(struct body *body);

/* What is built between these two runs only if @condition holds. */
LLVMBasicBlockRef begin_if(struct body *body, LLVMValueRef condition);
void end_if(struct body *body, LLVMBasicBlockRef after);

#endif
