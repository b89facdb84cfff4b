// SPDX-License-Identifier: MIT
/*
 * global_ids: find the global ids and sizes that a kernel spells out.
 *
 * Code that began as CUDA writes group id * local size + local id. Where all groups have one size,
 * that is the global id less its offset, and a kernel that asks for nothing else can be regrouped.
 *
 * Needs the queries still to be calls.
 * Leaves out kernels whose groups may differ in size, and sums that are cut to fewer than 32 bits.
 */
#include "compiler/ir/assume.h"
#include "compiler/ir/pass.h"

/* Look through integer casts that keep at least 32 bits, and lower *@bits to the fewest kept. */
static LLVMValueRef without_casts(LLVMValueRef value, unsigned int *bits)
{
	for (;; value = LLVMGetOperand(value, 0)) {
		*bits = MIN(*bits, LLVMGetIntTypeWidth(LLVMTypeOf(value)));
		if (*bits < 32 || (!LLVMIsATruncInst(value) && !ir_is_extension(value)))
			return value;
	}
}

/* Whether @value is the query @name, whose answers all fit an int, about @dimension. */
static bool is_small_query(LLVMValueRef value, const char *name, LLVMValueRef dimension)
{
	unsigned int bits = 64;

	value = without_casts(value, &bits);
	return ir_calls(value, name) && LLVMGetOperand(value, 0) == dimension;
}

/* If the low *@bits of @value are those of the query @name times the local size, that query. */
static LLVMValueRef times_local_size(LLVMValueRef value, const char *name, unsigned int *bits)
{
	value = without_casts(value, bits);
	for (int side = 0; side < 2 && ir_opcode(value) == LLVMMul && *bits >= 32; side++) {
		unsigned int kept = *bits;
		LLVMValueRef query = without_casts(LLVMGetOperand(value, side), &kept);

		if (ir_calls(query, name) &&
		    is_small_query(LLVMGetOperand(value, !side), "__mica_local_size",
				   LLVMGetOperand(query, 0))) {
			*bits = kept;
			return query;
		}
	}
	return NULL;
}

static bool needs_only(LLVMValueRef value, unsigned int bits)
{
	if (LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= bits)
		return true;
	for_each_use(use, value)
		if (!LLVMIsATruncInst(LLVMGetUser(use)) || !needs_only(LLVMGetUser(use), bits))
			return false;
	return true;
}

/* The query @name, about the dimension of @model. */
static LLVMValueRef ask(LLVMBuilderRef b, const char *name, LLVMValueRef model)
{
	return ir_call_named(b, name, LLVMTypeOf(model), VALUES(LLVMGetOperand(model, 0)));
}

static LLVMValueRef as_global_id(LLVMBuilderRef b, LLVMValueRef sum)
{
	for (int side = 0; side < 2; side++) {
		unsigned int bits = 64;
		LLVMValueRef group =
			times_local_size(LLVMGetOperand(sum, side), "__mica_group_id", &bits);
		LLVMValueRef id;

		if (!group || !needs_only(sum, bits) ||
		    !is_small_query(LLVMGetOperand(sum, !side), "__mica_local_id",
				    LLVMGetOperand(group, 0)))
			continue;
		id = ask(b, "__mica_global_id", group);
		return IR(b, Sub, id, ask(b, "__mica_global_offset", group));
	}
	return NULL;
}

static LLVMValueRef as_global_size(LLVMBuilderRef b, LLVMValueRef product)
{
	unsigned int bits = 64;
	LLVMValueRef count = times_local_size(product, "__mica_group_count", &bits);

	return count && needs_only(product, bits) ? ask(b, "__mica_global_size", count) : NULL;
}

static void recognise_global_ids(struct kernel *kernel)
{
	bool uniform = kernel->info.flags & MICA_KERNEL_UNIFORM_GROUPS, any = false;
	SCOPED_BUILDER(b);

	if (!uniform && !(kernel->program->facts.shape.flags & MICA_FACT_WHOLE_GROUPS))
		return;
	for_each_in_function(value, kernel->item) {
		LLVMValueRef global;

		if ((ir_opcode(value) != LLVMAdd && ir_opcode(value) != LLVMMul) ||
		    (LLVMTypeOf(value) != ir_int(32) && LLVMTypeOf(value) != ir_int(64)))
			continue;
		LLVMPositionBuilderBefore(b, value);
		global = ir_opcode(value) == LLVMAdd ? as_global_id(b, value) :
						       as_global_size(b, value);
		if (global)
			ir_replace(value, IR(b, TruncOrBitCast, global, LLVMTypeOf(value)));
		any |= global != NULL;
	}
	if (any && !uniform)
		assume_flag(kernel, MICA_FACT_WHOLE_GROUPS);
	if (any)
		ir_erase_unused(kernel->item);
}

PASS(global_ids, FORM_ITEMS, .on_kernel = recognise_global_ids);
