// SPDX-License-Identifier: MIT
/*
 * idle_atomics: put a load before a relaxed minimum, maximum, `and` or `or`, and skip one that
 * would change nothing.
 *
 * Most calls of atomic_max() and its like change nothing, yet each takes the cache line from other
 * cores. Where the order is relaxed, a load that finds the value good enough is all that is needed.
 *
 * Needs the relaxed updates to be marked by idle_atomics_allow().
 * Leaves out kernels with fences, barriers or sub-group functions: a load could pass the stores
 *   that those release.
 */
#include <llvm-c/DebugInfo.h>

#include "compiler/ir/pass.h"
#include "compiler/opt/atomics.h"

#define RELAXED_METADATA "mica.relaxed"

void idle_atomics_allow(LLVMValueRef atomic)
{
	switch (LLVMGetAtomicRMWBinOp(atomic)) {
	case LLVMAtomicRMWBinOpAnd:
	case LLVMAtomicRMWBinOpOr:
	case LLVMAtomicRMWBinOpMax:
	case LLVMAtomicRMWBinOpMin:
	case LLVMAtomicRMWBinOpUMax:
	case LLVMAtomicRMWBinOpUMin:
		ir_mark(atomic, RELAXED_METADATA);
		break;
	default:
		break;
	}
}

static void skip_if_idle(LLVMValueRef atomic)
{
	LLVMBasicBlockRef look = ir_split_before(atomic), after = LLVMGetInstructionParent(atomic);
	LLVMBasicBlockRef update = LLVMInsertBasicBlockInContext(ir_context, after, "update");
	LLVMValueRef seen, combined, old, result;
	SCOPED_BUILDER(b);

	LLVMPositionBuilderAtEnd(b, look);
	LLVMSetCurrentDebugLocation2(b, LLVMInstructionGetDebugLoc(atomic));
	seen = ir_load(b, LLVMTypeOf(atomic), ir_address(atomic), LLVMGetAlignment(atomic));
	LLVMSetOrdering(seen, LLVMAtomicOrderingSequentiallyConsistent);
	combined = IR(b, Freeze, atomic_new_value(b, atomic, seen));
	LLVMBuildCondBr(b, IR(b, ICmp, LLVMIntEQ, combined, seen), after, update);

	LLVMPositionBuilderAtEnd(b, update);
	old = LLVMInstructionClone(atomic);
	LLVMInsertIntoBuilder(b, old);
	LLVMBuildBr(b, after);

	LLVMPositionBuilderBefore(b, atomic);
	result = IR(b, Phi, LLVMTypeOf(atomic));
	ir_add_incoming(result, seen, look);
	ir_add_incoming(result, old, update);
	ir_replace(atomic, result);
}

static void skip_idle_atomics(struct kernel *kernel, struct variant *variant)
{
	if (kernel->has_barriers || kernel->uses_sub_groups)
		return;
	for_each_in_function(instruction, variant->function)
		if (LLVMIsAFenceInst(instruction))
			return;
	for_each_in_function(atomic, variant->function)
		if (LLVMIsAAtomicRMWInst(atomic) && ir_metadata(atomic, RELAXED_METADATA))
			skip_if_idle(atomic);
}

PASS(idle_atomics, FORM_GROUPS, .on_variant = skip_idle_atomics);
