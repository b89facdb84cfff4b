// SPDX-License-Identifier: MIT
/*
 * Builtin variables, such as GlobalInvocationId. The translator turns only a few patterns of loads
 * from them into calls, and aborts on the rest, among them DPC++'s. Here a function that mentions one
 * gets a private copy of it, which serves any use of its address and which the optimiser dissolves.
 */
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "compiler/frontend/spirv/rewrite.h"
#include "compiler/ir/remap.h"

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
	g_autofree char *symbol =
		g_strdup_printf("_Z%zu%s%c", strlen(name), name, argument ? 'j' : 'v');

	return ir_call_named(b, symbol, result, &argument, !!argument);
}

/* A variable of integers may have another width than the function's result. */
static LLVMValueRef make_copy(LLVMBuilderRef b, LLVMValueRef variable,
			      const struct builtin *builtin)
{
	LLVMTypeRef element = ir_element_type(LLVMGlobalGetValueType(variable));
	/* Room for the largest, so that a module which misdeclares one reads nothing else. */
	LLVMValueRef copy = IR(b, Alloca, LLVMVectorType(ir_int(64), DIMENSIONS));
	LLVMTypeRef result = builtin->form == MASK ? LLVMVectorType(ir_int(32), 4) :
						     ir_int(builtin->form == WORD ? 32 : 64);
	bool is_vector = builtin->form == PER_DIMENSION;

	for (int i = 0; i < (is_vector ? DIMENSIONS : 1); i++) {
		LLVMValueRef index = ir_i32(i);
		LLVMValueRef value =
			spirv_call_builtin(b, builtin->function, result, is_vector ? index : NULL);

		if (builtin->form != MASK && element == ir_int(32))
			value = IR(b, IntCast2, value, element, false);
		LLVMBuildStore(b, value, IR(b, InBoundsGEP2, LLVMTypeOf(value), copy, &index, 1));
	}
	return IR(b, PointerCast, copy, LLVMTypeOf(variable));
}

static const struct builtin *builtin_of(LLVMValueRef variable)
{
	if (!g_str_has_prefix(ir_name(variable), SPIRV_BUILTIN_PREFIX))
		return NULL;
	return find_builtin(strtoul(ir_name(variable) + strlen(SPIRV_BUILTIN_PREFIX), NULL, 10));
}

static LLVMValueRef copy_if_wanted(LLVMBuilderRef b, LLVMValueRef variable, void *wanted)
{
	return variable == wanted ? make_copy(b, variable, builtin_of(variable)) : variable;
}

void spirv_define_builtins(LLVMModuleRef module)
{
	for_each_global(variable, module) {
		if (!builtin_of(variable))
			continue;
		for_each_function(function, module)
			if (!LLVMIsDeclaration(function))
				relocate_variables(function, copy_if_wanted, variable);
		/* What is left are constants without a user. */
		LLVMReplaceAllUsesWith(variable, LLVMGetPoison(LLVMTypeOf(variable)));
		LLVMDeleteGlobal(variable);
	}
}
