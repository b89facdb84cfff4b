// SPDX-License-Identifier: MIT
/* Giving variables addresses that a function computes. */
#include "compiler/ir/remap.h"

struct relocator {
	variable_locator *locate;
	void *data;
	LLVMBuilderRef b;
	/* Constants that have been seen, to what stands for them: themselves, or an instruction. */
	GHashTable *replacements;
};

static LLVMValueRef rebuild(struct relocator *relocator, LLVMValueRef constant);

static LLVMValueRef rebuild_from_operands(struct relocator *relocator, LLVMValueRef constant)
{
	int count = LLVMGetNumOperands(constant);
	g_autofree LLVMValueRef *operands = g_new0(LLVMValueRef, count + 1);
	LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(constant));
	LLVMBuilderRef b = relocator->b;
	bool changed = false;

	for (int i = 0; i < count; i++) {
		operands[i] = rebuild(relocator, LLVMGetOperand(constant, i));
		changed |= operands[i] != LLVMGetOperand(constant, i);
	}
	if (!changed)
		return constant;
	if (!LLVMIsAConstantExpr(constant)) {
		for (int i = 0; i < count; i++)
			result = LLVMIsAConstantVector(constant) ?
					 IR(b, InsertElement, result, operands[i], ir_i32(i)) :
					 IR(b, InsertValue, result, operands[i], i);
		return result;
	}
	if (LLVMGetConstOpcode(constant) == LLVMGetElementPtr)
		return IR(b, GEP2, LLVMGetGEPSourceElementType(constant), operands[0], operands + 1,
			  count - 1);
	if (count == 1)
		return IR(b, Cast, LLVMGetConstOpcode(constant), operands[0], LLVMTypeOf(constant));
	return IR(b, BinOp, LLVMGetConstOpcode(constant), operands[0], operands[1]);
}

static LLVMValueRef rebuild(struct relocator *relocator, LLVMValueRef constant)
{
	LLVMValueRef result = g_hash_table_lookup(relocator->replacements, constant);

	if (result)
		return result;
	if (LLVMIsAGlobalVariable(constant))
		result = relocator->locate(relocator->b, constant, relocator->data);
	else if (!LLVMIsAGlobalValue(constant) && LLVMGetNumOperands(constant))
		result = rebuild_from_operands(relocator, constant);
	else
		return constant;
	g_hash_table_insert(relocator->replacements, constant, result);
	return result;
}

void relocate_variables(LLVMValueRef function, variable_locator *locate, void *data)
{
	g_autoptr(GHashTable) replacements = g_hash_table_new(NULL, NULL);
	SCOPED_BUILDER(b);
	struct relocator relocator = { locate, data, b, replacements };

	ir_position_after_phis(b, LLVMGetEntryBasicBlock(function));
	for_each_in_function(user, function)
		for (int i = 0; i < LLVMGetNumOperands(user); i++)
			if (LLVMIsAConstant(LLVMGetOperand(user, i)))
				LLVMSetOperand(user, i,
					       rebuild(&relocator, LLVMGetOperand(user, i)));
}
