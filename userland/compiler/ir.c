// SPDX-License-Identifier: MIT
#include "compiler/ir.h"

#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USUAL_ODDS 30
/* Half of what __builtin_expect() says. */
#define RARE_ODDS 1000

LLVMContextRef ir_context;

_Noreturn void ir_internal_error(const char *message)
{
	fprintf(stderr, "internal compiler error: %s\n", message);
	abort();
}

void ir_dispose_builder(LLVMBuilderRef *builder)
{
	LLVMDisposeBuilder(*builder);
}

LLVMModuleRef ir_parse(const char *text)
{
	LLVMMemoryBufferRef buffer =
		LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
	LLVMModuleRef module;
	char *error;

	if (!LLVMParseIRInContext(ir_context, buffer, &module, &error))
		return module;
	fprintf(stderr, "error: %s\n", error);
	return NULL;
}

LLVMTypeRef ir_int(unsigned int bits)
{
	return LLVMIntTypeInContext(ir_context, bits);
}

LLVMTypeRef ir_pointer(enum address_space space)
{
	return LLVMPointerTypeInContext(ir_context, space);
}

LLVMValueRef ir_i32(int64_t value)
{
	return ir_constant(ir_int(32), value);
}

LLVMValueRef ir_i64(int64_t value)
{
	return ir_constant(ir_int(64), value);
}

LLVMValueRef ir_constant(LLVMTypeRef type, int64_t value)
{
	LLVMValueRef element = LLVMConstInt(ir_element_type(type), value, true);
	unsigned int count = ir_element_count(type);
	LLVMValueRef elements[count];

	if (!ir_is(type, LLVMVectorTypeKind))
		return element;
	for (unsigned int i = 0; i < count; i++)
		elements[i] = element;
	return LLVMConstVector(elements, count);
}

bool ir_is(LLVMTypeRef type, LLVMTypeKind kind)
{
	return LLVMGetTypeKind(type) == kind;
}

LLVMTypeRef ir_element_type(LLVMTypeRef type)
{
	return ir_is(type, LLVMVectorTypeKind) ? LLVMGetElementType(type) : type;
}

unsigned int ir_element_count(LLVMTypeRef type)
{
	return ir_is(type, LLVMVectorTypeKind) ? LLVMGetVectorSize(type) : 1;
}

unsigned int ir_length(LLVMValueRef value)
{
	return ir_element_count(LLVMTypeOf(value));
}

LLVMTypeRef ir_integers_like(LLVMTypeRef shape, unsigned int bits)
{
	unsigned int count = ir_element_count(shape);

	return count > 1 ? LLVMVectorType(ir_int(bits), count) : ir_int(bits);
}

LLVMTargetDataRef ir_layout(LLVMValueRef function)
{
	return LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
}

enum address_space ir_space(LLVMValueRef pointer)
{
	return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

LLVMOpcode ir_opcode(LLVMValueRef value)
{
	return LLVMGetInstructionOpcode(value);
}

const char *ir_name(LLVMValueRef value)
{
	size_t length;
	const char *name = LLVMGetValueName2(value, &length);

	return length ? name : "";
}

char *ir_source_name(LLVMValueRef function)
{
	const char *name = ir_name(function);
	uint64_t length;
	char *rest;

	if (!g_str_has_prefix(name, "_Z"))
		return g_strdup(name);
	length = g_ascii_strtoull(name + 2, &rest, 10);
	return length ? g_strndup(rest, length) : g_strdup(name);
}

const char *ir_callee(LLVMValueRef value)
{
	if (ir_opcode(value) != LLVMCall || !LLVMIsAFunction(LLVMGetCalledValue(value)))
		return "";
	return ir_name(LLVMGetCalledValue(value));
}

bool ir_calls(LLVMValueRef value, const char *name)
{
	return strcmp(ir_callee(value), name) == 0;
}

LLVMValueRef ir_address(LLVMValueRef instruction)
{
	switch (ir_opcode(instruction)) {
	case LLVMLoad:
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return LLVMGetOperand(instruction, 0);
	case LLVMStore:
		return LLVMGetOperand(instruction, 1);
	default:
		return NULL;
	}
}

LLVMTypeRef ir_access_type(LLVMValueRef instruction)
{
	return LLVMTypeOf(ir_opcode(instruction) == LLVMStore ? LLVMGetOperand(instruction, 0) :
								instruction);
}

int64_t ir_access_bytes(LLVMValueRef instruction)
{
	LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));

	return (int64_t)LLVMStoreSizeOfType(ir_layout(function), ir_access_type(instruction));
}

bool ir_is_ordered(LLVMValueRef instruction)
{
	if (ir_opcode(instruction) != LLVMLoad && ir_opcode(instruction) != LLVMStore)
		return ir_address(instruction) != NULL;
	return LLVMGetVolatile(instruction) ||
	       LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic;
}

static bool call_is_pure(LLVMValueRef call)
{
	LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
	LLVMAttributeRef memory;

	if (!callee)
		return false;
	memory = LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex,
					     ir_attribute_kind("memory"));
	return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

bool ir_is_pure(LLVMValueRef instruction)
{
	switch (ir_opcode(instruction)) {
	case LLVMCall:
		return call_is_pure(instruction);
	case LLVMAlloca:
	case LLVMFence:
	case LLVMPHI:
		return false;
	default:
		return !ir_address(instruction) && !LLVMIsATerminatorInst(instruction);
	}
}

bool ir_may_trap(LLVMValueRef instruction)
{
	LLVMOpcode opcode = ir_opcode(instruction);
	LLVMValueRef divisor;

	if (opcode != LLVMSDiv && opcode != LLVMUDiv && opcode != LLVMSRem && opcode != LLVMURem)
		return false;
	divisor = LLVMGetOperand(instruction, 1);
	return !LLVMIsAConstantInt(divisor) || LLVMIsNull(divisor) ||
	       divisor == LLVMConstAllOnes(LLVMTypeOf(divisor));
}

LLVMValueRef ir_base_object(LLVMValueRef pointer)
{
	for (;;) {
		LLVMOpcode opcode = LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer) :
								   ir_opcode(pointer);

		if (opcode != LLVMGetElementPtr && opcode != LLVMAddrSpaceCast)
			return pointer;
		pointer = LLVMGetOperand(pointer, 0);
	}
}

int64_t ir_index_scale(LLVMTargetDataRef layout, LLVMValueRef gep, int operand,
		       int64_t *field_offset)
{
	LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);

	*field_offset = 0;
	for (int i = 2; i <= operand; i++) {
		unsigned int field;

		if (!ir_is(type, LLVMStructTypeKind)) {
			type = LLVMGetElementType(type);
			continue;
		}
		field = LLVMConstIntGetZExtValue(LLVMGetOperand(gep, i));
		if (i == operand) {
			*field_offset = (int64_t)LLVMOffsetOfElement(layout, type, field);
			return 0;
		}
		type = LLVMStructGetTypeAtIndex(type, field);
	}
	return (int64_t)LLVMABISizeOfType(layout, type);
}

LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef from)
{
	unsigned int i = 0;

	while (LLVMGetIncomingBlock(phi, i) != from)
		i++;
	return LLVMGetIncomingValue(phi, i);
}

GPtrArray *ir_instructions(LLVMValueRef function)
{
	GPtrArray *all = g_ptr_array_new();

	for_each_block(block, function)
		for_each_instruction(instruction, block)
			g_ptr_array_add(all, instruction);
	return all;
}

unsigned int ir_attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

unsigned int ir_metadata_kind(const char *name)
{
	return LLVMGetMDKindIDInContext(ir_context, name, strlen(name));
}

void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
		      uint64_t value)
{
	LLVMAddAttributeAtIndex(
		function, index,
		LLVMCreateEnumAttribute(ir_context, ir_attribute_kind(name), value));
}

void ir_add_string_attribute(LLVMValueRef function, const char *name, const char *value)
{
	LLVMAddAttributeAtIndex(
		function, LLVMAttributeFunctionIndex,
		LLVMCreateStringAttribute(ir_context, name, strlen(name), value, strlen(value)));
}

void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
	LLVMRemoveEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

LLVMValueRef ir_function(LLVMBuilderRef b)
{
	return LLVMGetBasicBlockParent(LLVMGetInsertBlock(b));
}

LLVMBasicBlockRef ir_new_block(LLVMBuilderRef b, const char *name)
{
	return LLVMAppendBasicBlockInContext(ir_context, ir_function(b), name);
}

void ir_position_after_phis(LLVMBuilderRef b, LLVMBasicBlockRef block)
{
	LLVMValueRef first = LLVMGetFirstInstruction(block);

	while (LLVMIsAPHINode(first))
		first = LLVMGetNextInstruction(first);
	LLVMPositionBuilder(b, block, first);
}

LLVMValueRef ir_variable(LLVMBuilderRef b, LLVMTypeRef type)
{
	SCOPED_BUILDER(entry);

	ir_position_after_phis(entry, LLVMGetEntryBasicBlock(ir_function(b)));
	return LLVMBuildAlloca(entry, type, "");
}

LLVMValueRef ir_read(LLVMBuilderRef b, LLVMValueRef variable)
{
	return LLVMBuildLoad2(b, LLVMGetAllocatedType(variable), variable, "");
}

LLVMValueRef ir_offset(LLVMBuilderRef b, LLVMValueRef pointer, LLVMValueRef bytes)
{
	return LLVMBuildGEP2(b, ir_int(8), pointer, &bytes, 1, "");
}

LLVMValueRef ir_offset_from_base(LLVMBuilderRef b, LLVMValueRef pointer)
{
	LLVMValueRef offset;

	if (ir_base_object(pointer) == pointer)
		return ir_i64(0);
	offset = ir_offset_from_base(b, LLVMGetOperand(pointer, 0));
	for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
		LLVMValueRef index =
			LLVMBuildSExtOrBitCast(b, LLVMGetOperand(pointer, i), ir_int(64), "");
		int64_t field_offset;
		int64_t scale =
			ir_index_scale(ir_layout(ir_function(b)), pointer, i, &field_offset);

		offset = LLVMBuildAdd(b, offset,
				      scale ? LLVMBuildMul(b, index, ir_i64(scale), "") :
					      ir_i64(field_offset),
				      "");
	}
	return offset;
}

LLVMValueRef ir_load(LLVMBuilderRef b, LLVMTypeRef type, LLVMValueRef pointer, unsigned int align)
{
	LLVMValueRef load = LLVMBuildLoad2(b, type, pointer, "");

	LLVMSetAlignment(load, align);
	return load;
}

LLVMValueRef ir_store(LLVMBuilderRef b, LLVMValueRef value, LLVMValueRef pointer,
		      unsigned int align)
{
	LLVMValueRef store = LLVMBuildStore(b, value, pointer);

	LLVMSetAlignment(store, align);
	return store;
}

LLVMValueRef ir_call(LLVMBuilderRef b, LLVMValueRef function, LLVMValueRef *args,
		     unsigned int count)
{
	return LLVMBuildCall2(b, LLVMGlobalGetValueType(function), function, args, count, "");
}

LLVMValueRef ir_intrinsic(LLVMBuilderRef b, const char *name, LLVMTypeRef *types, size_t count)
{
	return LLVMGetIntrinsicDeclaration(LLVMGetGlobalParent(ir_function(b)),
					   LLVMLookupIntrinsicID(name, strlen(name)), types, count);
}

LLVMValueRef ir_call_intrinsic(LLVMBuilderRef b, const char *name, LLVMValueRef *args,
			       unsigned int count)
{
	LLVMTypeRef type = LLVMTypeOf(args[0]);

	return ir_call(b, ir_intrinsic(b, name, &type, 1), args, count);
}

LLVMValueRef ir_opaque(LLVMBuilderRef b, LLVMValueRef vector, LLVMTypeRef type)
{
	LLVMTypeRef real = ir_element_type(type) == ir_int(64) ?
				   LLVMDoubleTypeInContext(ir_context) :
				   LLVMFloatTypeInContext(ir_context);
	LLVMValueRef reals = LLVMBuildBitCast(b, LLVMBuildFreeze(b, vector, ""),
					      LLVMVectorType(real, LLVMGetVectorSize(type)), "");

	return LLVMBuildBitCast(b, ir_call_intrinsic(b, "llvm.arithmetic.fence", &reals, 1), type,
				"");
}

void ir_copy_fast_math(LLVMValueRef to, LLVMValueRef from)
{
	if (LLVMIsAInstruction(to) && LLVMCanValueUseFastMathFlags(to) &&
	    LLVMCanValueUseFastMathFlags(from))
		LLVMSetFastMathFlags(to, LLVMGetFastMathFlags(from));
}

static void set_odds(LLVMValueRef branch, unsigned int first, unsigned int second)
{
	static const char name[] = "branch_weights";
	LLVMMetadataRef weights[] = { LLVMMDStringInContext2(ir_context, name, strlen(name)),
				      LLVMValueAsMetadata(ir_i32(first)),
				      LLVMValueAsMetadata(ir_i32(second)) };

	LLVMSetMetadata(
		branch, ir_metadata_kind("prof"),
		LLVMMetadataAsValue(ir_context, LLVMMDNodeInContext2(ir_context, weights, 3)));
}

void ir_expect_true(LLVMValueRef branch)
{
	set_odds(branch, USUAL_ODDS, 1);
}

void ir_make_edge_rare(LLVMValueRef branch, unsigned int edge)
{
	set_odds(branch, edge ? 2 * RARE_ODDS : 1, edge ? 1 : 2 * RARE_ODDS);
}

bool ir_edge_is_rare(LLVMValueRef branch, unsigned int edge)
{
	LLVMValueRef node = LLVMGetMetadata(branch, ir_metadata_kind("prof"));
	/* The weights come last, after one string or two. */
	LLVMValueRef operands[4], *weights;

	if (!node || LLVMGetNumSuccessors(branch) != 2 ||
	    LLVMGetMDNodeNumOperands(node) > G_N_ELEMENTS(operands))
		return false;
	LLVMGetMDNodeOperands(node, operands);
	weights = operands + LLVMGetMDNodeNumOperands(node) - 2;
	return LLVMConstIntGetZExtValue(weights[edge]) * RARE_ODDS <
	       LLVMConstIntGetZExtValue(weights[!edge]);
}

void ir_mark(LLVMValueRef instruction, const char *kind)
{
	LLVMSetMetadata(instruction, ir_metadata_kind(kind),
			LLVMMetadataAsValue(ir_context, LLVMMDNodeInContext2(ir_context, NULL, 0)));
}

void ir_add_named_pair(LLVMModuleRef module, const char *list, const char *first,
		       const char *second)
{
	LLVMMetadataRef strings[] = { LLVMMDStringInContext2(ir_context, first, strlen(first)),
				      LLVMMDStringInContext2(ir_context, second, strlen(second)) };

	LLVMAddNamedMetadataOperand(
		module, list,
		LLVMMetadataAsValue(ir_context, LLVMMDNodeInContext2(ir_context, strings, 2)));
}

void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef from)
{
	LLVMAddIncoming(phi, &value, &from, 1);
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
	LLVMReplaceAllUsesWith(instruction, value);
	LLVMInstructionEraseFromParent(instruction);
}

void ir_erase_unused(LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);

	for (unsigned int i = instructions->len; i--;)
		if (!LLVMGetFirstUse(instructions->pdata[i]) && ir_is_pure(instructions->pdata[i]))
			LLVMInstructionEraseFromParent(instructions->pdata[i]);
}

/* The C interface cannot change a phi's block, so the terminator is the part that stays. */
LLVMBasicBlockRef ir_split_before(LLVMValueRef instruction)
{
	LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
	LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(ir_context, tail, "");
	LLVMUseRef use;
	SCOPED_BUILDER(b);

	LLVMPositionBuilderAtEnd(b, head);
	for_each_instruction(moved, tail) {
		if (moved == instruction)
			break;
		LLVMInstructionRemoveFromParent(moved);
		LLVMInsertIntoBuilderWithName(b, moved, ir_name(moved));
	}
	while ((use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)))) {
		LLVMValueRef branch = LLVMGetUser(use);

		for (unsigned int i = 0; i < LLVMGetNumSuccessors(branch); i++)
			if (LLVMGetSuccessor(branch, i) == tail)
				LLVMSetSuccessor(branch, i, head);
	}
	return head;
}

static LLVMValueRef mapped(GHashTable *map, LLVMValueRef value)
{
	LLVMValueRef copy = g_hash_table_lookup(map, value);

	return copy ? copy : value;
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

	for (unsigned int i = 0; i < blocks->len; i++) {
		LLVMBasicBlockRef copy = LLVMAppendBasicBlockInContext(ir_context, function, "");

		g_hash_table_insert(map, blocks->pdata[i], copy);
		LLVMPositionBuilderAtEnd(b, copy);
		for_each_instruction(original, blocks->pdata[i]) {
			LLVMValueRef clone;

			if (LLVMIsAPHINode(original)) {
				clone = LLVMBuildPhi(b, LLVMTypeOf(original), "");
			} else {
				clone = LLVMInstructionClone(original);
				LLVMInsertIntoBuilder(b, clone);
			}
			g_hash_table_insert(map, original, clone);
		}
	}
	for (unsigned int i = 0; i < blocks->len; i++)
		for_each_instruction(original, blocks->pdata[i])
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
