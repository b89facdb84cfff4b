// SPDX-License-Identifier: MIT
/*
 * ptx_converge: start each builtin that all items of a sub-group must call together with a barrier
 * of the sub-group, since the threads of a warp may have drifted apart.
 *
 * Needs the builtins to be defined.
 * Leaves out the non-uniform builtins, which take the items that happen to be active.
 */
#include "compiler/ir/item.h"
#include "compiler/ir/own_names.h"
#include "compiler/target/ptx/internal.h"

static void converge(LLVMValueRef builtin)
{
	static const char *const uniform[] = { "sub_group_all", "sub_group_any",
					       "sub_group_reduce_", "sub_group_scan_" };
	g_autofree char *name = own_names_in_source(builtin);
	SCOPED_BUILDER(b);
	struct body body = { .module = LLVMGetGlobalParent(builtin), .builder = b };

	ir_position_after_phis(b, LLVMGetEntryBasicBlock(builtin));
	for (size_t i = 0; i < G_N_ELEMENTS(uniform); i++)
		if (!own_names_has(builtin) && g_str_has_prefix(name, uniform[i]))
			emit_sub_group_barrier(&body);
}

PASS(ptx_converge, FORM_SOURCE, .on_function = converge);
