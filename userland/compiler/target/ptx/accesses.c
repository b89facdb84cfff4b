// SPDX-License-Identifier: MIT
/*
 * ptx_accesses: split the vectors that the card cannot load or store whole.
 *
 * The card loads and stores at most 16 bytes at once, aligned to their size. NVPTX should split
 * other vectors itself, but assumes that a char16 is aligned and copies the longest vectors byte by
 * byte. So they are split into elements here, and the code generator joins those that it can.
 *
 * Needs to run after the optimiser, which would join them again.
 * Leaves out aligned vectors of up to 16 bytes.
 */
#include "compiler/target/ptx/internal.h"

static void split_vector(LLVMBuilderRef b, LLVMValueRef access)
{
	LLVMValueRef first, result;

	if (!ir_is_load_or_store(access) || !ir_is(ir_access_type(access), LLVMVectorTypeKind) ||
	    ir_access_bytes(access) <= MIN(LLVMGetAlignment(access), VECTOR_ALIGNMENT))
		return;
	first = LLVMGetOperand(access, 0);
	result = LLVMGetPoison(ir_access_type(access));
	for (unsigned int i = 0; i < ir_length(result); i++) {
		LLVMValueRef index = ir_i32(i);

		if (LLVMIsALoadInst(access))
			result = IR(b, InsertElement, result,
				    ir_access_element(access, index, NULL), index);
		else
			ir_access_element(access, index, IR(b, ExtractElement, first, index));
	}
	if (LLVMIsALoadInst(access))
		LLVMReplaceAllUsesWith(access, result);
	LLVMInstructionEraseFromParent(access);
}

PASS(ptx_accesses, FORM_GROUPS, .on_instruction = split_vector, .llvm = "scalarizer");
