// SPDX-License-Identifier: MIT
/*
 * The usual way to build an atomic operation: compare and exchange, expecting the value just seen,
 * until that succeeds. A trip fails only when another item has succeeded, so the loop never waits.
 */
#include "compiler/analysis/retry_loop.h"

/* An address that takes more instructions than this is assumed to change from trip to trip. */
#define MOST_ADDRESS_STEPS 6

static LLVMValueRef without_casts(LLVMValueRef value)
{
	while (ir_opcode(value) == LLVMBitCast || ir_opcode(value) == LLVMAddrSpaceCast)
		value = LLVMGetOperand(value, 0);
	return value;
}

static bool is_member(LLVMValueRef value, LLVMValueRef aggregate, unsigned int index)
{
	value = without_casts(value);
	return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == aggregate &&
	       LLVMGetIndices(value)[0] == index;
}

/* Whether @comparison is of the value that @exchange found with the one that it expected. */
static bool compares_outcome(LLVMValueRef comparison, LLVMValueRef exchange)
{
	LLVMValueRef expected = without_casts(LLVMGetOperand(exchange, 1));

	for (int side = 0; side < 2; side++)
		if (is_member(LLVMGetOperand(comparison, side), exchange, 0) &&
		    without_casts(LLVMGetOperand(comparison, !side)) == expected)
			return true;
	return false;
}

/* Whether @condition is sure to be @outcome once @exchange has succeeded. */
static bool follows_success(LLVMValueRef condition, bool outcome, LLVMValueRef exchange)
{
	LLVMValueRef sides[2];

	if (LLVMIsAICmpInst(condition))
		return LLVMGetICmpPredicate(condition) == (outcome ? LLVMIntEQ : LLVMIntNE) &&
		       compares_outcome(condition, exchange);
	if (LLVMIsAFCmpInst(condition))
		return LLVMGetFCmpPredicate(condition) == (outcome ? LLVMRealOEQ : LLVMRealUNE) &&
		       compares_outcome(condition, exchange);
	if (ir_junction(condition, sides) == (outcome ? LLVMOr : LLVMAnd))
		return follows_success(sides[0], outcome, exchange) ||
		       follows_success(sides[1], outcome, exchange);
	return outcome && is_member(condition, exchange, 1);
}

static bool leaves_on_success(const struct loop *loop, LLVMValueRef exchange)
{
	for_each_pointer(LLVMBasicBlockRef, block, loop->blocks) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

		if (!LLVMIsConditional(branch) || !loop_always_runs(loop, block))
			continue;
		for (unsigned int edge = 0; edge < 2; edge++)
			if (LLVMGetSuccessor(branch, edge) == loop->exit &&
			    follows_success(LLVMGetCondition(branch), edge == 0, exchange))
				return true;
	}
	return false;
}

/* Whether @value is computed without the loop's counters. It may load what could not be hoisted. */
static bool is_invariant(const struct loop *loop, LLVMValueRef value, unsigned int steps)
{
	if (!loop_defines(loop, value))
		return true;
	if (!steps || LLVMIsAPHINode(value) || ir_is_ordered(value))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (!is_invariant(loop, LLVMGetOperand(value, i), steps - 1))
			return false;
	return true;
}

/* What @phi holds in the next trip. A `break` can leave a select that keeps the old value. */
static LLVMValueRef next_value(const struct loop *loop, LLVMValueRef phi)
{
	LLVMValueRef next = ir_incoming(phi, loop->latch);
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->latch);

	if (LLVMIsASelectInst(next) && LLVMIsConditional(branch) &&
	    LLVMGetOperand(next, 0) == LLVMGetCondition(branch))
		next = LLVMGetOperand(next, LLVMGetSuccessor(branch, 0) == loop->header ? 1 : 2);
	return without_casts(next);
}

static bool expects_value_just_seen(const struct loop *loop, LLVMValueRef exchange)
{
	LLVMValueRef expected = without_casts(LLVMGetOperand(exchange, 1));

	if (loop_carries(loop, expected)) {
		if (!is_invariant(loop, ir_address(exchange), MOST_ADDRESS_STEPS))
			return false;
		expected = next_value(loop, expected);
	}
	return is_member(expected, exchange, 0) ||
	       (LLVMIsALoadInst(expected) && loop_defines(loop, expected) &&
		without_casts(ir_address(expected)) == without_casts(ir_address(exchange)));
}

bool loop_retries_exchange(const struct loop *loop)
{
	for_each_in_loop(exchange, loop)
		if (LLVMIsAAtomicCmpXchgInst(exchange) && expects_value_just_seen(loop, exchange) &&
		    leaves_on_success(loop, exchange))
			return true;
	return false;
}

/* A comparison of floats, or a second condition, can end the loop after a failure. */
static bool leaves_only_on_success(const struct loop *loop, LLVMValueRef exchange)
{
	LLVMValueRef condition = LLVMGetCondition(LLVMGetBasicBlockTerminator(loop->latch));

	return LLVMIsAICmpInst(condition) || is_member(condition, exchange, 1);
}

bool loop_is_update(const struct loop *loop, struct update_loop *update)
{
	LLVMValueRef exchange = NULL, seen;

	if (!loop->exit || loop->blocks->len > 1)
		return false;
	for_each_instruction(instruction, loop->header)
		if (LLVMIsAAtomicCmpXchgInst(instruction))
			exchange = instruction;
	if (!exchange || loop_defines(loop, ir_address(exchange)))
		return false;
	seen = without_casts(LLVMGetOperand(exchange, 1));
	for_each_instruction(instruction, loop->header)
		if (instruction != exchange && instruction != seen && !ir_is_pure(instruction) &&
		    !LLVMIsATerminatorInst(instruction))
			return false;
	*update = (struct update_loop){ exchange, seen };
	return loop_retries_exchange(loop) && leaves_only_on_success(loop, exchange) &&
	       !ir_is(LLVMTypeOf(seen), LLVMPointerTypeKind);
}
