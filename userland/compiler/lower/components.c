// SPDX-License-Identifier: MIT
/*
 * components: narrow an assignment to a component of a vector to the bytes that it names.
 *
 * For `v[i].x = 1` clang loads the vector, replaces an element and stores it all. That would undo
 * what another item writes to `v[i].y` meanwhile, and two lanes of a chunk always do so at once.
 * A load of one component by a variable index is narrowed too.
 *
 * Needs the front end's output, in which the load and the store stand together.
 * Leaves out private vectors, which no other item can see.
 */
#include "compiler/ir/pass.h"

static bool is_shared_vector(LLVMValueRef access)
{
	LLVMTypeRef type = ir_access_type(access);

	return ir_is(type, LLVMVectorTypeKind) && ir_element_type(type) != ir_int(1) &&
	       ir_space(ir_address(access)) != SPACE_PRIVATE &&
	       LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

static bool has_one_use(LLVMValueRef value)
{
	return LLVMGetFirstUse(value) && !LLVMGetNextUse(LLVMGetFirstUse(value));
}

/* Whether @load has what is in memory when @user runs, and only one use. */
static bool is_fresh_load(LLVMValueRef load, LLVMValueRef user)
{
	if (!LLVMIsALoadInst(load) || !is_shared_vector(load) || !has_one_use(load))
		return false;
	do
		user = LLVMGetPreviousInstruction(user);
	while (user && user != load &&
	       (ir_is_pure(user) || (LLVMIsALoadInst(user) && !ir_is_ordered(user))));
	return user == load;
}

/* Whether each element of @shuffle stays as it is in the first operand, or comes from the second. */
static bool is_blend(LLVMValueRef shuffle)
{
	int count = (int)ir_length(shuffle);

	for (int i = 0; i < count; i++)
		if (LLVMGetMaskValue(shuffle, i) != i && LLVMGetMaskValue(shuffle, i) < count)
			return false;
	return true;
}

static void store_blended(LLVMValueRef store, LLVMValueRef blend)
{
	int count = (int)ir_length(blend);
	SCOPED_BUILDER(b);

	LLVMPositionBuilderBefore(b, store);
	for (int i = 0; i < count; i++) {
		int from = LLVMGetMaskValue(blend, i) - count;

		if (from >= 0)
			ir_access_element(
				store, ir_i32(i),
				IR(b, ExtractElement, LLVMGetOperand(blend, 1), ir_i32(from)));
	}
}

static void narrow_store(LLVMValueRef store)
{
	LLVMValueRef changed = LLVMGetOperand(store, 0), load;

	if (!LLVMIsAInsertElementInst(changed) &&
	    !(LLVMIsAShuffleVectorInst(changed) && is_blend(changed)))
		return;
	load = LLVMGetOperand(changed, 0);
	if (!is_shared_vector(store) || !has_one_use(changed) || !is_fresh_load(load, store) ||
	    ir_address(load) != ir_address(store) || LLVMTypeOf(load) != LLVMTypeOf(changed))
		return;
	if (LLVMIsAInsertElementInst(changed))
		ir_access_element(store, LLVMGetOperand(changed, 2), LLVMGetOperand(changed, 1));
	else
		store_blended(store, changed);
	LLVMInstructionEraseFromParent(store);
	LLVMInstructionEraseFromParent(changed);
	LLVMInstructionEraseFromParent(load);
}

/* Which elements a constant index reads is plain to later passes, and a whole load suits them. */
static void narrow_subscript(LLVMValueRef extraction)
{
	LLVMValueRef load = LLVMGetOperand(extraction, 0), index = LLVMGetOperand(extraction, 1);
	SCOPED_BUILDER(b);

	if (LLVMIsAConstant(index) || !is_fresh_load(load, extraction))
		return;
	/* The index may be computed after the load. */
	LLVMInstructionRemoveFromParent(load);
	LLVMPositionBuilderBefore(b, extraction);
	LLVMInsertIntoBuilder(b, load);
	ir_replace(extraction, ir_access_element(load, index, NULL));
	LLVMInstructionEraseFromParent(load);
}

static void narrow_accesses(LLVMValueRef function)
{
	for_each_in_function(instruction, function) {
		if (LLVMIsAStoreInst(instruction))
			narrow_store(instruction);
		else if (LLVMIsAExtractElementInst(instruction))
			narrow_subscript(instruction);
	}
}

PASS(components, FORM_SOURCE, .on_function = narrow_accesses);
