// SPDX-License-Identifier: MIT
/*
 * ptx_ordering: a fence is dear on a GPU, and NVPTX ignores or refuses the orders of atomics. So
 * each atomic becomes relaxed, between just the fences that its order and its scope ask for.
 *
 * Needs the builtins to be inlined, and the yields to be in place, since those look for fences.
 * Leaves out a barrier's order within its group, which the instruction has by itself.
 */
#include "compiler/target/ptx/internal.h"

static void fence(LLVMBuilderRef b, bool has_group_scope)
{
	if (has_group_scope)
		NVVM(b, "membar.cta");
	else
		NVVM(b, "membar.gl");
}

static void relax(LLVMBuilderRef b, LLVMValueRef atomic)
{
	LLVMAtomicOrdering order = ir_ordering(atomic);
	bool has_group_scope = ir_has_group_scope(atomic);

	if (LLVMIsAFenceInst(atomic)) {
		fence(b, has_group_scope);
		LLVMInstructionEraseFromParent(atomic);
		return;
	}
	if (order >= LLVMAtomicOrderingRelease)
		fence(b, has_group_scope);
	LLVMPositionBuilderBefore(b, LLVMGetNextInstruction(atomic));
	if (order >= LLVMAtomicOrderingAcquire && order != LLVMAtomicOrderingRelease)
		fence(b, has_group_scope);
	ir_set_ordering(atomic, LLVMAtomicOrderingMonotonic);
	LLVMSetAtomicSingleThread(atomic, false);
}

/* Flags or a scope that are not constant are taken to reach beyond the group. */
static void fence_barrier(LLVMBuilderRef b, LLVMValueRef barrier)
{
	LLVMValueRef flags = LLVMIsAConstantInt(LLVMGetOperand(barrier, 0)) ?: ir_i32(FENCE_ALL);
	LLVMValueRef scope = LLVMIsAConstantInt(LLVMGetOperand(barrier, 1)) ?: ir_i32(SCOPE_DEVICE);

	if (!LLVMIsNull(item_fence_is_wide(b, flags, scope)))
		fence(b, false);
}

static void order_memory(LLVMBuilderRef b, LLVMValueRef instruction)
{
	if (ir_ordering(instruction) != LLVMAtomicOrderingNotAtomic)
		relax(b, instruction);
	else if (item_is_barrier(instruction))
		fence_barrier(b, instruction);
}

PASS(ptx_ordering, FORM_ITEMS, .on_instruction = order_memory);
