// SPDX-License-Identifier: MIT
#include "compiler/entry_point.h"

#include <stddef.h>

#include "abi/dispatch.h"
#include "compiler/group.h"
#include "compiler/item.h"

/* Fewer items than this run faster one by one than under a mask. */
#define FEWEST_IN_LANES 3

static void call_variant(LLVMBuilderRef b, const struct variant *variant, LLVMValueRef start,
			 LLVMValueRef step)
{
	LLVMTypeRef types[ITEM_PARAMETERS];
	LLVMValueRef args[ITEM_PARAMETERS];

	LLVMGetParamTypes(LLVMGlobalGetValueType(variant->function), types);
	for (unsigned int i = 0; i < ITEM_PARAMETERS; i++)
		args[i] = i <= ITEM_SCRATCH ? LLVMGetParam(ir_function(b), i) :
					      LLVMGetPoison(types[i]);
	args[ITEM_X] = start;
	args[ITEM_ACTIVE] = step;
	ir_call(b, variant->function, args, ITEM_PARAMETERS);
}

static LLVMValueRef objects_are_small(LLVMBuilderRef b, const struct variant *variant)
{
	LLVMValueRef largest = item_load_field(b, ITEM_DISPATCH,
					       offsetof(struct mica_dispatch, largest_object), 64);

	if (variant->object_limit >= 63)
		return ir_constant(ir_int(1), true);
	/* A wrap moves an address by the limit, less the span of one chunk. */
	return LLVMBuildICmp(b, LLVMIntULT, largest,
			     ir_i64((1LL << variant->object_limit) - (1LL << 16)), "");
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

/* Run @variant if @condition holds. */
static void call_variant_if(LLVMBuilderRef b, LLVMValueRef condition, const struct variant *variant,
			    LLVMValueRef start, LLVMValueRef step)
{
	LLVMBasicBlockRef chosen = ir_new_block(b, ""), after = ir_new_block(b, "");

	LLVMBuildCondBr(b, condition, chosen, after);
	LLVMPositionBuilderAtEnd(b, chosen);
	call_variant(b, variant, start, step);
	LLVMBuildBr(b, after);
	LLVMPositionBuilderAtEnd(b, after);
}

/* Run @variant on what it can take of each row beyond @done items. Return how many are done then. */
static LLVMValueRef call_for_share(LLVMBuilderRef b, const struct kernel *kernel,
				   const struct variant *variant, LLVMValueRef done)
{
	LLVMValueRef share = group_whole_chunks(b, kernel, variant),
		     fits = objects_are_small(b, variant);

	if (variant->partial)
		share = group_extent(b, kernel, 0);
	if (!group_shares_rows(kernel))
		fits = LLVMBuildAnd(
			b, fits, LLVMBuildICmp(b, LLVMIntEQ, share, group_extent(b, kernel, 0), ""),
			"");
	fits = LLVMBuildAnd(b, fits,
			    LLVMBuildICmp(b, LLVMIntSGE, LLVMBuildSub(b, share, done, ""),
					  ir_i32(FEWEST_IN_LANES), ""),
			    "");
	call_variant_if(b, fits, variant, done, ir_i32(variant->lanes));
	return LLVMBuildSelect(b, fits, share, done, "");
}

void entry_point_build(struct kernel *kernel)
{
	g_autofree char *name = g_strconcat(MICA_KERNEL_SYMBOL_PREFIX, kernel->name, NULL);
	const struct variant *last = &kernel->variants[kernel->variant_count - 1];
	LLVMValueRef entry, done = ir_i32(0), step;
	LLVMTypeRef types[ITEM_PARAMETERS];
	SCOPED_BUILDER(b);

	for (const struct variant *variant = kernel->variants; variant <= last; variant++) {
		LLVMSetLinkage(variant->function, LLVMInternalLinkage);
		state_scratch_needs(kernel, variant, variant == last);
	}
	LLVMGetParamTypes(LLVMGlobalGetValueType(last->function), types);
	entry = LLVMAddFunction(LLVMGetGlobalParent(last->function), name,
				LLVMFunctionType(LLVMVoidTypeInContext(ir_context), types,
						 ITEM_SCRATCH + 1, false));
	LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(ir_context, entry, "entry"));
	for (const struct variant *variant = kernel->variants; variant < last; variant++)
		done = call_for_share(b, kernel, variant, done);
	step = LLVMBuildSelect(b, objects_are_small(b, last), ir_i32(last->lanes), ir_i32(1), "");
	call_variant_if(b, LLVMBuildICmp(b, LLVMIntULT, done, group_extent(b, kernel, 0), ""), last,
			done, step);
	LLVMBuildRetVoid(b);
}
