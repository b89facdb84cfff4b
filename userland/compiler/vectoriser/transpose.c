// SPDX-License-Identifier: MIT
/*
 * Memory holds the elements of one item's vector together; a wide form holds the lanes of one
 * element together. Each step between them shuffles two vectors of one chunk's width, because LLVM
 * takes anything larger apart element by element.
 */
#include <string.h>

#include "compiler/vectoriser/internal.h"

LLVMValueRef shuffle(const struct vectoriser *v, LLVMValueRef a, LLVMValueRef b, const int *indices,
		     unsigned int count)
{
	LLVMValueRef selector[MICA_MAX_LANES];

	for (unsigned int i = 0; i < count; i++)
		selector[i] = indices[i] < 0 ? LLVMGetPoison(ir_int(32)) : ir_i32(indices[i]);
	return LLVMBuildShuffleVector(v->b, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
				      LLVMConstVector(selector, count), "");
}

LLVMValueRef slice(const struct vectoriser *v, LLVMValueRef vector, unsigned int start,
		   unsigned int count)
{
	unsigned int size = LLVMGetVectorSize(LLVMTypeOf(vector));
	int indices[MICA_MAX_LANES];

	if (!start && count == size)
		return vector;
	/* Past the end it repeats, so that no element is undefined. */
	for (unsigned int i = 0; i < count; i++)
		indices[i] = (int)((start + i) % size);
	return shuffle(v, vector, NULL, indices, count);
}

LLVMValueRef concatenate(const struct vectoriser *v, LLVMValueRef *parts, unsigned int count)
{
	int indices[MICA_MAX_LANES];

	for (int i = 0; i < MICA_MAX_LANES; i++)
		indices[i] = i;
	for (; count > 1; count /= 2) {
		unsigned int size = 2 * LLVMGetVectorSize(LLVMTypeOf(parts[0]));

		for (size_t i = 0; i < count / 2; i++)
			parts[i] = shuffle(v, parts[2 * i], parts[2 * i + 1], indices, size);
	}
	return parts[0];
}

/* One perfect shuffle of the sequence that @pieces make up, or its inverse. */
static void riffle(const struct vectoriser *v, LLVMValueRef *pieces, unsigned int count, bool undo)
{
	LLVMValueRef before[MAX_ELEMENTS];
	int indices[MICA_MAX_LANES];
	unsigned int half = count / 2;

	memcpy(before, pieces, count * sizeof(LLVMValueRef));
	for (unsigned int side = 0; side < 2; side++) {
		for (unsigned int i = 0; i < v->lanes; i++)
			indices[i] = (int)(undo ? 2 * i + side :
						  (side * v->lanes + i) / 2 + i % 2 * v->lanes);
		for (size_t p = 0; p < half; p++) {
			if (undo)
				pieces[(size_t)side * half + p] = shuffle(
					v, before[2 * p], before[2 * p + 1], indices, v->lanes);
			else
				pieces[2 * p + side] =
					shuffle(v, before[p], before[half + p], indices, v->lanes);
		}
	}
}

void to_pieces(const struct vectoriser *v, LLVMValueRef wide, LLVMValueRef *pieces,
	       unsigned int count)
{
	if (ir_is(LLVMTypeOf(wide), LLVMVectorTypeKind)) {
		pieces[0] = wide;
		return;
	}
	for (unsigned int i = 0; i < count; i++)
		pieces[i] = LLVMBuildExtractValue(v->b, wide, i, "");
	for (unsigned int round = 1; round < count; round *= 2)
		riffle(v, pieces, count, false);
}

LLVMValueRef from_pieces(const struct vectoriser *v, LLVMValueRef *pieces, unsigned int count)
{
	LLVMValueRef wide = LLVMGetPoison(LLVMArrayType2(LLVMTypeOf(pieces[0]), count));

	if (count == 1)
		return pieces[0];
	for (unsigned int round = 1; round < count; round *= 2)
		riffle(v, pieces, count, true);
	for (unsigned int i = 0; i < count; i++)
		wide = LLVMBuildInsertValue(v->b, wide, pieces[i], i, "");
	return wide;
}

static unsigned int element_bits(const struct vectoriser *v, LLVMTypeRef type)
{
	return LLVMSizeOfTypeInBits(v->layout, ir_element_type(type));
}

static LLVMValueRef element_as_integer(const struct vectoriser *v, LLVMValueRef wide,
				       LLVMTypeRef type, unsigned int index)
{
	if (is_aggregate(type))
		wide = LLVMBuildExtractValue(v->b, wide, index, "");
	return LLVMBuildBitCast(v->b, wide, wide_type(v, ir_int(element_bits(v, type))), "");
}

/* Bits from @start on of a value of type @from, as an integer of @size bits in each lane. */
static LLVMValueRef bit_field(const struct vectoriser *v, LLVMValueRef wide, LLVMTypeRef from,
			      unsigned int start, unsigned int size)
{
	LLVMTypeRef type = wide_type(v, ir_int(size));
	unsigned int step = element_bits(v, from);
	LLVMValueRef field = element_as_integer(v, wide, from, start / step);

	if (step >= size) {
		field = LLVMBuildLShr(v->b, field, ir_constant(LLVMTypeOf(field), start % step),
				      "");
		return LLVMBuildTruncOrBitCast(v->b, field, type, "");
	}
	field = LLVMConstNull(type);
	for (unsigned int done = 0; done < size; done += step) {
		LLVMValueRef part = element_as_integer(v, wide, from, (start + done) / step);

		/* The spare element of a 3-vector must not spoil its neighbours. */
		part = LLVMBuildZExt(v->b, LLVMBuildFreeze(v->b, part, ""), type, "");
		field = LLVMBuildOr(v->b, field,
				    LLVMBuildShl(v->b, part, ir_constant(type, done), ""), "");
	}
	return field;
}

LLVMValueRef wide_bitcast(const struct vectoriser *v, LLVMValueRef wide, LLVMTypeRef from,
			  LLVMTypeRef to)
{
	unsigned int size = element_bits(v, to), step = element_bits(v, from);
	LLVMValueRef result = LLVMGetPoison(wide_type(v, to));

	if (from == to)
		return wide;
	if (MAX(size, step) % MIN(size, step))
		return NULL;
	for (unsigned int i = 0; i < ir_element_count(to); i++) {
		LLVMValueRef element =
			LLVMBuildBitCast(v->b, bit_field(v, wide, from, i * size, size),
					 wide_type(v, ir_element_type(to)), "");

		result = is_aggregate(to) ? LLVMBuildInsertValue(v->b, result, element, i, "") :
					    element;
	}
	return result;
}
