// SPDX-License-Identifier: MIT
/*
 * queries: replace the primitives that ask about the launch by parameters and loads, and note what
 * the kernel can observe: its groups, barriers, sub-groups and the order of its items. A failure
 * becomes a call of the host's handler.
 *
 * Needs item functions.
 * Leaves out barriers and sub-group primitives, which stay calls.
 */
#include <string.h>

#include "abi/dispatch.h"
#include "compiler/builtins/failure.h"
#include "compiler/ir/assume.h"
#include "compiler/ir/pass.h"
#include "compiler/lower/internal.h"
#include "compiler/lower/lower.h"

#define DISPATCH_FIELD(b, field, index, bits)                                                 \
	item_load_field(b, ITEM_DISPATCH,                                                     \
			offsetof(struct mica_dispatch, field) + (size_t)(index) * (bits) / 8, \
			bits)

/* The queries that take a dimension. */
enum query {
	GLOBAL_ID,
	GLOBAL_SIZE,
	GLOBAL_OFFSET,
	/* These show how items are grouped. */
	LOCAL_ID,
	LOCAL_SIZE,
	ENQUEUED_LOCAL_SIZE,
	GROUP_ID,
	GROUP_COUNT,
	QUERIES,
};

static const struct {
	const char *name;
	/* The answer for a dimension that does not exist. */
	int otherwise;
} queries[QUERIES] = {
	[GLOBAL_ID] = { "__mica_global_id", 0 },
	[GLOBAL_SIZE] = { "__mica_global_size", 1 },
	[GLOBAL_OFFSET] = { "__mica_global_offset", 0 },
	[LOCAL_ID] = { "__mica_local_id", 0 },
	[LOCAL_SIZE] = { "__mica_local_size", 1 },
	[ENQUEUED_LOCAL_SIZE] = { "__mica_enqueued_local_size", 1 },
	[GROUP_ID] = { "__mica_group_id", 0 },
	[GROUP_COUNT] = { "__mica_group_count", 1 },
};

static void answer_queries(LLVMBuilderRef b, const struct kernel *kernel, unsigned int dimension,
			   LLVMValueRef *answers)
{
	uint32_t required = kernel->info.required_size[dimension];
	LLVMTypeRef size = ir_int(64);
	LLVMValueRef enqueued, first;

	answers[GLOBAL_SIZE] = DISPATCH_FIELD(b, global_size, dimension, 64);
	answers[GLOBAL_OFFSET] = kernel->relies_on.shape.flags & MICA_FACT_NO_OFFSET ?
					 ir_i64(0) :
					 DISPATCH_FIELD(b, global_offset, dimension, 64);
	answers[GROUP_COUNT] = DISPATCH_FIELD(b, group_count, dimension, 64);
	answers[GROUP_ID] = item_load_field(
		b, ITEM_GROUP, offsetof(struct mica_group, id) + dimension * sizeof(uint64_t), 64);
	answers[LOCAL_ID] = IR(b, ZExt, LLVMGetParam(kernel->item, ITEM_X + dimension), size);
	if (required == 1)
		answers[LOCAL_ID] = ir_i64(0);
	answers[LOCAL_SIZE] = IR(b, ZExt, item_group_size(b, kernel, dimension), size);
	enqueued = required ? ir_i32(required) : DISPATCH_FIELD(b, local_size, dimension, 32);
	answers[ENQUEUED_LOCAL_SIZE] = IR(b, ZExt, enqueued, size);
	first = IR(b, Mul, answers[GROUP_ID], answers[ENQUEUED_LOCAL_SIZE]);
	first = IR(b, Add, first, answers[GLOBAL_OFFSET]);
	answers[GLOBAL_ID] = IR(b, Add, first, answers[LOCAL_ID]);
}

static LLVMValueRef lower_query(LLVMBuilderRef b, struct kernel *kernel, LLVMValueRef call,
				enum query query, LLVMValueRef answers[3][QUERIES])
{
	LLVMValueRef dimension = LLVMGetOperand(call, 0), answer = ir_i64(queries[query].otherwise);

	if (query >= LOCAL_ID && LLVMGetFirstUse(call))
		kernel->info.flags &= ~MICA_KERNEL_IGNORES_GROUPS;
	for (unsigned int i = 0; i < 3; i++) {
		if (dimension == ir_i32(i))
			return answers[i][query];
		if (!LLVMIsAConstantInt(dimension))
			answer = IR(b, Select, IR(b, ICmp, LLVMIntEQ, dimension, ir_i32(i)),
				    answers[i][query], answer);
	}
	return answer;
}

static LLVMValueRef points_into(LLVMBuilderRef b, LLVMValueRef pointer, enum item_parameter start,
				LLVMValueRef size)
{
	LLVMValueRef base = IR(b, PtrToInt, LLVMGetParam(ir_function(b), start), ir_int(64));
	LLVMValueRef address = IR(b, PtrToInt, pointer, ir_int(64));

	return IR(b, ICmp, LLVMIntULT, IR(b, Sub, address, base), size);
}

static LLVMValueRef lower_address_space(LLVMBuilderRef b, LLVMValueRef pointer)
{
	unsigned int known = ir_base_space(pointer);
	LLVMValueRef space;

	if (known != SPACE_GENERIC)
		return ir_i32(known);
	space = IR(b, Select,
		   points_into(b, pointer, ITEM_LOCAL, DISPATCH_FIELD(b, local_bytes, 0, 64)),
		   ir_i32(SPACE_LOCAL), ir_i32(SPACE_GLOBAL));
	return IR(b, Select,
		  points_into(b, pointer, ITEM_SCRATCH, DISPATCH_FIELD(b, scratch_bytes, 0, 64)),
		  ir_i32(SPACE_PRIVATE), space);
}

/* What to put in place of @call, or NULL to keep it. */
static LLVMValueRef lower_call(LLVMBuilderRef b, struct kernel *kernel, LLVMValueRef call,
			       LLVMValueRef answers[3][QUERIES])
{
	for (enum query query = 0; query < QUERIES; query++)
		if (ir_calls(call, queries[query].name))
			return lower_query(b, kernel, call, query, answers);
	if (ir_calls(call, "__mica_work_dim"))
		return DISPATCH_FIELD(b, work_dim, 0, 32);
	if (ir_calls(call, "__mica_sub_group_size"))
		return ir_i32(kernel->info.sub_group_size);
	if (ir_calls(call, "__mica_address_space"))
		return lower_address_space(b, LLVMGetOperand(call, 0));
	if (ir_calls(call, ITEM_FAIL))
		return failure_call_handler(b, call);
	if (ir_calls(call, "__mica_printf_buffer")) {
		kernel->info.flags |= MICA_KERNEL_PRINTS;
		return IR(b, IntToPtr, DISPATCH_FIELD(b, printf_buffer, 0, 64), LLVMTypeOf(call));
	}

	kernel->info.flags &= ~MICA_KERNEL_IGNORES_GROUPS;
	if (ir_calls(call, "__mica_keep_item_order")) {
		kernel->keeps_item_order = true;
		return LLVMGetPoison(LLVMTypeOf(call));
	}
	if (ir_calls(call, ITEM_BARRIER))
		kernel->has_barriers = true;
	else
		kernel->uses_sub_groups = true;
	return NULL;
}

bool queries_show_groups(const char *name)
{
	static const char *const others[] = { "__mica_work_dim",
					      "__mica_sub_group_size",
					      "__mica_address_space",
					      "__mica_printf_buffer",
					      ITEM_FAIL,
					      NULL };

	for (enum query query = 0; query < LOCAL_ID; query++)
		if (!strcmp(name, queries[query].name))
			return false;
	return item_is_primitive(name) && !g_strv_contains(others, name);
}

/* Whether @id is cut into high and low bits, as into a warp and a place in it. */
static bool is_cut_up(LLVMValueRef id)
{
	for_each_use(use, id) {
		LLVMValueRef user = LLVMGetUser(use);
		LLVMOpcode opcode = ir_opcode(user);
		bool cuts = opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv ||
			    opcode == LLVMSRem || opcode == LLVMLShr || opcode == LLVMAShr ||
			    opcode == LLVMAnd;

		if ((cuts && LLVMIsAConstantInt(LLVMGetOperand(user, 1))) ||
		    (LLVMIsACastInst(user) && is_cut_up(user)))
			return true;
	}
	return false;
}

void queries_lower(struct kernel *kernel)
{
	LLVMValueRef answers[3][QUERIES];
	SCOPED_BUILDER(b);

	if (!kernel->info.required_size[0] && !kernel_takes_local_memory(kernel))
		kernel->info.flags |= MICA_KERNEL_IGNORES_GROUPS;
	/* An offset would hide where chunks start: see analysis/alignment.h. */
	for_each_in_function(call, kernel->item)
		if (ir_calls(call, queries[GLOBAL_ID].name) && is_cut_up(call))
			assume_flag(kernel, MICA_FACT_NO_OFFSET);
	ir_position_after_phis(b, LLVMGetEntryBasicBlock(kernel->item));
	for (unsigned int i = 0; i < 3; i++) {
		answer_queries(b, kernel, i, answers[i]);
		if (kernel->info.required_size[i])
			item_limit_parameter(kernel->item, ITEM_X + i,
					     kernel->info.required_size[i]);
	}
	for_each_in_function(call, kernel->item) {
		LLVMValueRef value;

		if (!item_is_primitive(ir_callee(call)))
			continue;
		LLVMPositionBuilderBefore(b, call);
		value = lower_call(b, kernel, call, answers);
		if (value)
			ir_replace(call, value);
	}
}

PASS(queries, FORM_ITEMS, .on_kernel = queries_lower);
