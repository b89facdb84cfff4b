// SPDX-License-Identifier: MIT
/*
 * Without mask registers, LLVM packs a vector of i1 into narrow elements whenever it leaves a block
 * and unpacks it for each use. Carrying it as the 32-bit lanes that comparisons give and blends
 * take removes both. This runs last, because InstCombine would undo it.
 */
#include "compiler/vectoriser/vectorise.h"

static bool is_mask(LLVMValueRef value)
{
	return ir_is(LLVMTypeOf(value), LLVMVectorTypeKind) &&
	       LLVMGetElementType(LLVMTypeOf(value)) == ir_int(1);
}

static LLVMTypeRef carrier_type(LLVMValueRef mask)
{
	return LLVMVectorType(ir_int(32), LLVMGetVectorSize(LLVMTypeOf(mask)));
}

static LLVMValueRef carrier_of(LLVMBuilderRef b, GHashTable *carriers, LLVMValueRef mask)
{
	LLVMValueRef carrier = g_hash_table_lookup(carriers, mask);

	if (carrier)
		return carrier;
	if (LLVMIsAInstruction(mask))
		LLVMPositionBuilderBefore(b, LLVMGetNextInstruction(mask));
	carrier = LLVMIsAPHINode(mask) ? LLVMBuildPhi(b, carrier_type(mask), "") :
					 LLVMBuildSExt(b, mask, carrier_type(mask), "");
	g_hash_table_insert(carriers, mask, carrier);
	return carrier;
}

/* Give each mask that @user takes from a phi or from another block a comparison of its own. */
static void unpack_operands(LLVMBuilderRef b, GHashTable *carriers, LLVMValueRef user)
{
	for (int i = 0; i < LLVMGetNumOperands(user); i++) {
		LLVMValueRef mask = LLVMGetOperand(user, i), carrier;

		if (!LLVMIsAInstruction(mask) || !is_mask(mask) ||
		    (!LLVMIsAPHINode(mask) &&
		     LLVMGetInstructionParent(mask) == LLVMGetInstructionParent(user)))
			continue;
		carrier = carrier_of(b, carriers, mask);
		LLVMPositionBuilderBefore(b, user);
		LLVMSetOperand(user, i,
			       LLVMBuildICmp(b, LLVMIntSLT, carrier,
					     LLVMConstNull(LLVMTypeOf(carrier)), ""));
	}
}

void vectorise_widen_masks(LLVMValueRef function, enum mica_isa isa)
{
	g_autoptr(GHashTable) carriers = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	g_autoptr(GPtrArray) phis = g_ptr_array_new();
	SCOPED_BUILDER(b);

	if (isa >= MICA_ISA_AVX512)
		return;
	LLVMPositionBuilderAtEnd(b, LLVMGetEntryBasicBlock(function));
	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef instruction = instructions->pdata[i];

		if (!LLVMIsAPHINode(instruction))
			unpack_operands(b, carriers, instruction);
		else if (is_mask(instruction))
			g_ptr_array_add(phis, instruction);
	}
	for (unsigned int i = 0; i < phis->len; i++) {
		LLVMValueRef phi = phis->pdata[i], carrier = carrier_of(b, carriers, phi);

		for (unsigned int in = 0; in < LLVMCountIncoming(phi); in++)
			ir_add_incoming(carrier,
					carrier_of(b, carriers, LLVMGetIncomingValue(phi, in)),
					LLVMGetIncomingBlock(phi, in));
	}
	for (unsigned int i = 0; i < phis->len; i++)
		ir_replace(phis->pdata[i], LLVMGetPoison(LLVMTypeOf(phis->pdata[i])));
}
