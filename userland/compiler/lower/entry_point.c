// SPDX-License-Identifier: MIT
/*
 * entry_points: add the function that an engine calls for each work-group, a mica_kernel_entry. It
 * shares the group's rows among the variants. The pass also states each kernel's lanes and scratch
 * memory.
 *
 * Needs group functions.
 * Leaves out inlining them, so that perf and gdb show which variant runs.
 */
#include "abi/dispatch.h"
#include "compiler/ir/pass.h"
#include "compiler/lower/internal.h"

/* Fewer items than this run faster one by one than under a mask. */
#define FEWEST_IN_LANES 3

static LLVMValueRef objects_are_small(LLVMBuilderRef b, const struct variant *variant)
{
	LLVMValueRef largest = item_load_field(b, ITEM_DISPATCH,
					       offsetof(struct mica_dispatch, largest_object), 64);

	if (variant->object_limit >= 63)
		return ir_bool(true);
	/* An index that wraps round moves its address by the limit, less the span of one chunk. */
	return IR(b, ICmp, LLVMIntULT, largest,
		  ir_i64((1LL << variant->object_limit) - (1LL << 16)));
}

static void state_scratch_needs(struct kernel *kernel, const struct variant *variant, bool last)
{
	struct mica_kernel_info *info = &kernel->info;
	bool may_go_singly = last && variant->object_limit < 63;

	info->lanes = MAX(info->lanes, variant->lanes);
	info->scratch_bytes = MAX(info->scratch_bytes, variant->frame_bytes);
	if (variant->suspends)
		info->scratch_item_bytes =
			MAX(info->scratch_item_bytes,
			    variant->frame_bytes / (may_go_singly ? 1 : variant->lanes));
}

static void call_variant_if(LLVMBuilderRef b, LLVMValueRef condition, const struct variant *variant,
			    LLVMValueRef start, LLVMValueRef step)
{
	LLVMBasicBlockRef after = ir_begin_if(b, condition);
	LLVMValueRef args[ITEM_PARAMETERS];

	for (unsigned int i = 0; i < ITEM_PARAMETERS; i++)
		args[i] = i <= ITEM_SCRATCH ?
				  LLVMGetParam(ir_function(b), i) :
				  LLVMGetPoison(LLVMTypeOf(LLVMGetParam(variant->function, i)));
	args[ITEM_X] = start;
	args[ITEM_ACTIVE] = step;
	ir_call(b, variant->function, args, ITEM_PARAMETERS);
	ir_enter(b, after);
}

/* Run @variant on what it can take of each row beyond @done items. Return how many are done then. */
static LLVMValueRef call_for_share(LLVMBuilderRef b, const struct kernel *kernel,
				   const struct variant *variant, LLVMValueRef done)
{
	LLVMValueRef share = group_whole_chunks(b, kernel, variant);
	LLVMValueRef fits = objects_are_small(b, variant), whole_rows, left;

	if (variant->partial)
		share = group_extent(b, kernel, 0);
	if (!group_shares_rows(kernel)) {
		whole_rows = IR(b, ICmp, LLVMIntEQ, share, group_extent(b, kernel, 0));
		fits = IR(b, And, fits, whole_rows);
	}
	left = IR(b, Sub, share, done);
	fits = IR(b, And, fits, IR(b, ICmp, LLVMIntSGE, left, ir_i32(FEWEST_IN_LANES)));
	call_variant_if(b, fits, variant, done, ir_i32(variant->lanes));
	return IR(b, Select, fits, share, done);
}

static void build_entry_point(struct kernel *kernel)
{
	g_autofree char *name = g_strconcat(MICA_KERNEL_SYMBOL_PREFIX, kernel->name, NULL);
	const struct variant *last = &kernel->variants[kernel->variant_count - 1];
	LLVMValueRef entry, done = ir_i32(0), step;
	LLVMTypeRef types[ITEM_PARAMETERS];
	SCOPED_BUILDER(b);

	for_each_variant(variant, kernel) {
		LLVMSetLinkage(variant->function, LLVMInternalLinkage);
		state_scratch_needs(kernel, variant, variant == last);
	}
	LLVMGetParamTypes(LLVMGlobalGetValueType(last->function), types);
	entry = LLVMAddFunction(LLVMGetGlobalParent(last->function), name,
				LLVMFunctionType(ir_void(), types, ITEM_SCRATCH + 1, false));
	ir_begin_body(b, entry);
	for (const struct variant *variant = kernel->variants; variant < last; variant++)
		done = call_for_share(b, kernel, variant, done);
	step = IR(b, Select, objects_are_small(b, last), ir_i32(last->lanes), ir_i32(1));
	call_variant_if(b, IR(b, ICmp, LLVMIntULT, done, group_extent(b, kernel, 0)), last, done,
			step);
	LLVMBuildRetVoid(b);
}

PASS(entry_points, FORM_GROUPS, .on_kernel = build_entry_point);
