// SPDX-License-Identifier: MIT
/*
 * A GPU divides floats and takes their roots several times as fast if the last bit may be wrong,
 * which OpenCL C allows unless it is told otherwise. An operation that may be inexact has "fpmath"
 * metadata, so the permission survives linking and being stored.
 */
#include <string.h>

#include "compiler/ptx/internal.h"
#include "compiler/ptx/ptx.h"

#define SQRT "_Z4sqrt"
#define SQRT_ULPS 3

/* The card's own forms of these are not accurate enough where the result is close to 0. */
static const struct {
	const char *prefix, *replacement;
} stricter[] = {
	{ "_Z8half_cos", "_Z3cos" },	  { "_Z8half_log", "_Z3log" },
	{ "_Z10half_log10", "_Z5log10" }, { "_Z9half_log2", "_Z4log2" },
	{ "_Z9half_powr", "_Z4powr" },	  { "_Z8half_sin", "_Z3sin" },
	{ "_Z8half_tan", "_Z3tan" },
};

/* Functions of the library that stay within their error bounds with an approximate division. */
static const char *const lenient[] = {
	"_Z3logf", "_Z4log2f", "_Z5log10f", "_Z3powff", "_Z4tanhf", "_Z4atanf", "_Z5atan2ff", NULL,
};

static bool has_floats(LLVMValueRef value)
{
	return ir_is(ir_element_type(LLVMTypeOf(value)), LLVMFloatTypeKind);
}

static bool may_be_inexact(LLVMValueRef instruction)
{
	return LLVMGetMetadata(instruction, ir_metadata_kind("fpmath"));
}

void ptx_allow_inexact_roots(LLVMModuleRef module)
{
	LLVMValueRef ulps = LLVMConstReal(LLVMFloatTypeInContext(ir_context), SQRT_ULPS);
	LLVMValueRef bound = LLVMMDNodeInContext(ir_context, &ulps, 1);

	for_each_function(function, module) {
		if (!LLVMIsDeclaration(function) || !g_str_has_prefix(ir_name(function), SQRT))
			continue;
		for_each_use(use, function)
			if (LLVMIsACallInst(LLVMGetUser(use)) && has_floats(LLVMGetUser(use)))
				LLVMSetMetadata(LLVMGetUser(use), ir_metadata_kind("fpmath"),
						bound);
	}
}

/* Call the builtin whose symbol starts with @replacement in place of @prefix. */
static void redirect(LLVMValueRef call, const char *prefix, const char *replacement)
{
	LLVMValueRef callee = LLVMGetCalledValue(call), other;
	g_autofree char *name = NULL;

	if (!g_str_has_prefix(ir_callee(call), prefix) || !LLVMIsDeclaration(callee))
		return;
	name = g_strconcat(replacement, ir_name(callee) + strlen(prefix), NULL);
	other = LLVMGetNamedFunction(LLVMGetGlobalParent(callee), name);
	if (!other)
		other = LLVMAddFunction(LLVMGetGlobalParent(callee), name,
					LLVMGlobalGetValueType(callee));
	if (LLVMIsDeclaration(other))
		LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, other);
}

static void choose_builtin(LLVMValueRef call)
{
	if (may_be_inexact(call))
		redirect(call, SQRT, "_Z11native_sqrt");
	for (size_t i = 0; i < G_N_ELEMENTS(stricter); i++)
		redirect(call, stricter[i].prefix, stricter[i].replacement);
}

void accuracy_choose_builtins(LLVMModuleRef module)
{
	for_each_function(function, module)
		for_each_block(block, function)
			for_each_instruction(instruction, block)
				if (LLVMIsACallInst(instruction))
					choose_builtin(instruction);
}

void accuracy_keep_exact(LLVMValueRef builtin)
{
	if (g_strv_contains(lenient, ir_name(builtin)) || strstr(ir_name(builtin), "relaxed_"))
		return;
	for_each_block(block, builtin)
		for_each_instruction(instruction, block)
			LLVMSetMetadata(instruction, ir_metadata_kind("fpmath"), NULL);
}

/* The code generator divides halves as floats. */
static LLVMValueRef divide_exactly(LLVMBuilderRef b, LLVMValueRef x, LLVMValueRef y)
{
	LLVMTypeRef single = LLVMFloatTypeInContext(ir_context);
	LLVMValueRef quotient = NVVM(b, "div.rn.f", LLVMBuildFPCast(b, x, single, ""),
				     LLVMBuildFPCast(b, y, single, ""));

	return LLVMBuildFPCast(b, quotient, LLVMTypeOf(x), "");
}

static bool needs_pinning(LLVMValueRef instruction)
{
	return ir_opcode(instruction) == LLVMFDiv && !may_be_inexact(instruction) &&
	       !(LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReciprocal) &&
	       !ir_is(ir_element_type(LLVMTypeOf(instruction)), LLVMDoubleTypeKind);
}

void accuracy_pin_divisions(LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	SCOPED_BUILDER(b);
	struct body body = { .builder = b };

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef division = instructions->pdata[i], result;

		if (!needs_pinning(division))
			continue;
		LLVMPositionBuilderBefore(b, division);
		result = LLVMGetPoison(LLVMTypeOf(division));
		for (unsigned int j = 0; j < ir_element_count(LLVMTypeOf(division)); j++) {
			LLVMValueRef x = get_element(&body, LLVMGetOperand(division, 0), j);
			LLVMValueRef y = get_element(&body, LLVMGetOperand(division, 1), j);

			result = set_element(&body, result, j, divide_exactly(b, x, y));
		}
		ir_replace(division, result);
	}
}
