// SPDX-License-Identifier: MIT
/*
 * Atomics and fences, of OpenCL C 1.x and of C11. On x86 a load or a read-modify-write costs the
 * same in every order and scope, so all are sequentially consistent. Only stores, fences and updates
 * that may be idle look at their order, which is a constant once they are inlined.
 */
#include "compiler/builtins/atomic.h"

#include <string.h>

#include "compiler/idle_atomics.h"

#define STRONGEST LLVMAtomicOrderingSequentiallyConsistent
#define NONE (-1)

/* As clang numbers memory_order and memory_scope. */
enum {
	ORDER_RELAXED = 0,
	ORDER_SEQ_CST = 5
};
enum {
	SCOPE_DEVICE = 2,
	SCOPE_ALL_DEVICES = 3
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
			return LLVMBuildAtomicRMW(body->builder, code, pointer, value, STRONGEST,
						  false);
	}
	return NULL;
}

static LLVMValueRef emit_update(struct body *body)
{
	const char *operation = body->generator->callee ? body->generator->callee : body->suffix;
	/* inc and dec have no operand. */
	bool has_operand = !body->generator->variant;
	LLVMValueRef value = has_operand ? body->arguments[1] : ir_constant(body->result, 1);

	return atomic_update(body, operation, body->arguments[0], value);
}

/* Those of OpenCL C 1.x, which are relaxed. */
static LLVMValueRef emit_relaxed_update(struct body *body)
{
	LLVMValueRef update = emit_update(body);

	if (update && idle_atomics_apply_to(update))
		idle_atomics_allow(update);
	return update;
}

static LLVMValueRef emit_fetch(struct body *body)
{
	LLVMValueRef update = emit_update(body), result, relaxed;
	LLVMBasicBlockRef after;

	if (!update || body->signature.count < 3 || !idle_atomics_apply_to(update))
		return update;
	LLVMInstructionEraseFromParent(update);
	relaxed = BUILD(body, ICmp, LLVMIntEQ, body->arguments[2], ir_i32(ORDER_RELAXED));
	result = ir_variable(body->builder, body->result);
	after = begin_if(body, relaxed);
	LLVMBuildStore(body->builder, emit_relaxed_update(body), result);
	end_if(body, after);
	after = begin_if(body, BUILD(body, Not, relaxed));
	LLVMBuildStore(body->builder, emit_update(body), result);
	end_if(body, after);
	return ir_read(body->builder, result);
}

static LLVMValueRef emit_test_and_set(struct body *body)
{
	return BUILD(body, IsNotNull, atomic_update(body, "xchg", body->arguments[0], ir_i32(1)));
}

static LLVMValueRef compare_and_exchange(struct body *body, LLVMValueRef expected)
{
	LLVMValueRef desired = as_integers(body, body->arguments[2]);
	LLVMValueRef outcome = LLVMBuildAtomicCmpXchg(body->builder, body->arguments[0], expected,
						      desired, STRONGEST, STRONGEST, false);

	return BUILD(body, ExtractValue, outcome, 0);
}

static LLVMValueRef emit_cmpxchg(struct body *body)
{
	LLVMValueRef old = compare_and_exchange(body, as_integers(body, body->arguments[1]));

	return BUILD(body, BitCast, old, body->result);
}

static LLVMValueRef emit_compare_exchange(struct body *body)
{
	LLVMTypeRef type = ir_int(body->signature.parameters[0].bits);
	LLVMValueRef expected = BUILD(body, Load2, type, body->arguments[1]);
	LLVMValueRef old = compare_and_exchange(body, expected);
	LLVMValueRef failed = BUILD(body, ICmp, LLVMIntNE, old, expected);
	LLVMBasicBlockRef after = begin_if(body, failed);

	LLVMBuildStore(body->builder, old, body->arguments[1]);
	end_if(body, after);
	return BUILD(body, Not, failed);
}

static LLVMValueRef emit_load(struct body *body)
{
	LLVMValueRef load = BUILD(body, Load2, body->result, body->arguments[0]);

	LLVMSetOrdering(load, STRONGEST);
	return load;
}

static LLVMValueRef emit_init(struct body *body)
{
	return LLVMBuildStore(body->builder, body->arguments[1], body->arguments[0]);
}

/* Whether argument @index, if the call has it, is @value. */
static LLVMValueRef is_absent_or(struct body *body, unsigned int index, uint32_t value)
{
	if (index >= body->signature.count)
		return LLVMConstAllOnes(ir_int(1));
	return BUILD(body, ICmp, LLVMIntEQ, body->arguments[index], ir_i32(value));
}

/* Whether an order and a scope, from argument @first, keep later loads behind earlier stores. */
static LLVMValueRef needs_full_fence(struct body *body, unsigned int first)
{
	LLVMValueRef is_wide = is_absent_or(body, first + 1, SCOPE_DEVICE);

	is_wide = BUILD(body, Or, is_wide, is_absent_or(body, first + 1, SCOPE_ALL_DEVICES));
	return BUILD(body, And, is_wide, is_absent_or(body, first, ORDER_SEQ_CST));
}

static void full_fence_if(struct body *body, LLVMValueRef condition)
{
	LLVMBasicBlockRef after = begin_if(body, condition);

	BUILD(body, Fence, STRONGEST, false);
	end_if(body, after);
}

static LLVMValueRef emit_store(struct body *body)
{
	bool has_operand = !body->generator->variant;
	LLVMValueRef value = has_operand ? body->arguments[1] : ir_i32(0);
	LLVMValueRef store = LLVMBuildStore(body->builder, value, body->arguments[0]);

	LLVMSetOrdering(store, LLVMAtomicOrderingRelease);
	full_fence_if(body, needs_full_fence(body, 1 + has_operand));
	return store;
}

/* This holds back only the compiler. */
static LLVMValueRef emit_mem_fence(struct body *body)
{
	return BUILD(body, Fence, LLVMAtomicOrderingAcquireRelease, false);
}

static LLVMValueRef emit_work_item_fence(struct body *body)
{
	full_fence_if(body, needs_full_fence(body, 1));
	return emit_mem_fence(body);
}

/* An "_explicit" has been cut from the name, and "atom_" has become "atomic_". */
const struct generator atomic_generators[] = {
	{ "atomic_cmpxchg", "pnn", emit_cmpxchg, 0, NULL },
	{ "atomic_compare_exchange_strong", "ppn|iii", emit_compare_exchange, 0, NULL },
	{ "atomic_compare_exchange_weak", "ppn|iii", emit_compare_exchange, 0, NULL },
	{ "atomic_dec", "p", emit_update, true, "sub" },
	{ "atomic_exchange", "pn|ii", emit_update, false, "xchg" },
	{ "atomic_fetch_*", "pn|ii", emit_fetch, false, NULL },
	{ "atomic_flag_clear", "p|ii", emit_store, true, NULL },
	{ "atomic_flag_test_and_set", "p|ii", emit_test_and_set, 0, NULL },
	{ "atomic_inc", "p", emit_update, true, "add" },
	{ "atomic_init", "pn", emit_init, 0, NULL },
	{ "atomic_load", "p|ii", emit_load, 0, NULL },
	{ "atomic_store", "pn|ii", emit_store, false, NULL },
	{ "atomic_work_item_fence", "iii", emit_work_item_fence, 0, NULL },
	{ "atomic_*", "pn", emit_relaxed_update, false, NULL },
	{ "mem_fence", "i", emit_mem_fence, 0, NULL },
	{ "read_mem_fence", "i", emit_mem_fence, 0, NULL },
	{ "write_mem_fence", "i", emit_mem_fence, 0, NULL },
	{ 0 },
};
