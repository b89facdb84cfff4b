// SPDX-License-Identifier: MIT
/*
 * relaxed_maths: make the functions that were built with -cl-fast-relaxed-math call native_
 * builtins. The option widens the error bounds of some functions of floats, and mica's native_
 * forms keep those bounds.
 *
 * Needs the builtins still to be declarations.
 * Leaves out doubles and halves, and the units that were built without the option.
 */
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/frontend/internal.h"

#define MARK "mica-relaxed-maths"
#define SQRT "_Z4sqrt"
#define SQRT_ULPS 3

static const char *const relaxed[] = { "cos",	"exp",	"exp10", "exp2", "log",
				       "log10", "log2", "powr",	 "sin",	 "tan" };

void relaxed_maths_allow(LLVMModuleRef unit)
{
	for_each_function(function, unit)
		if (!LLVMIsDeclaration(function))
			ir_add_string_attribute(function, MARK, "");
}

static bool has_floats(LLVMValueRef value)
{
	return ir_is(ir_element_type(LLVMTypeOf(value)), LLVMFloatTypeKind);
}

void relaxed_maths_allow_inexact_roots(LLVMModuleRef unit)
{
	LLVMValueRef ulps = LLVMConstReal(LLVMFloatTypeInContext(ir_context), SQRT_ULPS);
	LLVMValueRef bound = LLVMMDNodeInContext(ir_context, &ulps, 1);

	for_each_function(function, unit) {
		if (!LLVMIsDeclaration(function) || !g_str_has_prefix(ir_name(function), SQRT))
			continue;
		for_each_use(use, function)
			if (LLVMIsACallInst(LLVMGetUser(use)) && has_floats(LLVMGetUser(use)))
				ir_set_metadata(LLVMGetUser(use), "fpmath", bound);
	}
}

static void choose_builtins(LLVMValueRef function)
{
	if (!LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, MARK,
					   strlen(MARK)))
		return;
	for_each_in_function(call, function) {
		if (!LLVMIsACallInst(call) || !has_floats(call))
			continue;
		for (size_t i = 0; i < G_N_ELEMENTS(relaxed); i++) {
			g_autofree char *native = g_strconcat("native_", relaxed[i], NULL);

			builtins_redirect(call, relaxed[i], native);
		}
	}
}

PASS(relaxed_maths, FORM_SOURCE, .on_function = choose_builtins);
