// SPDX-License-Identifier: MIT
/*
 * private_volatiles: read a volatile private variable that is written in one place from a register.
 *
 * Kernels declare an id `const volatile` to keep a GPU's compiler from holding on to it. Nothing else
 * can write such a variable, but through memory its stride would be lost, and all that it indexes
 * would be scattered. The store stays, so work whose only effect it is still gets done.
 *
 * Needs contraction to be decided, since programs use volatile to prevent that too.
 * Leaves out variables with several stores, such as the counter of a delay, and those whose address
 *   is taken.
 */
#include "compiler/ir/debug_info.h"
#include "compiler/ir/pass.h"

/* The one store to @variable, if all else only loads it whole. */
static LLVMValueRef only_store(LLVMValueRef variable)
{
	LLVMValueRef store = NULL;

	for_each_use(use, variable) {
		LLVMValueRef user = LLVMGetUser(use);

		if (ir_calls_prefix(user, "llvm.lifetime."))
			continue;
		if (!ir_is_load_or_store(user) ||
		    ir_access_type(user) != LLVMGetAllocatedType(variable))
			return NULL;
		if (LLVMIsALoadInst(user))
			continue;
		if (store || LLVMGetOperand(user, 0) == variable)
			return NULL;
		store = user;
	}
	return store;
}

static void forward(LLVMBuilderRef b, LLVMValueRef variable)
{
	LLVMValueRef store = LLVMIsAAllocaInst(variable) ? only_store(variable) : NULL, copy;

	if (!store || !LLVMGetVolatile(store))
		return;
	copy = ir_variable(b, LLVMGetAllocatedType(variable));
	LLVMSetAlignment(copy, MAX(LLVMGetAlignment(variable), LLVMGetAlignment(copy)));
	LLVMPositionBuilderBefore(b, store);
	LLVMBuildStore(b, LLVMGetOperand(store, 0), copy);
	for_each_use(use, variable) {
		LLVMValueRef load = LLVMIsALoadInst(LLVMGetUser(use));

		if (!load)
			continue;
		ir_set_address(load, copy);
		LLVMSetVolatile(load, false);
	}
}

/* A tool or a debugger may look at such a variable, or write it. */
static void forward_all(struct program *program)
{
	SCOPED_BUILDER(b);

	if (program->probe_kinds || debug_info_is_requested(program->module))
		return;
	for_each_function(function, program->module) {
		for_each_in_function(variable, function) {
			LLVMPositionBuilderBefore(b, variable);
			forward(b, variable);
		}
	}
}

PASS(private_volatiles, FORM_CALLS, .on_program = forward_all);
