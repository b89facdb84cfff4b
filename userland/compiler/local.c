// SPDX-License-Identifier: MIT
#include "compiler/local.h"

#include "compiler/item.h"

struct placer {
	struct kernel *kernel;
	LLVMBuilderRef b;
	/* Constants that have been seen, to what stands for them: themselves, or an instruction. */
	GHashTable *replacements;
};

static LLVMValueRef rebuild(struct placer *placer, LLVMValueRef constant);

static LLVMValueRef place(struct placer *placer, LLVMValueRef variable)
{
	struct kernel *kernel = placer->kernel;
	LLVMTargetDataRef layout = ir_layout(kernel->item);
	LLVMTypeRef type = LLVMGlobalGetValueType(variable);
	uint64_t size = LLVMABISizeOfType(layout, type);
	/* Rows of an array that start on cache lines are not split by vector accesses. */
	uint64_t alignment = MAX(LLVMGetAlignment(variable), size >= 64 ? 64 : 1);
	uint64_t offset = ROUND_UP(kernel->info.local_bytes,
				   MAX(alignment, LLVMABIAlignmentOfType(layout, type)));

	kernel->info.local_bytes = offset + size;
	kernel->info.flags &= ~MICA_KERNEL_IGNORES_GROUPS;
	return ir_offset(placer->b, LLVMGetParam(kernel->item, ITEM_LOCAL),
			 ir_i64((int64_t)offset));
}

static LLVMValueRef rebuild_expression(struct placer *placer, LLVMValueRef constant)
{
	int count = LLVMGetNumOperands(constant);
	LLVMValueRef operands[count], result = LLVMGetPoison(LLVMTypeOf(constant));
	LLVMBuilderRef b = placer->b;
	bool changed = false;

	for (int i = 0; i < count; i++) {
		operands[i] = rebuild(placer, LLVMGetOperand(constant, i));
		changed |= operands[i] != LLVMGetOperand(constant, i);
	}
	if (!changed)
		return constant;
	if (!LLVMIsAConstantExpr(constant)) {
		for (int i = 0; i < count; i++)
			result = LLVMBuildInsertElement(b, result, operands[i], ir_i32(i), "");
		return result;
	}
	if (LLVMGetConstOpcode(constant) == LLVMGetElementPtr)
		return LLVMBuildGEP2(b, LLVMGetGEPSourceElementType(constant), operands[0],
				     operands + 1, count - 1, "");
	if (count == 1)
		return LLVMBuildCast(b, LLVMGetConstOpcode(constant), operands[0],
				     LLVMTypeOf(constant), "");
	return LLVMBuildBinOp(b, LLVMGetConstOpcode(constant), operands[0], operands[1], "");
}

static LLVMValueRef rebuild(struct placer *placer, LLVMValueRef constant)
{
	LLVMValueRef result = g_hash_table_lookup(placer->replacements, constant);

	if (result)
		return result;
	if (LLVMIsAGlobalVariable(constant) && ir_space(constant) == SPACE_LOCAL)
		result = place(placer, constant);
	else if (LLVMIsAConstantExpr(constant) || LLVMIsAConstantVector(constant))
		result = rebuild_expression(placer, constant);
	else
		return constant;
	g_hash_table_insert(placer->replacements, constant, result);
	return result;
}

void local_place_variables(struct kernel *kernel)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(kernel->item);
	g_autoptr(GHashTable) replacements = g_hash_table_new(NULL, NULL);
	SCOPED_BUILDER(b);
	struct placer placer = { kernel, b, replacements };

	ir_position_after_phis(b, LLVMGetEntryBasicBlock(kernel->item));
	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef user = instructions->pdata[i];

		for (int op = 0; op < LLVMGetNumOperands(user); op++)
			if (LLVMIsAConstant(LLVMGetOperand(user, op)))
				LLVMSetOperand(user, op,
					       rebuild(&placer, LLVMGetOperand(user, op)));
	}
}
