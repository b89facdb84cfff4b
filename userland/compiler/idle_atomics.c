// SPDX-License-Identifier: MIT
#include "compiler/idle_atomics.h"

#include <llvm-c/DebugInfo.h>

#include "compiler/local_atomics.h"

#define RELAXED_METADATA "mica.relaxed"

bool idle_atomics_apply_to(LLVMValueRef atomic)
{
	switch (LLVMGetAtomicRMWBinOp(atomic)) {
	case LLVMAtomicRMWBinOpAnd:
	case LLVMAtomicRMWBinOpOr:
	case LLVMAtomicRMWBinOpMax:
	case LLVMAtomicRMWBinOpMin:
	case LLVMAtomicRMWBinOpUMax:
	case LLVMAtomicRMWBinOpUMin:
		return true;
	default:
		return false;
	}
}

void idle_atomics_allow(LLVMValueRef atomic)
{
	ir_mark(atomic, RELAXED_METADATA);
}

static void skip_if_idle(LLVMBuilderRef b, LLVMValueRef atomic)
{
	LLVMBasicBlockRef look = ir_split_before(atomic), after = LLVMGetInstructionParent(atomic);
	LLVMBasicBlockRef update = LLVMInsertBasicBlockInContext(ir_context, after, "update");
	LLVMValueRef seen, combined, old, result;

	LLVMPositionBuilderAtEnd(b, look);
	LLVMSetCurrentDebugLocation2(b, LLVMInstructionGetDebugLoc(atomic));
	seen = ir_load(b, LLVMTypeOf(atomic), ir_address(atomic), LLVMGetAlignment(atomic));
	LLVMSetOrdering(seen, LLVMAtomicOrderingSequentiallyConsistent);
	combined = LLVMBuildFreeze(b, atomic_new_value(b, atomic, seen), "");
	LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, combined, seen, ""), after, update);

	LLVMPositionBuilderAtEnd(b, update);
	old = LLVMInstructionClone(atomic);
	LLVMInsertIntoBuilder(b, old);
	LLVMBuildBr(b, after);

	LLVMPositionBuilderBefore(b, atomic);
	result = LLVMBuildPhi(b, LLVMTypeOf(atomic), "");
	ir_add_incoming(result, seen, look);
	ir_add_incoming(result, old, update);
	ir_replace(atomic, result);
}

void idle_atomics_skip(const struct kernel *kernel, LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	SCOPED_BUILDER(b);

	if (kernel->has_barriers || kernel->uses_sub_groups)
		return;
	for (unsigned int i = 0; i < instructions->len; i++)
		if (LLVMIsAFenceInst(instructions->pdata[i]))
			return;
	for (unsigned int i = 0; i < instructions->len; i++)
		if (LLVMIsAAtomicRMWInst(instructions->pdata[i]) &&
		    LLVMGetMetadata(instructions->pdata[i], ir_metadata_kind(RELAXED_METADATA)))
			skip_if_idle(b, instructions->pdata[i]);
}
