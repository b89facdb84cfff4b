// SPDX-License-Identifier: MIT
#include "compiler/analysis/invariants.h"

#include <llvm-c/Analysis.h>

#include "compiler/analysis/cfg.h"
#include "compiler/ir/item.h"

const char *form_name(unsigned int forms)
{
	static const char *const names[] = {
		"source functions", "item functions with calls", "inlined item functions",
		"variants",	    "chunk functions",		 "group functions",
	};

	return names[__builtin_ctz(forms)];
}

static bool leaves_loop_without_phi(const struct cfg *cfg, LLVMValueRef value)
{
	const struct node *node = cfg_node(cfg, LLVMGetInstructionParent(value));

	for_each_use(use, value) {
		LLVMValueRef user = LLVMGetUser(use);
		LLVMBasicBlockRef block = LLVMGetInstructionParent(user);

		if (node && cfg_node(cfg, block) && !LLVMIsAPHINode(user) &&
		    !loop_has_block(node->loop, block))
			return true;
	}
	return false;
}

/* These two return what is wrong, or NULL. cfg_create() itself rejects loops of the wrong shape. */
static const char *function_fault(const struct kernel *kernel, LLVMValueRef function)
{
	SCOPED_CFG cfg = kernel->canonical ? cfg_create(function) : NULL;

	for_each_in_function(value, function) {
		if (cfg && leaves_loop_without_phi(cfg, value))
			return "a value leaves its loop without a phi";
		if (kernel->program->form == FORM_GROUPS &&
		    (item_is_primitive(ir_callee(value)) || ir_calls(value, ITEM_YIELD)))
			return "a primitive is left in a group function";
	}
	return NULL;
}

static const char *kernel_fault(const struct kernel *kernel)
{
	bool sees_order = kernel->uses_sub_groups || kernel->keeps_item_order;
	const char *fault;

	if (kernel->info.flags & MICA_KERNEL_DEFERRED)
		return NULL;
	if ((kernel->program->form >= FORM_VARIANTS) != (kernel->variant_count > 0) ||
	    !kernel->item == !kernel->variant_count)
		return "it lacks the functions of its form";
	if (kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS &&
	    (sees_order || kernel->has_barriers || kernel->polls || kernel->info.local_bytes))
		return "it may be regrouped, though it can observe its groups";
	if (sees_order && kernel->axis)
		return "its items are reordered, though it can observe their order";
	fault = kernel->item ? function_fault(kernel, kernel->item) : NULL;
	for (unsigned int i = 0; !fault && i < kernel->variant_count; i++)
		fault = function_fault(kernel, kernel->variants[i].function);
	return fault;
}

void invariants_check(const struct program *program, const char *pass)
{
	char *message;

	if (LLVMVerifyModule(program->module, LLVMReturnStatusAction, &message))
		ir_internal_error(g_strdup_printf("after pass '%s': %s", pass, message));
	LLVMDisposeMessage(message);
	for_each_kernel(kernel, program) {
		const char *fault = kernel_fault(kernel);

		if (fault)
			ir_internal_error(g_strdup_printf("after pass '%s', in kernel '%s': %s",
							  pass, kernel->name, fault));
	}
}
