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

static bool is_local(LLVMValueRef pointer)
{
	return ir_space(pointer) == SPACE_LOCAL;
}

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
	if (LLVMIsAGlobalVariable(constant) && is_local(constant))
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

/* How an atomic operation combines the old value with its operand. */
static const struct {
	LLVMOpcode opcode;
	const char *intrinsic;
} operations[] = {
	[LLVMAtomicRMWBinOpAdd] = { .opcode = LLVMAdd },
	[LLVMAtomicRMWBinOpSub] = { .opcode = LLVMSub },
	[LLVMAtomicRMWBinOpAnd] = { .opcode = LLVMAnd },
	[LLVMAtomicRMWBinOpOr] = { .opcode = LLVMOr },
	[LLVMAtomicRMWBinOpXor] = { .opcode = LLVMXor },
	[LLVMAtomicRMWBinOpFAdd] = { .opcode = LLVMFAdd },
	[LLVMAtomicRMWBinOpFSub] = { .opcode = LLVMFSub },
	[LLVMAtomicRMWBinOpMax] = { .intrinsic = "llvm.smax" },
	[LLVMAtomicRMWBinOpMin] = { .intrinsic = "llvm.smin" },
	[LLVMAtomicRMWBinOpUMax] = { .intrinsic = "llvm.umax" },
	[LLVMAtomicRMWBinOpUMin] = { .intrinsic = "llvm.umin" },
	[LLVMAtomicRMWBinOpFMax] = { .intrinsic = "llvm.maxnum" },
	[LLVMAtomicRMWBinOpFMin] = { .intrinsic = "llvm.minnum" },
};

static void unlock_update(LLVMBuilderRef b, LLVMValueRef atomic)
{
	LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
	LLVMValueRef values[2], new = LLVMGetOperand(atomic, 1);

	if (operation >= G_N_ELEMENTS(operations) || operation == LLVMAtomicRMWBinOpNand)
		return;
	values[0] = ir_load(b, LLVMTypeOf(atomic), ir_address(atomic), LLVMGetAlignment(atomic));
	values[1] = new;
	if (operations[operation].opcode)
		new = LLVMBuildBinOp(b, operations[operation].opcode, values[0], values[1], "");
	else if (operations[operation].intrinsic)
		new = ir_call_intrinsic(b, operations[operation].intrinsic, values, 2);
	ir_store(b, new, ir_address(atomic), LLVMGetAlignment(atomic));
	ir_replace(atomic, values[0]);
}

static void unlock_exchange(LLVMBuilderRef b, LLVMValueRef atomic)
{
	LLVMValueRef expected = LLVMGetOperand(atomic, 1), result;
	LLVMValueRef old =
		ir_load(b, LLVMTypeOf(expected), ir_address(atomic), LLVMGetAlignment(atomic));
	LLVMValueRef same = LLVMBuildICmp(b, LLVMIntEQ, old, expected, "");

	ir_store(b, LLVMBuildSelect(b, same, LLVMGetOperand(atomic, 2), old, ""),
		 ir_address(atomic), LLVMGetAlignment(atomic));
	result = LLVMBuildInsertValue(b, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
	ir_replace(atomic, LLVMBuildInsertValue(b, result, same, 1, ""));
}

/* The same address, computed without leaving the local address space. */
static LLVMValueRef without_casts(LLVMBuilderRef b, LLVMValueRef pointer)
{
	if (is_local(pointer))
		return pointer;
	if (ir_opcode(pointer) == LLVMAddrSpaceCast)
		return without_casts(b, LLVMGetOperand(pointer, 0));
	if (ir_opcode(pointer) == LLVMGetElementPtr) {
		unsigned int count = LLVMGetNumOperands(pointer) - 1;
		g_autofree LLVMValueRef *indices = g_new(LLVMValueRef, count);

		for (unsigned int i = 0; i < count; i++)
			indices[i] = LLVMGetOperand(pointer, i + 1);
		return LLVMBuildGEPWithNoWrapFlags(b, LLVMGetGEPSourceElementType(pointer),
						   without_casts(b, LLVMGetOperand(pointer, 0)),
						   indices, count, "",
						   LLVMGEPGetNoWrapFlags(pointer));
	}
	return LLVMBuildAddrSpaceCast(b, pointer, ir_pointer(SPACE_LOCAL), "");
}

void local_expose_atomics(LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef access = instructions->pdata[i];

		if (!ir_is_ordered(access) || !is_local(ir_base_object(ir_address(access))))
			continue;
		LLVMPositionBuilderBefore(b, access);
		LLVMSetOperand(access, ir_opcode(access) == LLVMStore,
			       without_casts(b, ir_address(access)));
	}
}

void local_unlock_atomics(LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef access = instructions->pdata[i];

		if (!ir_is_ordered(access) || !is_local(ir_base_object(ir_address(access))))
			continue;
		LLVMPositionBuilderBefore(b, access);
		if (ir_opcode(access) == LLVMAtomicRMW)
			unlock_update(b, access);
		else if (ir_opcode(access) == LLVMAtomicCmpXchg)
			unlock_exchange(b, access);
		else
			LLVMSetOrdering(access, LLVMAtomicOrderingNotAtomic);
	}
}
