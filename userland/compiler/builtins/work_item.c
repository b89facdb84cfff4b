// SPDX-License-Identifier: MIT
/* The work-item functions, barriers and clocks: primitives or intrinsics under another name. */
#include "compiler/builtins/internal.h"

static LLVMValueRef emit_call(struct body *body)
{
	return ir_call_named(body->builder, body->generator->callee, body->result, body->arguments,
			     body->signature.count);
}

static LLVMValueRef emit_scoped_barrier(struct body *body)
{
	return CALL(body, body->generator->callee, body->result, body->arguments[0],
		    argument_or(body, 1, SCOPE_WORK_GROUP));
}

/* One counter serves every scope. A uint2 has its low half first. */
static LLVMValueRef emit_clock(struct body *body)
{
	static const char *const scopes[] = { "device", "work_group", "sub_group", NULL };
	const char *scope = body->suffix;
	LLVMValueRef ticks;

	skip_prefix(&scope, "hilo_");
	if (!body->target->backend->has_clock || !g_strv_contains(scopes, scope))
		return NULL;
	ticks = ir_call_named(body->builder, "llvm.readcyclecounter", ir_int(64), NULL, 0);
	return BUILD(body, BitCast, ticks, body->result);
}

const struct generator work_item_generators[] = {
	{ "barrier", "i", emit_scoped_barrier, 0, ITEM_BARRIER },
	{ "clock_read_*", "", emit_clock, 0, NULL },
	{ "get_enqueued_local_size", "i", emit_call, 0, "__mica_enqueued_local_size" },
	{ "get_global_id", "i", emit_call, 0, "__mica_global_id" },
	{ "get_global_offset", "i", emit_call, 0, "__mica_global_offset" },
	{ "get_global_size", "i", emit_call, 0, "__mica_global_size" },
	{ "get_group_id", "i", emit_call, 0, "__mica_group_id" },
	{ "get_local_id", "i", emit_call, 0, "__mica_local_id" },
	{ "get_local_size", "i", emit_call, 0, "__mica_local_size" },
	{ "get_max_sub_group_size", "", emit_call, 0, "__mica_sub_group_size" },
	{ "get_num_groups", "i", emit_call, 0, "__mica_group_count" },
	{ "get_work_dim", "", emit_call, 0, "__mica_work_dim" },
	{ "sub_group_barrier", "i|i", emit_scoped_barrier, 0, ITEM_SUB_GROUP_BARRIER },
	{ "work_group_barrier", "i|i", emit_scoped_barrier, 0, ITEM_BARRIER },
	{ 0 },
};
