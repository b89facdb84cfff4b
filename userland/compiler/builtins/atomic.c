// SPDX-License-Identifier: MIT
/*
 * Atomics and fences, of OpenCL C 1.x and of C11. Each instruction has the order and the scope that
 * the program asks for, and a target's own pass turns those into what its processor needs.
 */
#include <string.h>

#include "compiler/builtins/internal.h"

#define RELAXED LLVMAtomicOrderingMonotonic
#define NONE (-1)

/* As clang numbers memory_order, which lacks consume. */
enum order {
	ORDER_RELAXED,
	ORDER_ACQUIRE = 2,
	ORDER_RELEASE,
	ORDER_ACQ_REL,
	ORDER_SEQ_CST,
};

static const LLVMAtomicOrdering orderings[] = {
	[ORDER_RELAXED] = RELAXED,
	[ORDER_ACQUIRE] = LLVMAtomicOrderingAcquire,
	[ORDER_RELEASE] = LLVMAtomicOrderingRelease,
	[ORDER_ACQ_REL] = LLVMAtomicOrderingAcquireRelease,
	[ORDER_SEQ_CST] = LLVMAtomicOrderingSequentiallyConsistent,
};

static const struct {
	const char *name;
	int on_signed, on_unsigned, on_real;
} operations[] = {
	{ "add", LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpAdd, LLVMAtomicRMWBinOpFAdd },
	{ "sub", LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpSub, LLVMAtomicRMWBinOpFSub },
	{ "min", LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpUMin, LLVMAtomicRMWBinOpFMin },
	{ "max", LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMax, LLVMAtomicRMWBinOpFMax },
	{ "and", LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpAnd, NONE },
	{ "or", LLVMAtomicRMWBinOpOr, LLVMAtomicRMWBinOpOr, NONE },
	{ "xor", LLVMAtomicRMWBinOpXor, LLVMAtomicRMWBinOpXor, NONE },
	{ "xchg", LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg, LLVMAtomicRMWBinOpXchg },
};

LLVMValueRef atomic_update(struct body *body, const char *operation, LLVMValueRef pointer,
			   LLVMValueRef value)
{
	for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
		int code = body->is_real   ? operations[i].on_real :
			   body->is_signed ? operations[i].on_signed :
					     operations[i].on_unsigned;

		if (!strcmp(operation, operations[i].name) && code != NONE)
			return LLVMBuildAtomicRMW(body->builder, code, pointer, value, RELAXED,
						  false);
	}
	return NULL;
}

static bool can_have_order(LLVMValueRef atomic, enum order order)
{
	if (LLVMIsALoadInst(atomic))
		return order == ORDER_RELAXED || order == ORDER_ACQUIRE;
	if (LLVMIsAStoreInst(atomic))
		return order == ORDER_RELAXED || order == ORDER_RELEASE;
	return orderings[order] != LLVMAtomicOrderingNotAtomic;
}

/* Put a copy of @model in a block of its own, which gives its value to the phi @result. */
static LLVMBasicBlockRef add_case(struct body *body, LLVMValueRef model, enum order order,
				  bool is_wide, LLVMBasicBlockRef after, LLVMValueRef result)
{
	LLVMBasicBlockRef block = ir_new_block(body->builder, "");
	LLVMValueRef copy = LLVMInstructionClone(model);

	LLVMPositionBuilderAtEnd(body->builder, block);
	LLVMInsertIntoBuilder(body->builder, copy);
	ir_set_ordering(copy, orderings[order]);
	LLVMSetAtomicSingleThread(copy, !is_wide);
	if (LLVMIsAFenceInst(copy) && order == ORDER_RELAXED)
		LLVMInstructionEraseFromParent(copy);
	if (result)
		ir_add_incoming(result, copy, block);
	LLVMBuildBr(body->builder, after);
	return block;
}

/*
 * Give @atomic, the last instruction built, the order and the scope of the arguments at those
 * indices, and return its value. LLVM takes both only as constants, so this switches on
 * 2 * order + is_wide, and inlining nearly always leaves only one case. An order that the
 * instruction cannot have, such as a load's release, becomes sequentially consistent.
 */
static LLVMValueRef with_order(struct body *body, LLVMValueRef atomic, unsigned int order_index,
			       unsigned int scope_index)
{
	LLVMBasicBlockRef start = LLVMGetInsertBlock(body->builder), after, fallback;
	LLVMValueRef flags = body->arguments[0], result = NULL, choice;

	if (ir_address(atomic))
		flags = ir_i32(ir_space(ir_address(atomic)) == SPACE_LOCAL ? FENCE_LOCAL :
									     FENCE_ALL);
	choice = item_fence_is_wide(body->builder, flags,
				    argument_or(body, scope_index, SCOPE_DEVICE));
	choice = BUILD(body, Add, BUILD(body, ZExt, choice, ir_int(32)),
		       BUILD(body, Shl, argument_or(body, order_index, ORDER_SEQ_CST), ir_i32(1)));
	after = ir_new_block(body->builder, "");
	LLVMPositionBuilderAtEnd(body->builder, after);
	if (!ir_is(LLVMTypeOf(atomic), LLVMVoidTypeKind))
		result = BUILD(body, Phi, LLVMTypeOf(atomic));
	fallback = add_case(body, atomic, ORDER_SEQ_CST, true, after, result);
	LLVMPositionBuilderAtEnd(body->builder, start);
	choice = LLVMBuildSwitch(body->builder, choice, fallback, 0);
	for (int key = 0; key < 2 * ORDER_SEQ_CST + 1; key++) {
		enum order order = key / 2;

		if (order == ORDER_SEQ_CST || can_have_order(atomic, order))
			LLVMAddCase(choice, ir_i32(key),
				    add_case(body, atomic, order, key % 2, after, result));
	}
	LLVMInstructionEraseFromParent(atomic);
	LLVMPositionBuilderAtEnd(body->builder, after);
	return result ?: choice;
}

/* Those of OpenCL C 1.x are relaxed. */
static LLVMValueRef emit_update(struct body *body)
{
	const char *operation = body->generator->callee ?: body->suffix;
	/* inc and dec have no operand. */
	bool has_operand = !body->generator->variant;
	LLVMValueRef value = has_operand ? body->arguments[1] : ir_constant(body->result, 1);

	return atomic_update(body, operation, body->arguments[0], value);
}

static LLVMValueRef emit_ordered_update(struct body *body)
{
	LLVMValueRef update = emit_update(body);

	return update ? with_order(body, update, 2, 3) : NULL;
}

static LLVMValueRef emit_test_and_set(struct body *body)
{
	LLVMValueRef update = atomic_update(body, "xchg", body->arguments[0], ir_i32(1));

	return BUILD(body, IsNotNull, with_order(body, update, 1, 2));
}

static LLVMValueRef compare_and_exchange(struct body *body, LLVMValueRef expected)
{
	return LLVMBuildAtomicCmpXchg(body->builder, body->arguments[0], expected,
				      as_integers(body, body->arguments[2]), RELAXED, RELAXED,
				      false);
}

static LLVMValueRef emit_cmpxchg(struct body *body)
{
	LLVMValueRef outcome = compare_and_exchange(body, as_integers(body, body->arguments[1]));

	return BUILD(body, BitCast, BUILD(body, ExtractValue, outcome, 0), body->result);
}

/* One order that serves a success and a failure. C++, unlike OpenCL C, lets the second be stronger. */
static LLVMValueRef join_orders(struct body *body, LLVMValueRef success, LLVMValueRef failure)
{
	LLVMValueRef needs_both =
		BUILD(body, And, BUILD(body, ICmp, LLVMIntEQ, success, ir_i32(ORDER_RELEASE)),
		      BUILD(body, IsNotNull, failure));

	return INTRINSIC(body, "llvm.umax",
			 BUILD(body, Select, needs_both, ir_i32(ORDER_ACQ_REL), success), failure);
}

static LLVMValueRef emit_compare_exchange(struct body *body)
{
	LLVMTypeRef type = ir_int(body->signature.parameters[0].bits);
	LLVMValueRef expected = BUILD(body, Load2, type, body->arguments[1]);
	LLVMValueRef outcome, old, failed;
	LLVMBasicBlockRef after;

	if (body->signature.count > 4)
		body->arguments[3] = join_orders(body, body->arguments[3], body->arguments[4]);
	outcome = with_order(body, compare_and_exchange(body, expected), 3, 5);
	old = BUILD(body, ExtractValue, outcome, 0);
	failed = BUILD(body, ICmp, LLVMIntNE, old, expected);
	after = ir_begin_if(body->builder, failed);
	LLVMBuildStore(body->builder, old, body->arguments[1]);
	ir_enter(body->builder, after);
	return BUILD(body, Not, failed);
}

static LLVMValueRef emit_load(struct body *body)
{
	return with_order(body, BUILD(body, Load2, body->result, body->arguments[0]), 1, 2);
}

static LLVMValueRef emit_init(struct body *body)
{
	return LLVMBuildStore(body->builder, body->arguments[1], body->arguments[0]);
}

static LLVMValueRef emit_store(struct body *body)
{
	bool has_operand = !body->generator->variant;
	LLVMValueRef value = has_operand ? body->arguments[1] : ir_i32(0);

	return with_order(body, LLVMBuildStore(body->builder, value, body->arguments[0]),
			  1 + has_operand, 2 + has_operand);
}

static LLVMValueRef emit_fence(struct body *body)
{
	return with_order(body, BUILD(body, Fence, orderings[ORDER_SEQ_CST], false), 1, 2);
}

static LLVMValueRef emit_mem_fence(struct body *body)
{
	body->arguments[body->signature.count++] = ir_i32(ORDER_ACQ_REL);
	return emit_fence(body);
}

/* An "_explicit" has been cut from the name, and "atom_" has become "atomic_". */
const struct generator atomic_generators[] = {
	{ "atomic_cmpxchg", "pnn", emit_cmpxchg, 0, NULL },
	{ "atomic_compare_exchange_strong", "ppn|iii", emit_compare_exchange, 0, NULL },
	{ "atomic_compare_exchange_weak", "ppn|iii", emit_compare_exchange, 0, NULL },
	{ "atomic_dec", "p", emit_update, true, "sub" },
	{ "atomic_exchange", "pn|ii", emit_ordered_update, false, "xchg" },
	{ "atomic_fetch_*", "pn|ii", emit_ordered_update, false, NULL },
	{ "atomic_flag_clear", "p|ii", emit_store, true, NULL },
	{ "atomic_flag_test_and_set", "p|ii", emit_test_and_set, 0, NULL },
	{ "atomic_inc", "p", emit_update, true, "add" },
	{ "atomic_init", "pn", emit_init, 0, NULL },
	{ "atomic_load", "p|ii", emit_load, 0, NULL },
	{ "atomic_store", "pn|ii", emit_store, false, NULL },
	{ "atomic_work_item_fence", "iii", emit_fence, 0, NULL },
	{ "atomic_*", "pn", emit_update, false, NULL },
	{ "mem_fence", "i", emit_mem_fence, 0, NULL },
	{ "read_mem_fence", "i", emit_mem_fence, 0, NULL },
	{ "write_mem_fence", "i", emit_mem_fence, 0, NULL },
	{ 0 },
};
