// SPDX-License-Identifier: MIT
/*
 * An array whose accesses can all be seen is interleaved: element i of every lane lies in one row,
 * so that a uniform index gives one vector access. Any other array has a whole copy for each lane.
 */
#include "compiler/private.h"

#include "compiler/item.h"

#define INTERLEAVED_METADATA "mica.interleaved"
#define MAX_UNROLLED_WORDS 32

static uint64_t scalar_bytes(LLVMTargetDataRef layout, LLVMTypeRef type)
{
	for (;;) {
		if (ir_is(type, LLVMStructTypeKind) && LLVMCountStructElementTypes(type))
			type = LLVMStructGetTypeAtIndex(type, 0);
		else if (ir_is(type, LLVMArrayTypeKind) || ir_is(type, LLVMVectorTypeKind))
			type = LLVMGetElementType(type);
		else
			return LLVMABISizeOfType(layout, type);
	}
}

/* The unit to copy in: the element of the private array on either side, if that fits. */
static unsigned int copy_word(LLVMValueRef call, LLVMTargetDataRef layout)
{
	LLVMValueRef length = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
	uint64_t word = 4;

	for (int side = 0; side < 2; side++) {
		LLVMValueRef array = LLVMIsAAllocaInst(ir_base_object(LLVMGetOperand(call, side)));

		if (array)
			word = CLAMP(scalar_bytes(layout, LLVMGetAllocatedType(array)), 1, 8);
	}
	while (word > 1 && (!length || LLVMConstIntGetZExtValue(length) % word))
		word /= 2;
	return word;
}

static unsigned int argument_alignment(LLVMValueRef call, unsigned int index, unsigned int word)
{
	LLVMAttributeRef align =
		LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));

	return align ? MIN(LLVMGetEnumAttributeValue(align), word) : 1;
}

static void copy_one_word(LLVMBuilderRef b, LLVMValueRef call, unsigned int word,
			  LLVMValueRef offset)
{
	LLVMValueRef source = LLVMGetOperand(call, 1), value;
	LLVMTypeRef type = ir_int(word * 8);

	if (ir_is(LLVMTypeOf(source), LLVMPointerTypeKind))
		value = ir_load(b, type, ir_offset(b, source, offset),
				argument_alignment(call, 1, word));
	else
		value = LLVMBuildMul(b, LLVMBuildZExtOrBitCast(b, source, type, ""),
				     ir_constant(type, 0x0101010101010101), "");
	ir_store(b, value, ir_offset(b, LLVMGetOperand(call, 0), offset),
		 argument_alignment(call, 0, word));
}

static void copy_in_a_loop(LLVMBuilderRef b, LLVMValueRef call, unsigned int word)
{
	LLVMBasicBlockRef before = ir_split_before(call), after = LLVMGetInstructionParent(call);
	LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(ir_context, after, "copy");
	LLVMValueRef length, offset, next;

	LLVMPositionBuilderAtEnd(b, before);
	length = LLVMBuildZExtOrBitCast(b, LLVMGetOperand(call, 2), ir_int(64), "");
	LLVMBuildCondBr(b, LLVMBuildIsNull(b, length, ""), after, body);
	LLVMPositionBuilderAtEnd(b, body);
	offset = LLVMBuildPhi(b, ir_int(64), "");
	copy_one_word(b, call, word, offset);
	next = LLVMBuildAdd(b, offset, ir_i64(word), "");
	ir_add_incoming(offset, ir_i64(0), before);
	ir_add_incoming(offset, next, body);
	LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, next, length, ""), body, after);
}

void private_expand_copies(LLVMValueRef item)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(item);
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef call = instructions->pdata[i], length;
		unsigned int word;

		if (!LLVMIsAMemCpyInst(call) && !LLVMIsAMemSetInst(call))
			continue;
		word = copy_word(call, ir_layout(item));
		length = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
		LLVMPositionBuilderBefore(b, call);
		if (!length || LLVMConstIntGetZExtValue(length) / word > MAX_UNROLLED_WORDS)
			copy_in_a_loop(b, call, word);
		else
			for (int64_t at = 0; at < LLVMConstIntGetSExtValue(length); at += word)
				copy_one_word(b, call, word, ir_i64(at));
		LLVMInstructionEraseFromParent(call);
	}
}

/* Collect the loads and stores through @pointer. Return false if it has any other use. */
static bool collect_accesses(LLVMValueRef pointer, GPtrArray *accesses)
{
	for_each_use(use, pointer) {
		LLVMValueRef user = LLVMGetUser(use);
		LLVMOpcode opcode = ir_opcode(user);

		if (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast) {
			if (!collect_accesses(user, accesses))
				return false;
		} else if (opcode == LLVMLoad ||
			   (opcode == LLVMStore && LLVMGetOperand(user, 0) != pointer)) {
			g_ptr_array_add(accesses, user);
		} else {
			return false;
		}
	}
	return true;
}

/* The width of a row's cells: the widest element accessed. 0 if an access could span two cells. */
static uint64_t cell_bytes(LLVMTargetDataRef layout, const GPtrArray *accesses)
{
	uint64_t cell = 1;

	for (unsigned int i = 0; i < accesses->len; i++) {
		LLVMTypeRef element = ir_element_type(ir_access_type(accesses->pdata[i]));
		uint64_t bytes = LLVMABISizeOfType(layout, element);

		if (ir_is(element, LLVMStructTypeKind) || ir_is(element, LLVMArrayTypeKind) ||
		    bytes > 8 || LLVMSizeOfTypeInBits(layout, element) != 8 * bytes ||
		    LLVMGetAlignment(accesses->pdata[i]) < bytes)
			return 0;
		cell = MAX(cell, bytes);
	}
	return cell;
}

struct interleaving {
	/* This lane's cell of the first row. */
	LLVMValueRef column;
	int64_t cell;
	unsigned int lanes;
};

static LLVMValueRef cell_address(LLVMBuilderRef b, const struct interleaving *array,
				 LLVMValueRef offset, int64_t bytes)
{
	LLVMValueRef within = NULL;

	if (bytes < array->cell) {
		within = LLVMBuildAnd(b, offset, ir_i64(array->cell - 1), "");
		offset = LLVMBuildSub(b, offset, within, "");
	}
	offset = LLVMBuildMul(b, offset, ir_i64(array->lanes), "");
	return ir_offset(b, array->column, within ? LLVMBuildAdd(b, offset, within, "") : offset);
}

static void interleave_access(LLVMBuilderRef b, const struct interleaving *array,
			      LLVMValueRef access)
{
	LLVMTypeRef type = ir_access_type(access), element = ir_element_type(type);
	int64_t bytes = (int64_t)LLVMABISizeOfType(ir_layout(ir_function(b)), element);
	bool stores = ir_opcode(access) == LLVMStore;
	LLVMValueRef value = stores ? LLVMGetOperand(access, 0) : LLVMGetPoison(type);
	LLVMValueRef start = ir_offset_from_base(b, ir_address(access));

	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		LLVMValueRef address = cell_address(
			b, array, LLVMBuildAdd(b, start, ir_i64(i * bytes), ""), bytes);
		LLVMValueRef part;

		if (stores) {
			part = type == element ? value :
						 LLVMBuildExtractElement(b, value, ir_i32(i), "");
			part = ir_store(b, part, address, bytes);
		} else {
			part = ir_load(b, element, address, bytes);
			value = type == element ?
					part :
					LLVMBuildInsertElement(b, value, part, ir_i32(i), "");
		}
		ir_mark(part, INTERLEAVED_METADATA);
	}
	if (stores)
		LLVMInstructionEraseFromParent(access);
	else
		ir_replace(access, value);
}

static uint64_t place_array(LLVMBuilderRef b, struct variant *variant, LLVMValueRef array)
{
	LLVMValueRef item = variant->function, start, lane;
	LLVMTargetDataRef layout = ir_layout(item);
	g_autoptr(GPtrArray) accesses = g_ptr_array_new();
	bool visible = variant->lanes > 1 && collect_accesses(array, accesses);
	uint64_t cell = visible ? cell_bytes(layout, accesses) : 0;
	uint64_t alignment = MAX(LLVMGetAlignment(array), cell ? cell : 1);
	uint64_t bytes = ROUND_UP(LLVMABISizeOfType(layout, LLVMGetAllocatedType(array)) *
					  LLVMConstIntGetZExtValue(LLVMGetOperand(array, 0)),
				  alignment);
	struct interleaving interleaving = { .cell = (int64_t)cell, .lanes = variant->lanes };
	uint64_t offset =
		ROUND_UP(variant->frame_bytes, MAX(alignment, variant->lanes > 1 ? 64 : 1));

	variant->frame_bytes = offset + bytes * variant->lanes;
	LLVMPositionBuilderBefore(b, array);
	start = ir_offset(b, LLVMGetParam(item, ITEM_FRAME), ir_i64((int64_t)offset));
	lane = LLVMBuildZExt(b, LLVMGetParam(item, ITEM_LANE), ir_int(64), "");
	interleaving.column = ir_offset(
		b, start, LLVMBuildMul(b, lane, ir_i64((int64_t)(cell ? cell : bytes)), ""));
	for (unsigned int i = 0; cell && i < accesses->len; i++) {
		LLVMPositionBuilderBefore(b, accesses->pdata[i]);
		interleave_access(b, &interleaving, accesses->pdata[i]);
	}
	ir_replace(array, interleaving.column);
	return bytes;
}

uint64_t private_place_arrays(struct variant *variant)
{
	g_autoptr(GPtrArray) arrays = g_ptr_array_new();
	uint64_t bytes = 0;
	SCOPED_BUILDER(b);

	for_each_block(block, variant->function)
		for_each_instruction(instruction, block)
			if (LLVMIsAAllocaInst(instruction))
				g_ptr_array_add(arrays, instruction);
	for (unsigned int i = 0; i < arrays->len; i++)
		bytes += place_array(b, variant, arrays->pdata[i]);
	return bytes;
}

bool private_is_interleaved(LLVMValueRef access)
{
	return LLVMGetMetadata(access, ir_metadata_kind(INTERLEAVED_METADATA)) != NULL;
}
