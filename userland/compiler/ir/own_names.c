// SPDX-License-Identifier: MIT
#include "compiler/ir/own_names.h"

#include <string.h>

#define PREFIX "own."

void own_names_set_apart(LLVMValueRef function)
{
	g_autofree char *name = g_strconcat(PREFIX, ir_name(function), NULL);

	ir_set_name(function, name);
}

bool own_names_has(LLVMValueRef function)
{
	return g_str_has_prefix(ir_name(function), PREFIX);
}

LLVMValueRef own_names_find(LLVMModuleRef module, const char *symbol)
{
	g_autofree char *name = g_strconcat(PREFIX, symbol, NULL);

	return LLVMGetNamedFunction(module, name);
}

const char *own_names_symbol(LLVMValueRef function)
{
	return ir_name(function) + (own_names_has(function) ? strlen(PREFIX) : 0);
}

char *own_names_in_source(LLVMValueRef function)
{
	const char *name = own_names_symbol(function);
	uint64_t length;
	char *rest;

	if (!g_str_has_prefix(name, "_Z"))
		return g_strdup(name);
	length = g_ascii_strtoull(name + 2, &rest, 10);
	return length ? g_strndup(rest, length) : g_strdup(name);
}
