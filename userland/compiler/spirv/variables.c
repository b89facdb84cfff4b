// SPDX-License-Identifier: MIT
/*
 * Builtin variables, such as GlobalInvocationId. The translator turns only a few patterns of loads
 * from them into calls, and aborts on the rest, among them DPC++'s. Here a function that mentions one
 * gets a private copy of it, which serves any use of its address and which the optimiser dissolves.
 */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "compiler/ir.h"
#include "compiler/spirv/rewrite.h"

#define DIMENSIONS 3

enum form {
	PER_DIMENSION, /* size_t f(uint) */
	SIZE, /* size_t f(void) */
	WORD, /* uint f(void) */
	MASK, /* uint4 f(void) */
};

static const struct builtin {
	const char *function;
	enum form form;
} builtins[] = {
	[SpvBuiltInNumWorkgroups] = { "get_num_groups", PER_DIMENSION },
	[SpvBuiltInWorkgroupSize] = { "get_local_size", PER_DIMENSION },
	[SpvBuiltInWorkgroupId] = { "get_group_id", PER_DIMENSION },
	[SpvBuiltInLocalInvocationId] = { "get_local_id", PER_DIMENSION },
	[SpvBuiltInGlobalInvocationId] = { "get_global_id", PER_DIMENSION },
	[SpvBuiltInLocalInvocationIndex] = { "get_local_linear_id", SIZE },
	[SpvBuiltInWorkDim] = { "get_work_dim", WORD },
	[SpvBuiltInGlobalSize] = { "get_global_size", PER_DIMENSION },
	[SpvBuiltInEnqueuedWorkgroupSize] = { "get_enqueued_local_size", PER_DIMENSION },
	[SpvBuiltInGlobalOffset] = { "get_global_offset", PER_DIMENSION },
	[SpvBuiltInGlobalLinearId] = { "get_global_linear_id", SIZE },
	[SpvBuiltInSubgroupSize] = { "get_sub_group_size", WORD },
	[SpvBuiltInSubgroupMaxSize] = { "get_max_sub_group_size", WORD },
	[SpvBuiltInNumSubgroups] = { "get_num_sub_groups", WORD },
	[SpvBuiltInNumEnqueuedSubgroups] = { "get_enqueued_num_sub_groups", WORD },
	[SpvBuiltInSubgroupId] = { "get_sub_group_id", WORD },
	[SpvBuiltInSubgroupLocalInvocationId] = { "get_sub_group_local_id", WORD },
};

/* From SpvBuiltInSubgroupEqMask on. */
static const struct builtin masks[] = {
	{ "get_sub_group_eq_mask", MASK }, { "get_sub_group_ge_mask", MASK },
	{ "get_sub_group_gt_mask", MASK }, { "get_sub_group_le_mask", MASK },
	{ "get_sub_group_lt_mask", MASK },
};

static const struct builtin *find_builtin(unsigned long number)
{
	if (number < ARRAY_SIZE(builtins) && builtins[number].function)
		return &builtins[number];
	number -= SpvBuiltInSubgroupEqMask;
	return number < ARRAY_SIZE(masks) ? &masks[number] : NULL;
}

bool spirv_reads_builtin(uint32_t builtin)
{
	return find_builtin(builtin);
}

LLVMValueRef spirv_call_builtin(LLVMBuilderRef b, const char *name, LLVMTypeRef result,
				LLVMValueRef argument)
{
	LLVMModuleRef module = LLVMGetGlobalParent(ir_function(b));
	g_autofree char *symbol =
		g_strdup_printf("_Z%zu%s%c", strlen(name), name, argument ? 'j' : 'v');
	LLVMValueRef function = LLVMGetNamedFunction(module, symbol);
	LLVMTypeRef type =
		LLVMFunctionType(result, &(LLVMTypeRef){ ir_int(32) }, !!argument, false);

	if (!function) {
		function = LLVMAddFunction(module, symbol, type);
		LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	}
	return LLVMBuildCall2(b, type, function, &argument, !!argument, "");
}

/* A variable of integers may have another width than the function's result. */
static LLVMValueRef make_copy(LLVMBuilderRef b, LLVMValueRef variable,
			      const struct builtin *builtin)
{
	LLVMTypeRef element = ir_element_type(LLVMGlobalGetValueType(variable));
	/* Room for the largest, so that a module which misdeclares one reads nothing else. */
	LLVMValueRef copy = LLVMBuildAlloca(b, LLVMVectorType(ir_int(64), DIMENSIONS), "");
	LLVMTypeRef result = builtin->form == MASK ? LLVMVectorType(ir_int(32), 4) :
						     ir_int(builtin->form == WORD ? 32 : 64);
	bool is_vector = builtin->form == PER_DIMENSION;

	for (int i = 0; i < (is_vector ? DIMENSIONS : 1); i++) {
		LLVMValueRef index = ir_i32(i);
		LLVMValueRef value =
			spirv_call_builtin(b, builtin->function, result, is_vector ? index : NULL);

		if (builtin->form != MASK && element == ir_int(32))
			value = LLVMBuildIntCast2(b, value, element, false, "");
		LLVMBuildStore(b, value,
			       LLVMBuildInBoundsGEP2(b, LLVMTypeOf(value), copy, &index, 1, ""));
	}
	return LLVMBuildPointerCast(b, copy, LLVMTypeOf(variable), "");
}

/* Whether @value is @variable, or a constant address that is derived from it. */
static bool derives_from(LLVMValueRef value, LLVMValueRef variable)
{
	while (LLVMIsAConstantExpr(value))
		value = LLVMGetOperand(value, 0);
	return value == variable;
}

/* Derive from @copy what the constant @value derives from the variable. */
static LLVMValueRef derive(LLVMBuilderRef b, LLVMValueRef value, LLVMValueRef copy)
{
	g_autofree LLVMValueRef *indices = NULL;
	LLVMValueRef base;
	LLVMOpcode opcode;
	int count;

	if (!LLVMIsAConstantExpr(value))
		return copy;
	base = derive(b, LLVMGetOperand(value, 0), copy);
	opcode = LLVMGetConstOpcode(value);
	count = LLVMGetNumOperands(value) - 1;
	if (opcode != LLVMGetElementPtr)
		return count ? LLVMBuildBinOp(b, opcode, base, LLVMGetOperand(value, 1), "") :
			       LLVMBuildCast(b, opcode, base, LLVMTypeOf(value), "");
	indices = g_new(LLVMValueRef, count);
	for (int i = 0; i < count; i++)
		indices[i] = LLVMGetOperand(value, i + 1);
	return LLVMBuildGEP2(b, LLVMGetGEPSourceElementType(value), base, indices, count, "");
}

static void use_copy(LLVMValueRef function, LLVMValueRef variable, const struct builtin *builtin)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	LLVMValueRef copy = NULL;
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef instruction = instructions->pdata[i];

		for (int j = 0; j < LLVMGetNumOperands(instruction); j++) {
			LLVMValueRef operand = LLVMGetOperand(instruction, j);

			if (!derives_from(operand, variable))
				continue;
			LLVMPositionBuilderBefore(b, instructions->pdata[0]);
			copy = copy ?: make_copy(b, variable, builtin);
			LLVMSetOperand(instruction, j, derive(b, operand, copy));
		}
	}
}

void spirv_define_builtins(LLVMModuleRef module)
{
	for_each_global(variable, module) {
		const struct builtin *builtin;

		if (!g_str_has_prefix(ir_name(variable), SPIRV_BUILTIN_PREFIX))
			continue;
		builtin = find_builtin(
			strtoul(ir_name(variable) + strlen(SPIRV_BUILTIN_PREFIX), NULL, 10));
		if (!builtin)
			continue;
		for_each_function(function, module)
			use_copy(function, variable, builtin);
		/* What is left are constants without a user. */
		LLVMReplaceAllUsesWith(variable, LLVMGetPoison(LLVMTypeOf(variable)));
		LLVMDeleteGlobal(variable);
	}
}
