// SPDX-License-Identifier: MIT
/*
 * Builtin variables, such as GlobalInvocationId. A function that mentions one gets a private copy of
 * it, which serves any use of its address and which the optimiser dissolves.
 */
#include <string.h>

#include "compiler/frontend/spirv/reader.h"
#include "compiler/ir/remap.h"

#define DIMENSIONS 3

enum form {
	PER_DIMENSION, /* size_t f(uint) */
	SIZE, /* size_t f(void) */
	WORD, /* uint f(void) */
	MASK, /* uint4 f(void) */
};

#define VARIABLE(name, function, form) { SpvBuiltIn##name, form, "__spirv_BuiltIn" #name, function }

static const struct builtin {
	SpvBuiltIn number;
	enum form form;
	const char *symbol, *function;
} builtins[] = {
	VARIABLE(NumWorkgroups, "get_num_groups", PER_DIMENSION),
	VARIABLE(WorkgroupSize, "get_local_size", PER_DIMENSION),
	VARIABLE(WorkgroupId, "get_group_id", PER_DIMENSION),
	VARIABLE(LocalInvocationId, "get_local_id", PER_DIMENSION),
	VARIABLE(GlobalInvocationId, "get_global_id", PER_DIMENSION),
	VARIABLE(LocalInvocationIndex, "get_local_linear_id", SIZE),
	VARIABLE(WorkDim, "get_work_dim", WORD),
	VARIABLE(GlobalSize, "get_global_size", PER_DIMENSION),
	VARIABLE(EnqueuedWorkgroupSize, "get_enqueued_local_size", PER_DIMENSION),
	VARIABLE(GlobalOffset, "get_global_offset", PER_DIMENSION),
	VARIABLE(GlobalLinearId, "get_global_linear_id", SIZE),
	VARIABLE(SubgroupSize, "get_sub_group_size", WORD),
	VARIABLE(SubgroupMaxSize, "get_max_sub_group_size", WORD),
	VARIABLE(NumSubgroups, "get_num_sub_groups", WORD),
	VARIABLE(NumEnqueuedSubgroups, "get_enqueued_num_sub_groups", WORD),
	VARIABLE(SubgroupId, "get_sub_group_id", WORD),
	VARIABLE(SubgroupLocalInvocationId, "get_sub_group_local_id", WORD),
	VARIABLE(SubgroupEqMask, "get_sub_group_eq_mask", MASK),
	VARIABLE(SubgroupGeMask, "get_sub_group_ge_mask", MASK),
	VARIABLE(SubgroupGtMask, "get_sub_group_gt_mask", MASK),
	VARIABLE(SubgroupLeMask, "get_sub_group_le_mask", MASK),
	VARIABLE(SubgroupLtMask, "get_sub_group_lt_mask", MASK),
};

/* Some producers only import the variable by its usual name. */
void spirv_note_builtin(struct reader *r, uint32_t id, LLVMValueRef variable)
{
	const spirv_word *decoration = spirv_decoration(r, id, SpvDecorationBuiltIn);

	for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
		if (decoration ? spirv_word_at(r, decoration, 3) == builtins[i].number :
				 !strcmp(ir_name(variable), builtins[i].symbol))
			g_hash_table_insert(r->builtin_variables, variable, (void *)&builtins[i]);
}

/* A variable of integers may have another width than the function's result. */
static LLVMValueRef make_copy(struct reader *r, LLVMValueRef variable,
			      const struct builtin *builtin)
{
	LLVMTypeRef element = ir_element_type(LLVMGlobalGetValueType(variable));
	/* Room for the largest, so that a module which misdeclares one reads nothing else. */
	LLVMValueRef copy = IR(r->b, Alloca, LLVMVectorType(ir_int(64), DIMENSIONS));
	LLVMTypeRef result = builtin->form == MASK ? LLVMVectorType(ir_int(32), 4) :
						     ir_int(builtin->form == WORD ? 32 : 64);
	bool is_vector = builtin->form == PER_DIMENSION;

	for (int i = 0; i < (is_vector ? DIMENSIONS : 1); i++) {
		LLVMValueRef index = ir_i32(i);
		LLVMValueRef value = spirv_call_builtin(r, builtin->function, result,
							&UNSIGNED(index), is_vector);

		if (builtin->form != MASK && (element == ir_int(32) || element == ir_int(64)))
			value = IR(r->b, IntCast2, value, element, false);
		LLVMBuildStore(r->b, value,
			       IR(r->b, InBoundsGEP2, LLVMTypeOf(value), copy, &index, 1));
	}
	return IR(r->b, PointerCast, copy, LLVMTypeOf(variable));
}

static LLVMValueRef locate(LLVMBuilderRef b, LLVMValueRef variable, void *data)
{
	struct reader *r = data;
	const struct builtin *builtin = g_hash_table_lookup(r->builtin_variables, variable);

	r->b = b;
	return builtin ? make_copy(r, variable, builtin) : variable;
}

void spirv_copy_builtins(struct reader *r)
{
	relocate_variables(r->function, locate, r);
	r->b = r->body;
}

/* What is left are constants that no function uses. */
void spirv_delete_builtins(struct reader *r)
{
	for_each_global(variable, r->module) {
		if (!g_hash_table_contains(r->builtin_variables, variable))
			continue;
		LLVMReplaceAllUsesWith(variable, LLVMGetPoison(LLVMTypeOf(variable)));
		LLVMDeleteGlobal(variable);
	}
}
