// SPDX-License-Identifier: MIT
/* Vector loads and stores, copies by a whole work-group, and the generic address space. */
#include <string.h>

#include "compiler/builtins/internal.h"

enum access_flag {
	ACCESS_HALVES = 1 << 0, /* memory holds halves, whatever the value's type */
	ACCESS_PADDED = 1 << 1, /* vectors of three lie four elements apart */
};

struct access {
	LLVMTypeRef type;
	LLVMValueRef address;
	enum rounding rounding;
};

/* Describe a vload or vstore of a @value_type. Its last two arguments are an offset and a pointer. */
static bool locate(struct body *body, LLVMTypeRef value_type, struct access *access)
{
	LLVMValueRef *last = &body->arguments[body->signature.count - 1], index;
	unsigned int flags = body->generator->variant, stride = ir_element_count(value_type);

	if (stride == 3 && flags & ACCESS_PADDED)
		stride = 4;
	access->type = flags & ACCESS_HALVES ? reals_like(value_type, 16) : value_type;
	access->rounding = ROUND_TO_EVEN;
	if (!parse_rounding(body->suffix + strspn(body->suffix, "0123456789"), &access->rounding))
		return false;
	index = BUILD(body, Mul, last[-1], ir_constant(LLVMTypeOf(last[-1]), stride));
	access->address =
		BUILD(body, InBoundsGEP2, ir_element_type(access->type), last[0], &index, 1);
	return true;
}

static LLVMValueRef emit_vload(struct body *body)
{
	struct access access;
	LLVMValueRef value;

	if (!locate(body, body->result, &access))
		return NULL;
	value = ir_load(body->builder, access.type, access.address, element_bits(access.type) / 8);
	return access.type == body->result ? value : BUILD(body, FPExt, value, body->result);
}

static LLVMValueRef emit_vstore(struct body *body)
{
	LLVMValueRef value = body->arguments[0];
	struct access access;

	if (!locate(body, LLVMTypeOf(value), &access))
		return NULL;
	if (access.type != LLVMTypeOf(value))
		value = convert_real(body, value, access.type, access.rounding);
	return ir_store(body->builder, value, access.address, element_bits(access.type) / 8);
}

/* The stride of a strided copy applies to the side that is not in local memory. */
static LLVMValueRef copied_element(struct body *body, LLVMTypeRef type, LLVMValueRef base,
				   LLVMValueRef index)
{
	bool is_strided = body->generator->variant;

	if (is_strided && ir_space(base) != SPACE_LOCAL)
		index = BUILD(body, Mul, index, body->arguments[3]);
	return BUILD(body, InBoundsGEP2, type, base, &index, 1);
}

/* The items share the elements out and copy them at once. Waiting for the copy is a barrier. */
static LLVMValueRef emit_async_copy(struct body *body)
{
	LLVMValueRef *x = body->arguments, count = x[2], first, step, index, value, next;
	struct parameter element = body->signature.parameters[0];
	LLVMBuilderRef b = body->builder;
	LLVMBasicBlockRef entry = LLVMGetInsertBlock(b), loop, after;
	LLVMTypeRef size_type = LLVMTypeOf(count), type;

	element.width += element.width == 3;
	type = parameter_type(&element);
	first = CALL(body, "_Z19get_local_linear_idv", size_type);
	step = CALL(body, "__cl_group_items", size_type);
	after = ir_begin_if(b, BUILD(body, ICmp, LLVMIntULT, first, count));

	loop = LLVMGetInsertBlock(b);
	index = BUILD(body, Phi, size_type);
	value = ir_load(b, type, copied_element(body, type, x[1], index), element.bits / 8);
	ir_store(b, value, copied_element(body, type, x[0], index), element.bits / 8);
	next = BUILD(body, Add, index, step);
	ir_add_incoming(index, first, entry);
	ir_add_incoming(index, next, loop);
	LLVMBuildCondBr(b, BUILD(body, ICmp, LLVMIntULT, next, count), loop, after);

	LLVMPositionBuilderAtEnd(b, after);
	return x[body->signature.count - 1];
}

/* The processor's own prefetchers serve the patterns that a hint could describe. */
static LLVMValueRef emit_prefetch(struct body *body)
{
	return body->arguments[0];
}

static LLVMValueRef points_into(struct body *body, unsigned int space)
{
	LLVMValueRef any = BUILD(body, PointerCast, body->arguments[0], ir_pointer(SPACE_GENERIC));
	LLVMValueRef actual = CALL(body, "__mica_address_space", ir_int(32), any);

	return BUILD(body, ICmp, LLVMIntEQ, actual, ir_i32(space));
}

static LLVMValueRef emit_to_space(struct body *body)
{
	LLVMValueRef is_there = points_into(body, body->generator->variant);

	return BUILD(body, Select, is_there,
		     BUILD(body, PointerCast, body->arguments[0], body->result),
		     LLVMConstNull(body->result));
}

static LLVMValueRef emit_get_fence(struct body *body)
{
	return BUILD(body, Select, points_into(body, SPACE_LOCAL), ir_i32(FENCE_LOCAL),
		     ir_i32(FENCE_GLOBAL));
}

const struct generator memory_generators[] = {
	{ "__to_global", "?", emit_to_space, SPACE_GLOBAL, NULL },
	{ "__to_local", "?", emit_to_space, SPACE_LOCAL, NULL },
	{ "__to_private", "?", emit_to_space, SPACE_PRIVATE, NULL },
	{ "async_work_group_copy", "ppi?", emit_async_copy, false, NULL },
	{ "async_work_group_strided_copy", "ppii?", emit_async_copy, true, NULL },
	{ "get_fence", "P", emit_get_fence, 0, NULL },
	{ "prefetch", "Pi", emit_prefetch, 0, NULL },
	{ "vload_half*", "ip", emit_vload, ACCESS_HALVES, NULL },
	{ "vloada_half*", "ip", emit_vload, ACCESS_HALVES | ACCESS_PADDED, NULL },
	{ "vload*", "ip", emit_vload, 0, NULL },
	{ "vstore_half*", "fip", emit_vstore, ACCESS_HALVES, NULL },
	{ "vstorea_half*", "fip", emit_vstore, ACCESS_HALVES | ACCESS_PADDED, NULL },
	{ "vstore*", "nip", emit_vstore, 0, NULL },
	{ "wait_group_events", "iP", emit_barrier, 0, NULL },
	{ 0 },
};
