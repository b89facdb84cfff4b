// SPDX-License-Identifier: MIT
/*
 * A group runs on one thread, so its atomics on local memory need no lock. unlock_local_atomics
 * makes them plain accesses. Once addresses are vectors their origin is hidden, so
 * expose_local_atomics first gives a local pointer to those that use a generic one, as all do in
 * SPIR-V.
 *
 * Needs group functions for the unlocking: until the barriers and yields are gone, other items do
 *   interfere.
 * Leaves out pointers whose origin is not known.
 */
#include "compiler/ir/pass.h"
#include "compiler/opt/atomics.h"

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
		return IR(b, BinOp, operations[operation].opcode, values[0], values[1]);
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
	LLVMValueRef same = IR(b, ICmp, LLVMIntEQ, old, expected);

	ir_store(b, IR(b, Select, same, LLVMGetOperand(atomic, 2), old), ir_address(atomic),
		 LLVMGetAlignment(atomic));
	result = IR(b, InsertValue, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0);
	ir_replace(atomic, IR(b, InsertValue, result, same, 1));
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
	return IR(b, AddrSpaceCast, pointer, ir_pointer(SPACE_LOCAL));
}

static bool is_local_atomic(LLVMValueRef access)
{
	return ir_is_ordered(access) && ir_base_space(ir_address(access)) == SPACE_LOCAL;
}

static void expose(LLVMBuilderRef b, LLVMValueRef access)
{
	if (is_local_atomic(access))
		ir_set_address(access, without_casts(b, ir_address(access)));
}

static void unlock(LLVMBuilderRef b, LLVMValueRef access)
{
	if (!is_local_atomic(access))
		return;
	if (ir_opcode(access) == LLVMAtomicRMW)
		unlock_update(b, access);
	else if (ir_opcode(access) == LLVMAtomicCmpXchg)
		unlock_exchange(b, access);
	else
		LLVMSetOrdering(access, LLVMAtomicOrderingNotAtomic);
}

PASS(expose_local_atomics, FORM_ITEMS, .on_instruction = expose);
PASS(unlock_local_atomics, FORM_GROUPS, .on_instruction = unlock);
