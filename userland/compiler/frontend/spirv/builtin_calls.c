// SPDX-License-Identifier: MIT
/*
 * Calls of OpenCL C's builtins, under names that builtins/signature.c reads. Where the builtins'
 * library defines a function itself, the name is exactly clang's.
 */
#include <string.h>

#include "compiler/frontend/spirv/reader.h"

#define MOST_COMPONENTS 16
#define CODE_BYTES 48

static const char *scalar_code(struct reader *r, LLVMTypeRef type, bool is_signed)
{
	unsigned int bits = spirv_element_bits(r, type);

	if (spirv_is_real(type))
		return bits == 16 ? "Dh" : bits == 32 ? "f" : "d";
	if (!spirv_is_integer(type))
		return NULL;
	switch (bits) {
	case 8:
		return is_signed ? "c" : "h";
	case 16:
		return is_signed ? "s" : "t";
	case 32:
		return is_signed ? "i" : "j";
	case 64:
		return is_signed ? "l" : "m";
	default:
		return NULL;
	}
}

static void encode(struct reader *r, const struct argument *argument, char code[CODE_BYTES])
{
	LLVMTypeRef type = argument->pointee ?: LLVMTypeOf(argument->value);
	const char *scalar = scalar_code(r, type, argument->is_signed);
	unsigned int count = ir_element_count(type);
	int length = 0;

	if (argument->type_name) {
		g_snprintf(code, CODE_BYTES, "%zu%s", strlen(argument->type_name),
			   argument->type_name);
		return;
	}
	if (!scalar || count > MOST_COMPONENTS)
		spirv_fail(r, "it takes only up to 16 numbers, of 8, 16, 32 or 64 bits");
	if (argument->pointee)
		length = g_snprintf(code, CODE_BYTES, "PU3AS%u", ir_space(argument->value));
	if (count > 1)
		length += g_snprintf(code + length, CODE_BYTES - length, "Dv%u_", count);
	g_strlcpy(code + length, scalar, CODE_BYTES - length);
}

static bool is_defined(LLVMValueRef symbol)
{
	return symbol && (!LLVMIsAFunction(symbol) || !LLVMIsDeclaration(symbol));
}

LLVMValueRef spirv_call_symbol(struct reader *r, const char *symbol, LLVMTypeRef result,
			       LLVMValueRef *values, unsigned int count)
{
	LLVMValueRef call;

	if (is_defined(spirv_find_symbol(r, symbol)))
		spirv_fail(r, "it needs the name '%s', which the module exports", symbol);
	call = ir_call_named(r->b, symbol, result, values, count);
	if (LLVMGlobalGetValueType(LLVMGetCalledValue(call)) != LLVMGetCalledFunctionType(call))
		spirv_fail(r, "its types do not suit the builtin '%s'", symbol);
	return call;
}

LLVMValueRef spirv_call_builtin(struct reader *r, const char *name, LLVMTypeRef result,
				const struct argument *arguments, unsigned int count)
{
	char codes[MOST_ARGUMENTS][CODE_BYTES], parameters[sizeof(codes)] = "v", *end = parameters;
	LLVMValueRef values[MOST_ARGUMENTS];
	const char *symbol;

	for (unsigned int i = 0; i < count; i++) {
		bool repeats;

		encode(r, &arguments[i], codes[i]);
		repeats = i && g_str_has_prefix(codes[0], "Dv") && !strcmp(codes[i], codes[0]);
		end = stpcpy(end, repeats ? "S_" : codes[i]);
		values[i] = arguments[i].value;
	}
	symbol = spirv_format(r, "_Z%zu%s%s", strlen(name), name, parameters);
	/* A module's own sin(float) may well use ours. The builtins take this prefix on any name. */
	if (is_defined(spirv_find_symbol(r, symbol)))
		symbol = spirv_format(r, "_Z%zuintel_%s%s", strlen("intel_") + strlen(name), name,
				      parameters);
	return spirv_call_symbol(r, symbol, result, values, count);
}

LLVMValueRef spirv_resize(struct reader *r, LLVMValueRef value, unsigned int bits)
{
	return IR(r->b, IntCast2, value, ir_integers_like(LLVMTypeOf(value), bits), false);
}
