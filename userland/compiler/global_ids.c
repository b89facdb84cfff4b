// SPDX-License-Identifier: MIT
/*
 * Code that began as CUDA writes group id * local size + local id. Where all groups have one size,
 * that is the global id without its offset, and a kernel that asks for nothing else can be regrouped.
 */
#include "compiler/global_ids.h"

#include "compiler/ir.h"

/* What @value is made of by casts, which keep at least 32 bits. Lower *@bits to those they keep. */
static LLVMValueRef without_casts(LLVMValueRef value, unsigned int *bits)
{
	for (;; value = LLVMGetOperand(value, 0)) {
		*bits = MIN(*bits, LLVMGetIntTypeWidth(LLVMTypeOf(value)));
		if (*bits < 32 || (!LLVMIsATruncInst(value) && !LLVMIsASExtInst(value) &&
				   !LLVMIsAZExtInst(value)))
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
	LLVMModuleRef module = LLVMGetGlobalParent(ir_function(b));
	LLVMValueRef dimension = LLVMGetOperand(model, 0);

	return ir_call(b,
		       LLVMGetNamedFunction(module, name) ?:
			       LLVMAddFunction(module, name, LLVMGetCalledFunctionType(model)),
		       &dimension, 1);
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
		return LLVMBuildSub(b, id, ask(b, "__mica_global_offset", group), "");
	}
	return NULL;
}

static LLVMValueRef as_global_size(LLVMBuilderRef b, LLVMValueRef product)
{
	unsigned int bits = 64;
	LLVMValueRef count = times_local_size(product, "__mica_group_count", &bits);

	return count && needs_only(product, bits) ? ask(b, "__mica_global_size", count) : NULL;
}

void global_ids_recognise(const struct kernel *kernel)
{
	bool any = false;
	SCOPED_BUILDER(b);

	if (!(kernel->info.flags & MICA_KERNEL_UNIFORM_GROUPS))
		return;
	for_each_block(block, kernel->item) {
		for_each_instruction(value, block) {
			LLVMValueRef global;

			if ((ir_opcode(value) != LLVMAdd && ir_opcode(value) != LLVMMul) ||
			    (LLVMTypeOf(value) != ir_int(32) && LLVMTypeOf(value) != ir_int(64)))
				continue;
			LLVMPositionBuilderBefore(b, value);
			global = ir_opcode(value) == LLVMAdd ? as_global_id(b, value) :
							       as_global_size(b, value);
			if (global)
				ir_replace(value, LLVMBuildTruncOrBitCast(b, global,
									  LLVMTypeOf(value), ""));
			any |= global != NULL;
		}
	}
	if (any)
		ir_erase_unused(kernel->item);
}
