// SPDX-License-Identifier: MIT
/*
 * The card loads and stores at most 16 bytes at once, aligned to their size. NVPTX should split other
 * vectors itself, but takes 16 chars to be aligned and copies the longest byte by byte. So they are
 * split into elements here, and the code generator joins those that it can.
 */
#include "compiler/ptx/internal.h"

static bool needs_splitting(LLVMValueRef access)
{
	return ir_is(ir_access_type(access), LLVMVectorTypeKind) &&
	       ir_access_bytes(access) > MIN(LLVMGetAlignment(access), VECTOR_ALIGNMENT);
}

static void split(LLVMBuilderRef b, LLVMValueRef access)
{
	LLVMTypeRef type = ir_access_type(access);
	unsigned int invariant = ir_metadata_kind("invariant.load");
	unsigned int bytes = ir_access_bytes(access) / LLVMGetVectorSize(type);
	LLVMValueRef result = LLVMGetPoison(type);

	LLVMPositionBuilderBefore(b, access);
	for (unsigned int i = 0; i < LLVMGetVectorSize(type); i++) {
		unsigned int offset = i * bytes, both = offset | LLVMGetAlignment(access);
		LLVMValueRef address = ir_offset(b, ir_address(access), ir_i64(offset)), part;

		if (LLVMIsALoadInst(access)) {
			part = ir_load(b, LLVMGetElementType(type), address, both & -both);
			LLVMSetMetadata(part, invariant, LLVMGetMetadata(access, invariant));
			result = LLVMBuildInsertElement(b, result, part, ir_i32(i), "");
		} else {
			part = LLVMBuildExtractElement(b, LLVMGetOperand(access, 0), ir_i32(i), "");
			part = ir_store(b, part, address, both & -both);
		}
		LLVMSetVolatile(part, LLVMGetVolatile(access));
	}
	if (LLVMIsALoadInst(access))
		LLVMReplaceAllUsesWith(access, result);
	LLVMInstructionEraseFromParent(access);
}

void accesses_split_vectors(LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef access = instructions->pdata[i];

		if ((LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) &&
		    needs_splitting(access))
			split(b, access);
	}
}
