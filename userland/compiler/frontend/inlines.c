// SPDX-License-Identifier: MIT
/*
 * Inline functions that several units define. C99 and GNU C give `inline` and `extern inline` opposite
 * meanings, and programs are written for either. So each unit calls its own inline definition, and a
 * unit without one calls the plain definition, or else the first inline one.
 *
 * Leaves out those that are also noinline, which clang does not mark as inline.
 */
#include "compiler/frontend/internal.h"

static bool has_attribute(LLVMValueRef function, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
					   ir_attribute_kind(name));
}

static bool is_exported(LLVMValueRef function)
{
	LLVMLinkage linkage = LLVMGetLinkage(function);

	return !LLVMIsDeclaration(function) &&
	       (linkage == LLVMExternalLinkage || linkage == LLVMAvailableExternallyLinkage);
}

static bool is_inline(LLVMValueRef function)
{
	return LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv &&
	       (has_attribute(function, "inlinehint") || has_attribute(function, "alwaysinline"));
}

static void choose_among(LLVMModuleRef unit, GHashTable *chosen)
{
	for_each_function(function, unit) {
		LLVMValueRef rival = g_hash_table_lookup(chosen, ir_name(function));

		if (is_exported(function) && (!rival || (is_inline(rival) && !is_inline(function))))
			g_hash_table_insert(chosen, (char *)ir_name(function), function);
	}
}

static void export_chosen(LLVMModuleRef unit, GHashTable *chosen)
{
	for_each_function(function, unit) {
		bool is_chosen = g_hash_table_lookup(chosen, ir_name(function)) == function;

		if (is_exported(function) && is_inline(function))
			LLVMSetLinkage(function,
				       is_chosen ? LLVMExternalLinkage : LLVMInternalLinkage);
	}
}

void inlines_resolve(const GPtrArray *units)
{
	g_autoptr(GHashTable) chosen = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_pointer(LLVMModuleRef, unit, units)
		choose_among(unit, chosen);
	for_each_pointer(LLVMModuleRef, unit, units)
		export_chosen(unit, chosen);
}
