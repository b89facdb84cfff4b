// SPDX-License-Identifier: MIT
/* A bitcast between an item's vectors regroups bits within each lane, with shifts. */
#include "compiler/vectoriser/internal.h"

static unsigned int element_bits(const struct vectoriser *v, LLVMTypeRef type)
{
	return LLVMSizeOfTypeInBits(v->layout, ir_element_type(type));
}

static LLVMValueRef element_as_integer(const struct vectoriser *v, LLVMValueRef wide,
				       LLVMTypeRef type, unsigned int index)
{
	if (ir_is_aggregate(type))
		wide = IR(v->b, ExtractValue, wide, index);
	return IR(v->b, BitCast, wide, wide_type(v, ir_int(element_bits(v, type))));
}

/* Bits from @start on of a value of type @from, as an integer of @size bits in each lane. */
static LLVMValueRef bit_field(const struct vectoriser *v, LLVMValueRef wide, LLVMTypeRef from,
			      unsigned int start, unsigned int size)
{
	LLVMTypeRef type = wide_type(v, ir_int(size));
	unsigned int step = element_bits(v, from);
	LLVMValueRef field = element_as_integer(v, wide, from, start / step);

	if (step >= size) {
		field = IR(v->b, LShr, field, ir_constant(LLVMTypeOf(field), start % step));
		return IR(v->b, TruncOrBitCast, field, type);
	}
	field = LLVMConstNull(type);
	for (unsigned int done = 0; done < size; done += step) {
		LLVMValueRef part = element_as_integer(v, wide, from, (start + done) / step);

		/* The spare element of a 3-vector must not spoil its neighbours. */
		part = IR(v->b, ZExt, IR(v->b, Freeze, part), type);
		field = IR(v->b, Or, field, IR(v->b, Shl, part, ir_constant(type, done)));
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
		LLVMValueRef element = IR(v->b, BitCast, bit_field(v, wide, from, i * size, size),
					  wide_type(v, ir_element_type(to)));

		result = ir_is_aggregate(to) ? IR(v->b, InsertValue, result, element, i) : element;
	}
	return result;
}
