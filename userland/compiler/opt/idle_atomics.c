// SPDX-License-Identifier: MIT
/*
 * idle_atomics: put a load before a relaxed minimum, maximum, `and` or `or`, and skip one that
 * would change nothing. The same for a compare-and-exchange that would fail and be retried.
 *
 * Most calls of atomic_max() and its like change nothing, yet each takes the cache line from other
 * cores. Where the order is relaxed, a load that finds the value good enough is all that is needed.
 * And of the lanes that retry an exchange on one address, all but one fail in each trip.
 *
 * Needs those operations to be marked by idle_atomics_allow().
 * Leaves out the updates of kernels with fences, barriers or sub-group functions: a load could pass
 *   the stores that those release.
 */
#include <llvm-c/DebugInfo.h>

#include "compiler/ir/pass.h"
#include "compiler/opt/atomics.h"

#define ALLOWED_METADATA "mica.relaxed"

void idle_atomics_allow(LLVMValueRef atomic)
{
	if (LLVMIsAAtomicCmpXchgInst(atomic)) {
		ir_mark(atomic, ALLOWED_METADATA);
		return;
	}
	switch (LLVMGetAtomicRMWBinOp(atomic)) {
	case LLVMAtomicRMWBinOpAnd:
	case LLVMAtomicRMWBinOpOr:
	case LLVMAtomicRMWBinOpMax:
	case LLVMAtomicRMWBinOpMin:
	case LLVMAtomicRMWBinOpUMax:
	case LLVMAtomicRMWBinOpUMin:
		ir_mark(atomic, ALLOWED_METADATA);
		break;
	default:
		break;
	}
}

/* An i1: whether @atomic would leave *@seen alone. That becomes the result that it would give. */
static LLVMValueRef is_idle(LLVMBuilderRef b, LLVMValueRef atomic, LLVMValueRef *seen)
{
	LLVMValueRef word = *seen;

	if (LLVMIsAAtomicRMWInst(atomic))
		return IR(b, ICmp, LLVMIntEQ, IR(b, Freeze, atomic_new_value(b, atomic, word)),
			  word);
	*seen = IR(b, InsertValue, LLVMConstNull(LLVMTypeOf(atomic)), word, 0);
	return IR(b, ICmp, LLVMIntNE, IR(b, Freeze, LLVMGetOperand(atomic, 1)), word);
}

static void skip_if_idle(LLVMValueRef atomic)
{
	LLVMBasicBlockRef look = ir_split_before(atomic), after = LLVMGetInstructionParent(atomic);
	LLVMBasicBlockRef update = LLVMInsertBasicBlockInContext(ir_context, after, "update");
	LLVMValueRef seen, old, result;
	SCOPED_BUILDER(b);

	LLVMPositionBuilderAtEnd(b, look);
	LLVMSetCurrentDebugLocation2(b, LLVMInstructionGetDebugLoc(atomic));
	seen = ir_load(b, LLVMTypeOf(LLVMGetOperand(atomic, 1)), ir_address(atomic),
		       LLVMGetAlignment(atomic));
	LLVMSetOrdering(seen, LLVMAtomicOrderingSequentiallyConsistent);
	LLVMBuildCondBr(b, is_idle(b, atomic, &seen), after, update);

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
	bool releases = kernel->has_barriers || kernel->uses_sub_groups;

	for_each_in_function(instruction, variant->function)
		releases |= LLVMIsAFenceInst(instruction) != NULL;
	for_each_in_function(atomic, variant->function)
		if (ir_metadata(atomic, ALLOWED_METADATA) &&
		    (!releases || LLVMIsAAtomicCmpXchgInst(atomic)))
			skip_if_idle(atomic);
}

PASS(idle_atomics, FORM_GROUPS, .on_variant = skip_idle_atomics);
