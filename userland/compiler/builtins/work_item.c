// SPDX-License-Identifier: MIT
/* The work-item functions and barriers that are primitives under another name. */
#include "compiler/builtins/body.h"

static LLVMValueRef emit_sub_group_barrier(struct body *body)
{
	return call_function(body, "__mica_sub_group_barrier", body->result, NULL, 0);
}

/* A barrier's flags and scope do not matter: x86 makes stores visible to all cores in order. */
const struct generator work_item_generators[] = {
	{ "barrier", "i", emit_barrier, 0, NULL },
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
	{ "sub_group_barrier", "i|i", emit_sub_group_barrier, 0, NULL },
	{ "work_group_barrier", "i|i", emit_barrier, 0, NULL },
	{ 0 },
};
