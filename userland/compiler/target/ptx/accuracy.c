// SPDX-License-Identifier: MIT
/*
 * ptx_choose_builtins picks the form of each builtin that is accurate enough, and
 * ptx_exact_builtins takes the permission to be inexact from the divisions inside them. The code
 * generator approximates whatever division is still an instruction, so ptx_divisions turns the
 * exact ones into intrinsics.
 *
 * A GPU divides floats and takes their roots several times as fast if the last bit may be wrong,
 * which OpenCL C allows unless it is told otherwise. An operation that may be inexact has "fpmath"
 * metadata, so the permission survives linking and being stored.
 *
 * Needs the first two on either side of builtins, and the last after all optimising.
 * Leaves out doubles, which are always exact.
 */
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/ir/own_names.h"
#include "compiler/target/ptx/internal.h"

/* The card's own forms of these are not accurate enough where the result is close to 0. */
static const char *const stricter[] = { "half_cos",  "half_log", "half_log10", "half_log2",
					"half_powr", "half_sin", "half_tan" };

/* Functions of the library that stay within their error bounds with an approximate division. */
static const char *const lenient[] = {
	"_Z3logf", "_Z4log2f", "_Z5log10f", "_Z3powff", "_Z4tanhf", "_Z4atanf", "_Z5atan2ff", NULL,
};

static bool may_be_inexact(LLVMValueRef instruction)
{
	return ir_metadata(instruction, "fpmath");
}

static void choose_builtin(LLVMBuilderRef b, LLVMValueRef call)
{
	(void)b;
	if (!LLVMIsACallInst(call))
		return;
	if (may_be_inexact(call))
		builtins_redirect(call, "sqrt", "native_sqrt");
	for (size_t i = 0; i < G_N_ELEMENTS(stricter); i++)
		builtins_redirect(call, stricter[i], stricter[i] + strlen("half_"));
}

static void keep_exact(LLVMValueRef builtin)
{
	if (own_names_has(builtin) || g_strv_contains(lenient, ir_name(builtin)) ||
	    strstr(ir_name(builtin), "relaxed_"))
		return;
	for_each_in_function(instruction, builtin)
		ir_set_metadata(instruction, "fpmath", NULL);
}

/* The code generator divides halves as floats. */
static LLVMValueRef divide_exactly(LLVMBuilderRef b, LLVMValueRef x, LLVMValueRef y)
{
	LLVMTypeRef single = LLVMFloatTypeInContext(ir_context);
	LLVMValueRef quotient =
		NVVM(b, "div.rn.f", IR(b, FPCast, x, single), IR(b, FPCast, y, single));

	return IR(b, FPCast, quotient, LLVMTypeOf(x));
}

static void pin_division(LLVMBuilderRef b, LLVMValueRef division)
{
	struct body body = { .builder = b };
	LLVMValueRef result;

	if (ir_opcode(division) != LLVMFDiv || may_be_inexact(division) ||
	    LLVMGetFastMathFlags(division) & LLVMFastMathAllowReciprocal ||
	    ir_is(ir_element_type(LLVMTypeOf(division)), LLVMDoubleTypeKind))
		return;
	result = LLVMGetPoison(LLVMTypeOf(division));
	for (unsigned int i = 0; i < ir_length(division); i++) {
		LLVMValueRef x = get_element(&body, LLVMGetOperand(division, 0), i);
		LLVMValueRef y = get_element(&body, LLVMGetOperand(division, 1), i);

		result = set_element(&body, result, i, divide_exactly(b, x, y));
	}
	ir_replace(division, result);
}

PASS(ptx_choose_builtins, FORM_SOURCE, .on_instruction = choose_builtin);
PASS(ptx_exact_builtins, FORM_SOURCE, .on_function = keep_exact);
PASS(ptx_divisions, FORM_GROUPS, .on_instruction = pin_division);
