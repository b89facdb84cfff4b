// SPDX-License-Identifier: MIT
/*
 * indirect_calls: make every call a direct one.
 *
 * Kernels are inlined whole, so a function has no address. Its pointer is instead that of a
 * constant byte, its marker, and a call through a pointer chooses among the program's functions of
 * that type by comparing markers.
 *
 * Needs the whole linked program.
 * Leaves out programs without function pointers.
 */
#include "compiler/ir/pass.h"

struct callee {
	LLVMValueRef function, marker;
};

static bool is_indirect_call(LLVMValueRef instruction)
{
	return LLVMIsACallInst(instruction) && !LLVMIsAFunction(LLVMGetCalledValue(instruction)) &&
	       !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
}

static bool is_callee(LLVMUseRef use)
{
	LLVMValueRef user = LLVMGetUser(use);

	return LLVMIsACallInst(user) &&
	       use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1);
}

/*
 * The host can ask for a pointer to any function that is exported. A pointer that the program takes
 * itself may be called by another, after a link.
 */
static bool needs_marker(LLVMValueRef function, bool calls_through_pointers)
{
	if (LLVMIsDeclaration(function) ||
	    LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv)
		return false;
	for_each_use(use, function)
		if (!is_callee(use))
			return true;
	return calls_through_pointers && LLVMGetLinkage(function) == LLVMExternalLinkage;
}

/* Put a new marker in every place of @function but the calls of it. */
static struct callee *add_marker(LLVMModuleRef module, LLVMValueRef function)
{
	g_autofree char *name = g_strconcat(MICA_FUNCTION_MARKER_PREFIX, ir_name(function), NULL);
	LLVMValueRef marker = LLVMAddGlobalInAddressSpace(module, ir_int(8), name, SPACE_CONSTANT);
	g_autoptr(GPtrArray) calls = g_ptr_array_new();

	LLVMSetInitializer(marker, ir_constant(ir_int(8), 0));
	LLVMSetGlobalConstant(marker, true);
	for_each_use(use, function)
		if (is_callee(use))
			g_ptr_array_add(calls, LLVMGetUser(use));
	LLVMReplaceAllUsesWith(function, LLVMConstPointerCast(marker, LLVMTypeOf(function)));
	for_each_pointer(LLVMValueRef, call, calls)
		ir_set_callee(call, function);
	return g_memdup2(&(struct callee){ function, marker }, sizeof(struct callee));
}

/* Add @function to the set @callers, and all that reach it by direct calls. */
static void find_callers(LLVMValueRef function, GHashTable *callers)
{
	if (!g_hash_table_add(callers, function))
		return;
	for_each_use(use, function)
		if (is_callee(use))
			find_callers(ir_function_of(LLVMGetUser(use)), callers);
}

/* The callees that @call may mean: of its type, and short of recursion, which is not allowed. */
static GPtrArray *find_candidates(LLVMValueRef call, const GPtrArray *callees)
{
	g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);
	GPtrArray *candidates = g_ptr_array_new();

	find_callers(ir_function_of(call), callers);
	for_each_pointer(struct callee *, callee, callees)
		if (LLVMGlobalGetValueType(callee->function) == LLVMGetCalledFunctionType(call) &&
		    !g_hash_table_contains(callers, callee->function))
			g_ptr_array_add(candidates, callee);
	return candidates;
}

/* A pointer that is none of the @candidates calls nothing, and gives zero. */
static void lower_call(LLVMValueRef call, const GPtrArray *candidates)
{
	unsigned int count = LLVMGetNumArgOperands(call);
	g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count);
	LLVMBasicBlockRef test = ir_split_before(call), join = LLVMGetInstructionParent(call);
	LLVMValueRef pointer = LLVMGetCalledValue(call), result = NULL;
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < count; i++)
		arguments[i] = LLVMGetOperand(call, i);
	LLVMPositionBuilderBefore(b, call);
	if (!ir_is(LLVMTypeOf(call), LLVMVoidTypeKind))
		result = IR(b, Phi, LLVMTypeOf(call));
	for_each_pointer(const struct callee *, callee, candidates) {
		LLVMValueRef marker = LLVMConstPointerCast(callee->marker, LLVMTypeOf(pointer));
		LLVMBasicBlockRef match = ir_new_block(b, "match"), next = ir_new_block(b, "other");
		LLVMValueRef value;

		LLVMPositionBuilderAtEnd(b, test);
		LLVMBuildCondBr(b, IR(b, ICmp, LLVMIntEQ, pointer, marker), match, next);
		LLVMPositionBuilderAtEnd(b, match);
		value = ir_call(b, callee->function, arguments, count);
		LLVMBuildBr(b, join);
		if (result)
			ir_add_incoming(result, value, match);
		test = next;
	}
	LLVMPositionBuilderAtEnd(b, test);
	LLVMBuildBr(b, join);
	if (result) {
		ir_add_incoming(result, LLVMConstNull(LLVMTypeOf(call)), test);
		LLVMReplaceAllUsesWith(call, result);
	}
	LLVMInstructionEraseFromParent(call);
}

static void lower_calls(struct program *program)
{
	LLVMModuleRef module = program->module;
	g_autoptr(GPtrArray) callees = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) calls = g_ptr_array_new();
	g_autoptr(GPtrArray) candidates =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for_each_function(function, module)
		for_each_in_function(instruction, function)
			if (is_indirect_call(instruction))
				g_ptr_array_add(calls, instruction);
	for_each_function(function, module)
		if (needs_marker(function, calls->len))
			g_ptr_array_add(callees, add_marker(module, function));
	/* Lowering adds direct calls that may never happen, and those must not count as recursion. */
	for_each_pointer(LLVMValueRef, call, calls)
		g_ptr_array_add(candidates, find_candidates(call, callees));
	for (unsigned int i = 0; i < calls->len; i++)
		lower_call(calls->pdata[i], candidates->pdata[i]);
}

PASS(indirect_calls, FORM_SOURCE, .on_program = lower_calls);
