// SPDX-License-Identifier: MIT
#include "compiler/local_atomics.h"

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

LLVMValueRef atomic_new_value(LLVMBuilderRef b, LLVMValueRef atomic, LLVMValueRef old)
{
	LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
	LLVMValueRef values[] = { old, LLVMGetOperand(atomic, 1) };

	if (operations[operation].opcode)
		return LLVMBuildBinOp(b, operations[operation].opcode, values[0], values[1], "");
	if (operations[operation].intrinsic)
		return ir_call_intrinsic(b, operations[operation].intrinsic, values, 2);
	return values[1];
}

static void unlock_update(LLVMBuilderRef b, LLVMValueRef atomic)
{
	LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
	LLVMValueRef old;

	if (operation >= G_N_ELEMENTS(operations) || operation == LLVMAtomicRMWBinOpNand)
		return;
	old = ir_load(b, LLVMTypeOf(atomic), ir_address(atomic), LLVMGetAlignment(atomic));
	ir_store(b, atomic_new_value(b, atomic, old), ir_address(atomic), LLVMGetAlignment(atomic));
	ir_replace(atomic, old);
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
	if (ir_space(pointer) == SPACE_LOCAL)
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

static void expose(LLVMBuilderRef b, LLVMValueRef access)
{
	LLVMSetOperand(access, ir_opcode(access) == LLVMStore,
		       without_casts(b, ir_address(access)));
}

static void unlock(LLVMBuilderRef b, LLVMValueRef access)
{
	if (ir_opcode(access) == LLVMAtomicRMW)
		unlock_update(b, access);
	else if (ir_opcode(access) == LLVMAtomicCmpXchg)
		unlock_exchange(b, access);
	else
		LLVMSetOrdering(access, LLVMAtomicOrderingNotAtomic);
}

static void rewrite_each(LLVMValueRef function, void (*rewrite)(LLVMBuilderRef, LLVMValueRef))
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef access = instructions->pdata[i];

		if (!ir_is_ordered(access) ||
		    ir_space(ir_base_object(ir_address(access))) != SPACE_LOCAL)
			continue;
		LLVMPositionBuilderBefore(b, access);
		rewrite(b, access);
	}
}

void local_atomics_expose(LLVMValueRef function)
{
	rewrite_each(function, expose);
}

void local_atomics_unlock(LLVMValueRef function)
{
	rewrite_each(function, unlock);
}
