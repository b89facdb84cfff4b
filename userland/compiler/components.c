// SPDX-License-Identifier: MIT
/*
 * For `v[i].x = 1` clang loads the vector, replaces an element and stores it all. That would undo
 * what another item writes to `v[i].y` meanwhile, and two lanes of a chunk always do so at once.
 * This runs on the front end's output, where the load and the store stand together.
 */
#include "compiler/components.h"

#include <llvm-c/DebugInfo.h>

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

/* Emit an access to element @index of what @whole accesses: a store of @value, or else a load. */
static LLVMValueRef access_element(LLVMValueRef whole, LLVMValueRef index, LLVMValueRef value)
{
	LLVMTypeRef vector = ir_access_type(whole), type = ir_element_type(vector);
	unsigned int count = ir_element_count(vector), alignment = LLVMGetAlignment(whole);
	uint64_t offset = ir_access_bytes(whole) / count;
	LLVMValueRef pointer, access;
	SCOPED_BUILDER(b);

	LLVMPositionBuilderBefore(b, whole);
	LLVMSetCurrentDebugLocation2(b, LLVMInstructionGetDebugLoc(whole));
	index = LLVMBuildZExtOrBitCast(b, index, ir_int(64), "");
	/* A bad index gives a bad value, but must not give a bad address. */
	if (!LLVMIsAConstantInt(index))
		index = LLVMBuildFreeze(b, index, "");
	index = LLVMBuildAnd(b, index, ir_i64((1 << g_bit_storage(count - 1)) - 1), "");
	if (LLVMIsAConstantInt(index))
		offset *= LLVMConstIntGetZExtValue(index);
	if (offset)
		alignment = MIN(alignment, offset & -offset);
	pointer = LLVMBuildInBoundsGEP2(b, type, ir_address(whole), &index, 1, "");
	access = value ? ir_store(b, value, pointer, alignment) :
			 ir_load(b, type, pointer, alignment);
	LLVMSetVolatile(access, LLVMGetVolatile(whole));
	return access;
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
			access_element(store, ir_i32(i),
				       LLVMBuildExtractElement(b, LLVMGetOperand(blend, 1),
							       ir_i32(from), ""));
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
		access_element(store, LLVMGetOperand(changed, 2), LLVMGetOperand(changed, 1));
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
	ir_replace(extraction, access_element(load, index, NULL));
	LLVMInstructionEraseFromParent(load);
}

void components_narrow_accesses(LLVMModuleRef module)
{
	for_each_function(function, module) {
		for_each_block(block, function) {
			for_each_instruction(instruction, block) {
				if (LLVMIsAStoreInst(instruction))
					narrow_store(instruction);
				else if (LLVMIsAExtractElementInst(instruction))
					narrow_subscript(instruction);
			}
		}
	}
}
