// SPDX-License-Identifier: MIT
/*
 * The library holds scalar functions without pointers, nearly all on float and double. This makes
 * the other forms from them. A builtin NAME that stores a second result through its last parameter
 * is two functions there, NAME and NAME_stored, whose common work the optimiser merges.
 */
#include "compiler/builtins/internal.h"

static LLVMValueRef map_elements(struct body *body, const struct signature *scalar,
				 LLVMTypeRef type)
{
	LLVMValueRef result = LLVMGetPoison(type), arguments[MAX_BUILTIN_PARAMETERS];
	char symbol[MAX_BUILTIN_SYMBOL];

	signature_mangle(scalar, symbol);
	if (!library_defines(body->target, symbol))
		return NULL;
	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		for (unsigned int j = 0; j < scalar->count; j++)
			arguments[j] = get_element(body, body->arguments[j], i);
		result = set_element(body, result, i,
				     ir_call_named(body->builder, symbol, ir_element_type(type),
						   arguments, scalar->count));
	}
	return result;
}

static bool store_second_result(struct body *body, struct signature scalar)
{
	struct parameter *stored = &scalar.parameters[scalar.count];
	LLVMTypeRef type = parameter_type(stored);
	/* Where halves are computed with floats, a real result is a float too. */
	LLVMTypeRef computed = stored->kind == PARAMETER_REAL ? body->result : type;
	LLVMValueRef value;

	if (g_strlcat(scalar.name, "_stored", MAX_BUILTIN_NAME) >= MAX_BUILTIN_NAME)
		return false;
	value = map_elements(body, &scalar, computed);
	if (!value)
		return false;
	if (computed != type)
		value = BUILD(body, FPTrunc, value, type);
	LLVMBuildStore(body->builder, value, body->arguments[scalar.count]);
	return true;
}

LLVMValueRef emit_lanewise(struct body *body)
{
	struct signature scalar = body->signature;
	bool stores = signature_matches(&scalar, "fp") || signature_matches(&scalar, "ffp");
	char symbol[MAX_BUILTIN_SYMBOL];
	LLVMValueRef result;

	if (!stores && !signature_matches(&scalar, "n|nn"))
		return NULL;
	scalar.count -= stores;
	signature_mangle(&scalar, symbol);
	if (!stores && library_defines(body->target, symbol))
		return ir_call_named(body->builder, symbol, body->result, body->arguments,
				     scalar.count);
	for (unsigned int i = 0; i < scalar.count; i++) {
		if (scalar.parameters[i].width > ir_element_count(body->result))
			return NULL;
		scalar.parameters[i].width = 1;
	}
	result = map_elements(body, &scalar, body->result);
	return result && (!stores || store_second_result(body, scalar)) ? result : NULL;
}

LLVMValueRef emit_through_float(struct body *body, LLVMValueRef (*emit)(struct body *body))
{
	struct body wide = *body;
	bool takes_half = false;
	LLVMValueRef result;

	for (unsigned int i = 0; i < wide.signature.count; i++) {
		struct parameter *parameter = &wide.signature.parameters[i];

		if (parameter->kind != PARAMETER_REAL || parameter->bits != 16 ||
		    parameter->is_pointer)
			continue;
		takes_half = true;
		parameter->bits = 32;
		wide.arguments[i] =
			BUILD(body, FPExt, body->arguments[i], parameter_type(parameter));
	}
	if (!takes_half)
		return NULL;
	if (ir_is(ir_element_type(body->result), LLVMHalfTypeKind))
		wide.result = reals_like(body->result, 32);
	result = emit(&wide);
	return result && wide.result != body->result ? BUILD(body, FPTrunc, result, body->result) :
						       result;
}
