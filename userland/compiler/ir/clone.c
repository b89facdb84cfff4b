// SPDX-License-Identifier: MIT
/* Copies of blocks, functions and variables, as ir.h declares them. */
#include <llvm-c/Comdat.h>

#include "compiler/ir/ir.h"

static LLVMValueRef mapped(GHashTable *map, LLVMValueRef value)
{
	return g_hash_table_lookup(map, value) ?: value;
}

static void remap_operands(LLVMValueRef original, GHashTable *map)
{
	LLVMValueRef copy = mapped(map, original);

	if (!LLVMIsAPHINode(original)) {
		for (int i = 0; i < LLVMGetNumOperands(original); i++)
			LLVMSetOperand(copy, i, mapped(map, LLVMGetOperand(original, i)));
		return;
	}
	for (unsigned int i = 0; i < LLVMCountIncoming(original); i++) {
		LLVMBasicBlockRef from =
			g_hash_table_lookup(map, LLVMGetIncomingBlock(original, i));

		if (from)
			ir_add_incoming(copy, mapped(map, LLVMGetIncomingValue(original, i)), from);
	}
}

void ir_clone_blocks(LLVMValueRef function, const GPtrArray *blocks, GHashTable *map)
{
	SCOPED_BUILDER(b);

	for_each_pointer(LLVMBasicBlockRef, block, blocks) {
		LLVMBasicBlockRef copy = LLVMAppendBasicBlockInContext(ir_context, function, "");

		g_hash_table_insert(map, block, copy);
		LLVMPositionBuilderAtEnd(b, copy);
		for_each_instruction(original, block) {
			LLVMValueRef clone;

			if (LLVMIsAPHINode(original)) {
				clone = IR(b, Phi, LLVMTypeOf(original));
			} else {
				clone = LLVMInstructionClone(original);
				LLVMInsertIntoBuilder(b, clone);
			}
			g_hash_table_insert(map, original, clone);
		}
	}
	for_each_pointer(LLVMBasicBlockRef, block, blocks)
		for_each_instruction(original, block)
			remap_operands(original, map);
}

LLVMValueRef ir_declare_like(LLVMValueRef model)
{
	LLVMValueRef function = LLVMAddFunction(LLVMGetGlobalParent(model), ir_name(model),
						LLVMGlobalGetValueType(model));

	for (unsigned int index = 1; index <= LLVMCountParams(model); index++) {
		unsigned int count = LLVMGetAttributeCountAtIndex(model, index);
		LLVMAttributeRef attributes[count + 1];

		LLVMGetAttributesAtIndex(model, index, attributes);
		for (unsigned int i = 0; i < count; i++)
			LLVMAddAttributeAtIndex(function, index, attributes[i]);
		ir_remove_attribute(function, index, "range");
	}
	return function;
}

LLVMValueRef ir_clone_function(LLVMValueRef function)
{
	g_autoptr(GHashTable) map = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) blocks = g_ptr_array_new();
	LLVMValueRef copy = ir_declare_like(function);

	for (unsigned int i = 0; i < LLVMCountParams(function); i++)
		g_hash_table_insert(map, LLVMGetParam(function, i), LLVMGetParam(copy, i));
	for_each_block(block, function)
		g_ptr_array_add(blocks, block);
	ir_clone_blocks(copy, blocks, map);
	return copy;
}

void ir_take_identity(LLVMValueRef to, LLVMValueRef from)
{
	g_autofree char *name = g_strdup(ir_name(from));
	LLVMValueMetadataEntry *entries = NULL;
	size_t count = 0;

	ir_set_name(from, "");
	ir_set_name(to, name);
	if (LLVMIsAInstruction(from))
		entries = LLVMInstructionGetAllMetadataOtherThanDebugLoc(from, &count);
	if (LLVMIsAGlobalObject(from)) {
		entries = LLVMGlobalCopyAllMetadata(from, &count);
		LLVMSetLinkage(to, LLVMGetLinkage(from));
		LLVMSetVisibility(to, LLVMGetVisibility(from));
		LLVMSetUnnamedAddress(to, LLVMGetUnnamedAddress(from));
		LLVMSetAlignment(to, LLVMGetAlignment(from));
		LLVMSetSection(to, LLVMGetSection(from) ?: "");
		LLVMSetComdat(to, LLVMGetComdat(from));
	}
	for (unsigned int i = 0; i < count; i++) {
		unsigned int kind = LLVMValueMetadataEntriesGetKind(entries, i);
		LLVMMetadataRef node = LLVMValueMetadataEntriesGetMetadata(entries, i);

		if (LLVMIsAInstruction(to))
			LLVMSetMetadata(to, kind, LLVMMetadataAsValue(ir_context, node));
		else
			LLVMGlobalSetMetadata(to, kind, node);
	}
	LLVMDisposeValueMetadataEntries(entries);
}

LLVMValueRef ir_copy_variable(LLVMValueRef old, LLVMTypeRef type, unsigned int space)
{
	LLVMValueRef copy = LLVMAddGlobalInAddressSpace(LLVMGetGlobalParent(old), type, "", space);

	ir_take_identity(copy, old);
	LLVMSetGlobalConstant(copy, LLVMIsGlobalConstant(old));
	LLVMSetExternallyInitialized(copy, LLVMIsExternallyInitialized(old));
	return copy;
}
