// SPDX-License-Identifier: MIT
/*
 * local_variables: replace the local variables that a kernel uses by places in its group's block of
 * local memory.
 *
 * Needs item functions.
 * Leaves out local arguments, which the runtime places after these.
 */
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"
#include "compiler/ir/remap.h"
#include "compiler/lower/lower.h"

static LLVMValueRef place(LLVMBuilderRef b, LLVMValueRef variable, void *data)
{
	struct kernel *kernel = data;
	LLVMTypeRef type = LLVMGlobalGetValueType(variable);
	uint64_t size, alignment;

	if (ir_space(variable) != SPACE_LOCAL)
		return variable;
	size = ir_object_bytes(variable);
	/* Rows of an array that start on cache lines are not split by vector accesses. */
	alignment = MAX(LLVMGetAlignment(variable), size >= 64 ? 64 : 1);
	kernel->info.flags &= ~MICA_KERNEL_IGNORES_GROUPS;
	return item_place_object(b, ITEM_LOCAL, &kernel->info.local_bytes, size,
				 MAX(alignment, LLVMABIAlignmentOfType(ir_layout(variable), type)));
}

void local_place_variables(struct kernel *kernel)
{
	relocate_variables(kernel->item, place, kernel);
}

PASS(local_variables, FORM_ITEMS, .on_kernel = local_place_variables);
