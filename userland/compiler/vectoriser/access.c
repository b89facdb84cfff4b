// SPDX-License-Identifier: MIT
#include "compiler/vectoriser/access.h"

#define MOST_SHIFT 8

LLVMValueRef annotate(const struct access *access, LLVMValueRef emitted)
{
	if (!access->may_leave_object)
		ir_copy_alias_scopes(emitted, access->instruction);
	if (ir_address(emitted))
		LLVMSetVolatile(emitted, LLVMGetVolatile(access->instruction));
	return emitted;
}

LLVMValueRef load_part(const struct vectoriser *v, const struct access *access, LLVMTypeRef type,
		       LLVMValueRef address)
{
	return annotate(access, ir_load(v->b, type, address, access->align));
}

LLVMValueRef ends_in_its_page(const struct vectoriser *v, LLVMValueRef start, int64_t bytes)
{
	LLVMValueRef within = IR(v->b, And, IR(v->b, PtrToInt, start, ir_int(64)),
				 ir_i64(v->target->page_bytes - 1));

	return IR(v->b, ICmp, LLVMIntSLE, within, ir_i64(v->target->page_bytes - bytes));
}

bool is_in_own_memory(const struct access *access)
{
	unsigned int space = ir_base_space(access->address);

	return space == SPACE_LOCAL || space == SPACE_PRIVATE;
}

void rely_on_bits(struct vectoriser *v, const struct access *access, unsigned int bits)
{
	if (!is_in_own_memory(access))
		v->object_limit = MIN(v->object_limit, bits);
}

LLVMValueRef varying_index(const struct vectoriser *v, LLVMValueRef address, int64_t *scale)
{
	LLVMValueRef value = address;
	int64_t field_offset;

	*scale = 1;
	while (ir_opcode(value) == LLVMGetElementPtr) {
		int varying = -1;

		for (int i = 0; i < LLVMGetNumOperands(value); i++) {
			if (is_uniform(v, LLVMGetOperand(value, i)))
				continue;
			if (varying >= 0)
				return value;
			varying = i;
		}
		if (varying > 0)
			*scale = ir_index_scale(v->layout, value, varying, &field_offset);
		value = LLVMGetOperand(value, varying);
	}
	return value;
}

LLVMValueRef tested_index(struct vectoriser *v, const struct access *access, int64_t *scale)
{
	LLVMValueRef value = varying_index(v, access->address, scale), source;

	if (LLVMTypeOf(value) != ir_int(64) && !ir_is(LLVMTypeOf(value), LLVMPointerTypeKind)) {
		*scale = 1;
		return access->address;
	}
	/* An offset in bytes, as for a pixel. */
	if (ir_opcode(value) == LLVMShl && ir_is_extension(LLVMGetOperand(value, 0)) &&
	    LLVMIsAConstantInt(LLVMGetOperand(value, 1)) &&
	    LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1)) <= MOST_SHIFT) {
		*scale *= 1 << LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
		value = LLVMGetOperand(value, 0);
	}
	if (!ir_is_extension(value))
		return value;
	source = LLVMGetOperand(value, 0);
	if (LLVMTypeOf(source) != ir_int(32) || !*scale || !access->bounded)
		return value;
	rely_on_bits(v, access, 32 + __builtin_ctzll(*scale));
	return source;
}
