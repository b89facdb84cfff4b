// SPDX-License-Identifier: MIT
/*
 * Atomic operations. Lanes that share an address need only one between them, where the results that
 * they would have got one after another can be worked out from its result.
 */
#include "compiler/analysis/retry_loop.h"
#include "compiler/opt/atomics.h"
#include "compiler/vectoriser/internal.h"

/* The reduction that combines the operands of several atomic operations on one address. */
static const char *const reductions[] = {
	[LLVMAtomicRMWBinOpAdd] = "llvm.vector.reduce.add",
	[LLVMAtomicRMWBinOpSub] = "llvm.vector.reduce.add",
	[LLVMAtomicRMWBinOpXor] = "llvm.vector.reduce.xor",
	[LLVMAtomicRMWBinOpOr] = "llvm.vector.reduce.or",
	[LLVMAtomicRMWBinOpAnd] = "llvm.vector.reduce.and",
	[LLVMAtomicRMWBinOpMax] = "llvm.vector.reduce.smax",
	[LLVMAtomicRMWBinOpMin] = "llvm.vector.reduce.smin",
	[LLVMAtomicRMWBinOpUMax] = "llvm.vector.reduce.umax",
	[LLVMAtomicRMWBinOpUMin] = "llvm.vector.reduce.umin",
};

/* For each lane, the sum of the lanes before it. */
static LLVMValueRef sum_before(const struct vectoriser *v, LLVMValueRef values)
{
	LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(values)), sums = values;
	int indices[MICA_MAX_LANES];

	for (unsigned int distance = 1; distance < v->lanes; distance *= 2) {
		for (unsigned int i = 0; i < v->lanes; i++)
			indices[i] = (int)(i < distance ? v->lanes : i - distance);
		sums = IR(v->b, Add, sums, shuffle(v->b, sums, zero, indices, v->lanes));
	}
	return IR(v->b, Sub, sums, values);
}

/* Whether @operation, done twice with the same operand, changes nothing the second time. */
static bool is_idempotent(LLVMAtomicRMWBinOp operation)
{
	return operation == LLVMAtomicRMWBinOpXchg || operation == LLVMAtomicRMWBinOpAnd ||
	       operation == LLVMAtomicRMWBinOpOr ||
	       (operation >= LLVMAtomicRMWBinOpMax && operation <= LLVMAtomicRMWBinOpUMin);
}

/* The same as insert_lane() into a splat, but that would go through memory and stall. */
static LLVMValueRef first_and_others(const struct vectoriser *v, LLVMValueRef first,
				     LLVMValueRef others)
{
	LLVMValueRef is_first =
		IR(v->b, ICmp, LLVMIntEQ, ramp(v, ir_int(32), 1), splat(v, first_lane(v)));

	return wide_select(v, is_first, splat(v, first), splat(v, others));
}

/* As when all lanes try one lock: the first finds the old value, and the others the new one. */
static LLVMValueRef repeat_update(struct vectoriser *v, LLVMValueRef atomic)
{
	LLVMValueRef operands[] = { scalar_form(v, ir_address(atomic)),
				    scalar_form(v, LLVMGetOperand(atomic, 1)) };
	LLVMValueRef old = copy_with(v, atomic, operands);

	return first_and_others(v, old, atomic_new_value(v->b, old, old));
}

LLVMValueRef widen_atomic(struct vectoriser *v, LLVMValueRef atomic)
{
	LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
	bool sums = operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub;
	LLVMValueRef values, operands[2], old;

	if (is_uniform(v, ir_address(atomic)) && is_uniform(v, LLVMGetOperand(atomic, 1)) &&
	    is_idempotent(operation))
		return repeat_update(v, atomic);
	if (!is_uniform(v, ir_address(atomic)) || operation >= G_N_ELEMENTS(reductions) ||
	    !reductions[operation] || (LLVMGetFirstUse(atomic) && !sums))
		return replicate(v, atomic);

	values = wide_form(v, LLVMGetOperand(atomic, 1));
	if (v->mask) {
		/* Idle lanes add nothing to a sum or a xor, and otherwise repeat an active lane. */
		LLVMValueRef idle = sums || operation == LLVMAtomicRMWBinOpXor ?
					    LLVMConstNull(LLVMTypeOf(atomic)) :
					    IR(v->b, ExtractElement, values, first_lane(v));

		values = IR(v->b, Select, v->mask, values, splat(v, idle));
	}
	operands[0] = scalar_form(v, ir_address(atomic));
	operands[1] = ir_call_intrinsic(v->b, reductions[operation], &values, 1);
	old = copy_with(v, atomic, operands);
	if (!LLVMGetFirstUse(atomic))
		return NULL;
	return IR(v->b, BinOp, operation == LLVMAtomicRMWBinOpAdd ? LLVMAdd : LLVMSub,
		  splat(v, old), sum_before(v, values));
}

/* All lanes expect one value in one place. Unless the first stores just that, the others fail. */
static LLVMValueRef exchange_once(struct vectoriser *v, LLVMValueRef exchange)
{
	LLVMValueRef lane = first_lane(v), operands[3], outcome, now, failure;
	struct choice choice;

	for (int i = 0; i < 3; i++)
		operands[i] = lane_form(v, LLVMGetOperand(exchange, i), lane);
	choice_begin(v, &choice, IR(v->b, ICmp, LLVMIntNE, operands[1], operands[2]));
	outcome = copy_with(v, exchange, operands);
	now = IR(v->b, Select, IR(v->b, ExtractValue, outcome, 1), operands[2],
		 IR(v->b, ExtractValue, outcome, 0));
	failure = IR(v->b, InsertValue, LLVMConstNull(LLVMTypeOf(exchange)), now, 0);
	choice_else(v, &choice, first_and_others(v, outcome, failure));
	return choice_end(v, &choice, replicate_in_a_loop(v, exchange));
}

LLVMValueRef widen_exchange(struct vectoriser *v, LLVMValueRef exchange)
{
	const struct loop *loop =
		cfg_node(v->shapes->cfg, LLVMGetInstructionParent(exchange))->loop;

	if (is_uniform(v, ir_address(exchange)) && is_uniform(v, LLVMGetOperand(exchange, 1)))
		return exchange_once(v, exchange);
	if (loop->parent && loop_retries_exchange(loop))
		idle_atomics_allow(exchange);
	return replicate(v, exchange);
}
