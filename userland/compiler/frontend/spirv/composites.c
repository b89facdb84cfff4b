// SPDX-License-Identifier: MIT
/* Making vectors, arrays and structs, and taking them apart. */
#include "compiler/frontend/spirv/reader.h"

#define UNDEFINED_COMPONENT UINT32_MAX
#define MOST_REPLICAS (1u << 24)

uint64_t spirv_member_count(struct reader *r, LLVMTypeRef type)
{
	if (!ir_is_aggregate(type) || !LLVMTypeIsSized(type))
		spirv_fail(r, "it needs a vector, an array or a struct");
	if (ir_is(type, LLVMStructTypeKind))
		return LLVMCountStructElementTypes(type);
	return ir_is(type, LLVMArrayTypeKind) ? LLVMGetArrayLength2(type) : LLVMGetVectorSize(type);
}

LLVMTypeRef spirv_member_type(struct reader *r, LLVMTypeRef type, uint64_t index)
{
	if (index >= spirv_member_count(r, type))
		spirv_fail(r, "the composite has no member %" G_GUINT64_FORMAT, index);
	if (ir_is(type, LLVMStructTypeKind))
		return LLVMStructGetTypeAtIndex(type, index);
	return LLVMGetElementType(type);
}

static void check_member(struct reader *r, LLVMTypeRef type, uint32_t index, LLVMValueRef member)
{
	if (spirv_member_type(r, type, index) != LLVMTypeOf(member))
		spirv_fail(r, "member %u has the wrong type", index);
}

static LLVMValueRef get_member(struct reader *r, LLVMValueRef whole, uint32_t index)
{
	spirv_member_type(r, LLVMTypeOf(whole), index);
	if (ir_is_vector(whole))
		return IR(r->b, ExtractElement, whole, ir_i32(index));
	return IR(r->b, ExtractValue, whole, index);
}

static LLVMValueRef set_member(struct reader *r, LLVMValueRef whole, uint32_t index,
			       LLVMValueRef member)
{
	check_member(r, LLVMTypeOf(whole), index, member);
	if (ir_is_vector(whole))
		return IR(r->b, InsertElement, whole, member, ir_i32(index));
	return IR(r->b, InsertValue, whole, member, index);
}

static LLVMValueRef assemble(struct reader *r, LLVMTypeRef type, LLVMValueRef *members,
			     uint32_t count)
{
	LLVMValueRef whole;
	bool is_constant = true;

	if (count != spirv_member_count(r, type))
		spirv_fail(r, "it has the wrong number of members, %u", count);
	for (uint32_t i = 0; i < count; i++) {
		check_member(r, type, i, members[i]);
		is_constant &= LLVMIsConstant(members[i]);
	}
	if (is_constant && ir_is(type, LLVMStructTypeKind))
		return LLVMConstNamedStruct(type, members, count);
	if (is_constant && ir_is(type, LLVMArrayTypeKind))
		return LLVMConstArray2(LLVMGetElementType(type), members, count);
	if (is_constant)
		return LLVMConstVector(members, count);
	whole = LLVMGetPoison(type);
	for (uint32_t i = 0; i < count; i++)
		whole = set_member(r, whole, i, members[i]);
	return whole;
}

/* The parts of a vector may be shorter vectors. */
LLVMValueRef spirv_build_composite(struct reader *r, const struct instruction *in)
{
	uint32_t given, *ids = spirv_list(r, in->words, in->first, &given), count = 0;
	bool is_vector = ir_is(in->type, LLVMVectorTypeKind);
	uint32_t room = is_vector ? LLVMGetVectorSize(in->type) : given;
	LLVMValueRef *members = spirv_allocate(r, room, sizeof(*members));

	for (uint32_t i = 0; i < given; i++) {
		LLVMValueRef part = spirv_value(r, ids[i]);
		bool spreads = is_vector && ir_is_vector(part);

		for (uint32_t j = 0; j < (spreads ? ir_length(part) : 1); j++) {
			if (count == room)
				spirv_fail(r, "it has too many components");
			members[count++] = spreads ? get_member(r, part, j) : part;
		}
	}
	return assemble(r, in->type, members, count);
}

LLVMValueRef spirv_build_replicated(struct reader *r, const struct instruction *in)
{
	uint64_t count = spirv_member_count(r, in->type);
	LLVMValueRef member = spirv_argument(r, in, 0), *members;

	if (count > MOST_REPLICAS)
		spirv_fail(r, "it has too many members");
	members = spirv_allocate(r, count, sizeof(*members));
	for (uint32_t i = 0; i < count; i++)
		members[i] = member;
	return assemble(r, in->type, members, count);
}

static LLVMValueRef build_extract(struct reader *r, const struct instruction *in)
{
	LLVMValueRef part = in->args[0];

	for (uint32_t i = 1; i < in->count; i++)
		part = get_member(r, part, spirv_literal(r, in, i));
	return part;
}

/* Follow the indices from @operand on into @whole. */
static LLVMValueRef insert(struct reader *r, const struct instruction *in, LLVMValueRef whole,
			   uint32_t operand)
{
	uint32_t index = spirv_literal(r, in, operand);

	if (operand + 1 == in->count)
		return set_member(r, whole, index, in->args[0]);
	return set_member(r, whole, index, insert(r, in, get_member(r, whole, index), operand + 1));
}

static LLVMValueRef build_insert(struct reader *r, const struct instruction *in)
{
	return insert(r, in, in->args[1], 2);
}

static LLVMValueRef vector_operand(struct reader *r, const struct instruction *in, uint32_t operand)
{
	if (!ir_is_vector(in->args[operand]))
		spirv_fail(r, "the operand %%%u is not a vector", spirv_literal(r, in, operand));
	return in->args[operand];
}

static LLVMValueRef build_dynamic_extract(struct reader *r, const struct instruction *in)
{
	return IR(r->b, ExtractElement, vector_operand(r, in, 0), in->args[1]);
}

static LLVMValueRef build_dynamic_insert(struct reader *r, const struct instruction *in)
{
	check_member(r, LLVMTypeOf(vector_operand(r, in, 0)), 0, in->args[1]);
	return IR(r->b, InsertElement, in->args[0], in->args[1], in->args[2]);
}

/* LLVM shuffles only vectors of one length. */
static LLVMValueRef pad(struct reader *r, LLVMValueRef vector, unsigned int length)
{
	LLVMValueRef mask[length];

	if (ir_length(vector) == length)
		return vector;
	for (unsigned int i = 0; i < length; i++)
		mask[i] = i < ir_length(vector) ? ir_i32(i) : LLVMGetPoison(ir_int(32));
	return IR(r->b, ShuffleVector, vector, LLVMGetPoison(LLVMTypeOf(vector)),
		  LLVMConstVector(mask, length));
}

static LLVMValueRef build_shuffle(struct reader *r, const struct instruction *in)
{
	LLVMValueRef x = vector_operand(r, in, 0), y = vector_operand(r, in, 1);
	unsigned int length = MAX(ir_length(x), ir_length(y)), count = ir_element_count(in->type);
	LLVMValueRef mask[count];

	if (LLVMGetElementType(LLVMTypeOf(x)) != LLVMGetElementType(LLVMTypeOf(y)))
		spirv_fail(r, "its vectors have different components");
	for (unsigned int i = 0; i < count; i++) {
		uint32_t index = spirv_literal(r, in, 2 + i);

		if (index == UNDEFINED_COMPONENT)
			mask[i] = LLVMGetPoison(ir_int(32));
		else if (index < ir_length(x) + ir_length(y))
			mask[i] = ir_i32(index < ir_length(x) ? index :
								index - ir_length(x) + length);
		else
			spirv_fail(r, "its vectors have no component %u", index);
	}
	x = pad(r, x, length);
	return IR(r->b, ShuffleVector, x, pad(r, y, length), LLVMConstVector(mask, count));
}

/* The types differ only where one struct is packed and the other is not. */
static LLVMValueRef copy_members(struct reader *r, LLVMValueRef from, LLVMTypeRef type)
{
	LLVMValueRef *members;
	uint32_t count;

	if (LLVMTypeOf(from) == type)
		return from;
	count = spirv_member_count(r, type);
	members = spirv_allocate(r, count, sizeof(*members));
	for (uint32_t i = 0; i < count; i++)
		members[i] = copy_members(r, get_member(r, from, i), spirv_member_type(r, type, i));
	return assemble(r, type, members, count);
}

static LLVMValueRef build_copy(struct reader *r, const struct instruction *in)
{
	return copy_members(r, in->args[0], in->type);
}

const struct translation spirv_composites[] = {
	{ SpvOpVectorExtractDynamic, build_dynamic_extract, "??I", 0, NULL },
	{ SpvOpVectorInsertDynamic, build_dynamic_insert, "?=?I", 0, NULL },
	{ SpvOpVectorShuffle, build_shuffle, "n??", 0, NULL },
	{ SpvOpCompositeConstruct, spirv_build_composite, "?", 0, NULL },
	{ NewOpCompositeConstructReplicateEXT, spirv_build_replicated, "?", 0, NULL },
	{ SpvOpCompositeExtract, build_extract, "??", 0, NULL },
	{ SpvOpCompositeInsert, build_insert, "?\?=", 0, NULL },
	{ SpvOpCopyObject, build_copy, "?=", 0, NULL },
	{ SpvOpCopyLogical, build_copy, "??", 0, NULL },
	{ 0 },
};
