// SPDX-License-Identifier: MIT
/*
 * The items of a group share one thread, so one that spins on a lock or a flag has to let the
 * others run. A loop polls if it reads one address again and again, atomically or as volatile, and
 * what it reads decides when it ends.
 */
#include "compiler/polling.h"

#include "compiler/item.h"
#include "compiler/shape.h"

static LLVMValueRef without_casts(LLVMValueRef value)
{
	while (ir_opcode(value) == LLVMBitCast)
		value = LLVMGetOperand(value, 0);
	return value;
}

static bool is_member(LLVMValueRef value, LLVMValueRef aggregate, unsigned int index)
{
	value = without_casts(value);
	return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == aggregate &&
	       LLVMGetIndices(value)[0] == index;
}

/* Whether @condition is that @exchange succeeded, or that it failed. */
static bool tests_success(LLVMValueRef condition, LLVMValueRef exchange)
{
	LLVMValueRef expected = without_casts(LLVMGetOperand(exchange, 1));

	if (!LLVMIsACmpInst(condition))
		return is_member(condition, exchange, 1);
	for (int side = 0; side < 2; side++)
		if (is_member(LLVMGetOperand(condition, side), exchange, 0) &&
		    without_casts(LLVMGetOperand(condition, !side)) == expected)
			return true;
	return false;
}

/*
 * The usual way to build an atomic operation from compare-and-exchange: try again with the value
 * just seen. It fails only when another item has succeeded, so it cannot wait for one.
 */
static bool only_retries(const struct cfg *cfg, const struct loop *loop, LLVMValueRef exchange)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->latch);
	LLVMValueRef expected = without_casts(LLVMGetOperand(exchange, 1));

	if (!LLVMIsConditional(branch) || !tests_success(LLVMGetCondition(branch), exchange))
		return false;
	if (LLVMIsAPHINode(expected) && LLVMGetInstructionParent(expected) == loop->header)
		expected = without_casts(ir_incoming(expected, loop->latch));
	return is_member(expected, exchange, 0) ||
	       (LLVMIsALoadInst(expected) && cfg_loop_defines(cfg, loop, expected) &&
		ir_base_object(ir_address(expected)) == ir_base_object(ir_address(exchange)));
}

/* Whether @address is the same on every trip. A load may be, though it could not be hoisted. */
static bool may_repeat(const struct cfg *cfg, const struct loop *loop, LLVMValueRef address,
		       unsigned int depth)
{
	if (!depth || !cfg_loop_defines(cfg, loop, address))
		return true;
	if (LLVMIsAPHINode(address))
		return LLVMGetInstructionParent(address) != loop->header;
	for (int i = 0; i < LLVMGetNumOperands(address); i++)
		if (!may_repeat(cfg, loop, LLVMGetOperand(address, i), depth - 1))
			return false;
	return true;
}

static bool polls(const struct cfg *cfg, const struct loop *loop)
{
	bool rereads = false;

	if (!loop->diverges)
		return false;
	for (unsigned int i = 0; i < loop->blocks->len; i++) {
		for_each_instruction(instruction, loop->blocks->pdata[i]) {
			if (LLVMIsAAtomicCmpXchgInst(instruction) &&
			    only_retries(cfg, loop, instruction))
				return false;
			rereads |= ir_is_ordered(instruction) && LLVMGetFirstUse(instruction) &&
				   may_repeat(cfg, loop, ir_address(instruction), 6);
		}
	}
	return rereads;
}

static LLVMValueRef declare_yield(LLVMModuleRef module)
{
	LLVMValueRef yield = LLVMGetNamedFunction(module, ITEM_YIELD);

	if (yield)
		return yield;
	return LLVMAddFunction(module, ITEM_YIELD,
			       LLVMFunctionType(LLVMVoidTypeInContext(ir_context), NULL, 0, false));
}

/* @branch ends a latch, and its successor number @again is the header. */
static void yield_before(LLVMValueRef branch, unsigned int again)
{
	LLVMBasicBlockRef before = ir_split_before(branch),
			  latch = LLVMGetInstructionParent(branch);
	LLVMBasicBlockRef pause = LLVMInsertBasicBlockInContext(ir_context, latch, "yield");
	SCOPED_BUILDER(b);

	LLVMPositionBuilderAtEnd(b, before);
	if (LLVMIsConditional(branch))
		LLVMBuildCondBr(b, LLVMGetCondition(branch), again ? latch : pause,
				again ? pause : latch);
	else
		LLVMBuildBr(b, pause);
	LLVMPositionBuilderAtEnd(b, pause);
	ir_call(b, declare_yield(LLVMGetGlobalParent(ir_function(b))), NULL, 0);
	LLVMBuildBr(b, latch);
}

void polling_insert_yields(struct kernel *kernel)
{
	g_autoptr(GHashTable) inverted = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	struct cfg *cfg = cfg_create(kernel->item);

	shapes_free(shapes_analyse(cfg, ACROSS_TIME));
	for (unsigned int i = 0; i + 1 < cfg->loops->len; i++) {
		const struct loop *loop = cfg->loops->pdata[i];
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->latch);

		if (!polls(cfg, loop))
			continue;
		g_ptr_array_add(order, branch);
		if (LLVMGetSuccessor(branch, 0) != loop->header)
			g_hash_table_add(inverted, branch);
	}
	cfg_free(cfg);
	for (unsigned int i = 0; i < order->len; i++)
		yield_before(order->pdata[i], g_hash_table_contains(inverted, order->pdata[i]));
	kernel->polls = order->len > 0;
}
