// SPDX-License-Identifier: MIT
/*
 * Some waits end only because items are out of step. Two that each take one lock, fail to take the
 * other's, give theirs back and start again, would do so for ever as lanes.
 *
 * That takes a trip which goes round again after it has changed a word back and forth. So a waiting
 * loop is safe if its writes to each object that it watches all go one way: they are one
 * compare-and-exchange, or the same operation with the same constant.
 */
#include "compiler/analysis/address.h"
#include "compiler/analysis/waiting.h"
#include "compiler/ir/item.h"

static LLVMValueRef written_value(LLVMValueRef write)
{
	return LLVMGetOperand(write, LLVMIsAStoreInst(write) ? 0 : 1);
}

static LLVMAtomicRMWBinOp operation_of(LLVMValueRef write)
{
	return LLVMIsAAtomicRMWInst(write) ? LLVMGetAtomicRMWBinOp(write) : LLVMAtomicRMWBinOpXchg;
}

/* OpenCL C 1.x has no atomic load, so programs add or `or` a zero. */
static bool only_reads(LLVMValueRef access)
{
	LLVMAtomicRMWBinOp operation = operation_of(access);

	return LLVMIsALoadInst(access) ||
	       ((operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpOr) &&
		LLVMIsNull(written_value(access)));
}

/* Whether @condition is sure to be @outcome for the items that pass @node, as by `done = true`. */
static bool is_set_after(const struct node *node, LLVMValueRef condition, bool outcome)
{
	LLVMValueRef flag = condition, value;

	if (LLVMIsAICmpInst(condition) && LLVMIsNull(LLVMGetOperand(condition, 1)) &&
	    LLVMGetICmpPredicate(condition) <= LLVMIntNE) {
		flag = LLVMGetOperand(condition, 0);
		outcome ^= LLVMGetICmpPredicate(condition) == LLVMIntEQ;
	} else if (LLVMIsATruncInst(condition)) {
		flag = LLVMGetOperand(condition, 0);
	}
	if (!LLVMIsAPHINode(flag))
		return false;
	while (node->post_dominator && !ir_is_in(flag, node->post_dominator->block))
		node = node->post_dominator;
	if (!node->post_dominator || node->inner || node->successor_count != 1)
		return false;
	value = ir_incoming(flag, node->block);
	return LLVMIsAConstantInt(value) && LLVMConstIntGetZExtValue(value) == outcome;
}

static bool is_in_last_trip(const struct loop *loop, LLVMValueRef access)
{
	const struct node *node = cfg_node(loop->cfg, LLVMGetInstructionParent(access));
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->latch);

	while (node->loop != loop)
		node = node->loop->node;
	return LLVMIsConditional(branch) && is_set_after(node, LLVMGetCondition(branch),
							 LLVMGetSuccessor(branch, 0) == loop->exit);
}

/* Two arguments could name one buffer, but no program takes a lock by one name and frees it by another. */
static bool may_share_object(LLVMValueRef one, LLVMValueRef other)
{
	LLVMValueRef bases[] = { ir_base_object(ir_address(one)),
				 ir_base_object(ir_address(other)) };

	for (int i = 0; i < 2; i++)
		if (LLVMIsAPHINode(bases[i]) || LLVMIsASelectInst(bases[i]) ||
		    !item_knows_origin(bases[i]))
			return accesses_may_alias(one, other);
	return bases[0] == bases[1];
}

static bool go_one_way(LLVMValueRef one, LLVMValueRef other)
{
	if (LLVMIsAAtomicCmpXchgInst(one) || LLVMIsAAtomicCmpXchgInst(other))
		return one == other;
	return operation_of(one) == operation_of(other) &&
	       operation_of(one) != LLVMAtomicRMWBinOpXor &&
	       written_value(one) == written_value(other) && LLVMIsAConstant(written_value(one));
}

/* The accesses by which a trip of @loop that is not its last can signal, or see a signal. */
static GPtrArray *find_signals(const struct loop *loop)
{
	GPtrArray *signals = g_ptr_array_new();
	bool fences = false;

	for_each_in_loop(instruction, loop)
		fences |= LLVMIsAFenceInst(instruction) && !is_in_last_trip(loop, instruction);
	for_each_in_loop(access, loop) {
		if (!ir_address(access) || ir_base_space(ir_address(access)) == SPACE_PRIVATE ||
		    is_in_last_trip(loop, access))
			continue;
		/* Some programs free a lock with a plain store. */
		if (fences || ir_is_ordered(access) ||
		    (LLVMIsAStoreInst(access) && LLVMIsAConstant(written_value(access))))
			g_ptr_array_add(signals, access);
	}
	return signals;
}

static bool may_be_undone(const GPtrArray *signals, LLVMValueRef write)
{
	bool is_watched = false, is_opposed = false;

	for_each_pointer(LLVMValueRef, access, signals) {
		if (!may_share_object(write, access))
			continue;
		is_watched |= LLVMGetFirstUse(access) != NULL;
		is_opposed |= !only_reads(access) && !go_one_way(write, access);
	}
	return is_watched && is_opposed;
}

bool waiting_may_livelock(const struct kernel *kernel)
{
	SCOPED_CFG cfg = cfg_create(kernel->item);

	for_each_in_loop(call, cfg->root) {
		g_autoptr(GPtrArray) signals = NULL;

		if (!ir_calls(call, ITEM_YIELD))
			continue;
		signals = find_signals(cfg_node(cfg, LLVMGetInstructionParent(call))->loop);
		for_each_pointer(LLVMValueRef, write, signals)
			if (!only_reads(write) && may_be_undone(signals, write))
				return true;
	}
	return false;
}
