// SPDX-License-Identifier: MIT
/* Barriers and fences. Unoptimised SYCL computes their memory scopes and semantics as it runs. */
#include "compiler/frontend/spirv/reader.h"
#include "compiler/ir/item.h"

#define FENCE_IMAGE 4

static LLVMValueRef masked(struct reader *r, LLVMValueRef bits, uint32_t mask)
{
	return IR(r->b, And, spirv_resize(r, bits, 32), ir_i32(mask));
}

struct argument spirv_order(struct reader *r, LLVMValueRef semantics)
{
	/* In the order of clang's numbers, from 2. The last that applies wins, and none is relaxed. */
	static const struct {
		uint32_t mask, order;
	} orders[] = {
		{ SpvMemorySemanticsAcquireMask, __ATOMIC_ACQUIRE },
		{ SpvMemorySemanticsReleaseMask, __ATOMIC_RELEASE },
		{ SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask, __ATOMIC_ACQ_REL },
		{ SpvMemorySemanticsAcquireReleaseMask, __ATOMIC_ACQ_REL },
		{ SpvMemorySemanticsSequentiallyConsistentMask, __ATOMIC_SEQ_CST },
	};
	LLVMValueRef order = ir_i32(__ATOMIC_RELAXED);

	for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
		LLVMValueRef applies =
			IR(r->b, ICmp, LLVMIntEQ, masked(r, semantics, orders[i].mask),
			   ir_i32(orders[i].mask));

		order = IR(r->b, Select, applies, ir_i32(orders[i].order), order);
	}
	return OPAQUE(order, "memory_order");
}

/* mica orders a sub-group's memory, or one item's, as it does the work-group's. */
struct argument spirv_scope(struct reader *r, LLVMValueRef scope)
{
	LLVMValueRef given = spirv_resize(r, scope, 32);
	LLVMValueRef wide = IR(r->b, Select, IR(r->b, IsNull, given), ir_i32(SCOPE_ALL_DEVICES),
			       ir_i32(SCOPE_DEVICE));
	LLVMValueRef is_narrow =
		IR(r->b, ICmp, LLVMIntULE, IR(r->b, Sub, given, ir_i32(SpvScopeWorkgroup)),
		   ir_i32(SpvScopeInvocation - SpvScopeWorkgroup));

	return OPAQUE(IR(r->b, Select, is_narrow, ir_i32(SCOPE_WORK_GROUP), wide), "memory_scope");
}

static struct argument fence_flags(struct reader *r, LLVMValueRef semantics)
{
	LLVMValueRef bits = IR(r->b, LShr, spirv_resize(r, semantics, 32),
			       ir_i32(SpvMemorySemanticsWorkgroupMemoryShift));
	LLVMValueRef images = masked(r, IR(r->b, LShr, bits, ir_i32(1)), FENCE_IMAGE);

	return UNSIGNED(IR(r->b, Or, masked(r, bits, FENCE_LOCAL | FENCE_GLOBAL), images));
}

static LLVMValueRef build_fence(struct reader *r, const struct instruction *in)
{
	const LLVMValueRef *args = in->args + in->translation->variant;
	struct argument flags = fence_flags(r, args[1]), order = spirv_order(r, args[1]);

	return BUILTIN(r, "atomic_work_item_fence", ir_void(), flags, order,
		       spirv_scope(r, args[0]));
}

static LLVMValueRef build_barrier(struct reader *r, const struct instruction *in)
{
	struct argument flags;
	uint64_t items;

	if (!LLVMIsAConstantInt(in->args[0]))
		return spirv_unsupported(r, in, "with a computed execution scope");
	items = spirv_integer(r, spirv_literal(r, in, 0));
	if (items == SpvScopeInvocation)
		return build_fence(r, in);
	if (items != SpvScopeWorkgroup && items != SpvScopeSubgroup) {
		spirv_build_device_barrier(r);
		return NULL;
	}
	flags = fence_flags(r, in->args[2]);
	return BUILTIN(r, items == SpvScopeSubgroup ? "sub_group_barrier" : "work_group_barrier",
		       ir_void(), flags, spirv_scope(r, in->args[1]));
}

/* Of a split barrier, the wait is a whole one: by then all items have arrived. */
const struct translation spirv_barriers[] = {
	{ SpvOpControlBarrier, build_barrier, ".III", 1, NULL },
	{ SpvOpMemoryBarrier, build_fence, ".II", 0, NULL },
	{ SpvOpControlBarrierArriveINTEL, build_fence, ".III", 1, NULL },
	{ SpvOpControlBarrierWaitINTEL, build_barrier, ".III", 1, NULL },
	{ 0 },
};
