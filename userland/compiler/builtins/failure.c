// SPDX-License-Identifier: MIT
#include "compiler/builtins/failure.h"

#include <string.h>

#include "compiler/analysis/cfg.h"
#include "compiler/builtins/internal.h"
#include "compiler/ir/own_names.h"

static const struct failing_function {
	const char *name;
	/* Pointers and integers: the fields of a struct mica_failure from its second on. */
	const char *parameters;
	enum mica_failure_kind kind;
	/* DPC++ links in a body that only stores the failure, for a driver that has its own to replace. */
	bool has_placeholder;
} failing_functions[] = {
	{ "__devicelib_assert_fail", "ppipiiiiii", MICA_FAILURE_ASSERTION, true },
	{ "__assert_fail", "ppip", MICA_FAILURE_ASSERTION, false },
	{ "abort", "", MICA_FAILURE_ABORT, false },
	{ "llvm.trap", "", MICA_FAILURE_TRAP, false },
	{ "llvm.debugtrap", "", MICA_FAILURE_TRAP, false },
};

static bool is_call_of(LLVMValueRef call, LLVMValueRef function,
		       const struct failing_function *failing)
{
	if (!ir_calls(call, ir_name(function)) || !ir_is(LLVMTypeOf(call), LLVMVoidTypeKind) ||
	    LLVMGetNumArgOperands(call) != strlen(failing->parameters))
		return false;
	for (unsigned int i = 0; failing->parameters[i]; i++)
		if (!ir_is(LLVMTypeOf(LLVMGetOperand(call, i)), failing->parameters[i] == 'p' ?
									LLVMPointerTypeKind :
									LLVMIntegerTypeKind))
			return false;
	return true;
}

static LLVMValueRef to_field(struct body *body, LLVMValueRef value)
{
	if (ir_is(LLVMTypeOf(value), LLVMPointerTypeKind))
		return BUILD(body, PtrToInt, value, ir_int(64));
	return BUILD(body, IntCast2, value, ir_int(64), false);
}

/* For a failure that does not name its own place. */
static void describe_place(struct body *body, LLVMValueRef call, LLVMValueRef *fields)
{
	g_autofree char *function = own_names_in_source(ir_function(body->builder));
	unsigned int length = 0;
	const char *file = LLVMGetDebugLocFilename(call, &length);

	fields[FAILURE_FIELD(function)] =
		to_field(body, printf_string(body, function, strlen(function)));
	if (!length)
		return;
	fields[FAILURE_FIELD(file)] = to_field(body, printf_string(body, file, length));
	fields[FAILURE_FIELD(line)] = ir_i64(LLVMGetDebugLocLine(call));
}

static void lower_call(struct body *body, LLVMValueRef call, const struct failing_function *failing)
{
	LLVMValueRef arguments[1 + MICA_FAILURE_FIELDS], *fields = arguments + 1;
	unsigned int given = LLVMGetNumArgOperands(call);

	LLVMPositionBuilderBefore(body->builder, call);
	arguments[0] = printf_buffer(body);
	for (unsigned int i = 0; i < MICA_FAILURE_FIELDS; i++)
		fields[i] =
			i && i <= given ? to_field(body, LLVMGetOperand(call, i - 1)) : ir_i64(0);
	fields[FAILURE_FIELD(kind)] = ir_i64(failing->kind);
	if (!given)
		describe_place(body, call, fields);
	for (unsigned int i = 0; given < FAILURE_FIELD(global_id) && i < 3; i++) {
		fields[FAILURE_FIELD(global_id) + i] =
			CALL(body, "__mica_global_id", ir_int(64), ir_i32(i));
		/* A local id stops the runtime from regrouping items: too dear for a mere trap. */
		if (failing->kind == MICA_FAILURE_ASSERTION)
			fields[FAILURE_FIELD(local_id) + i] =
				CALL(body, "__mica_local_id", ir_int(64), ir_i32(i));
	}
	ir_call_named(body->builder, ITEM_FAIL, ir_void(), arguments, G_N_ELEMENTS(arguments));
	LLVMSetCurrentDebugLocation2(body->builder, NULL);
	LLVMInstructionEraseFromParent(call);
}

static bool is_dead_end(LLVMBasicBlockRef block)
{
	return ir_opcode(LLVMGetBasicBlockTerminator(block)) == LLVMUnreachable;
}

/* Where @from goes if not to a dead end, or NULL. */
static LLVMBasicBlockRef live_successor(LLVMBasicBlockRef from)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(from);

	for (unsigned int i = 0; i < LLVMGetNumSuccessors(branch); i++)
		if (!is_dead_end(LLVMGetSuccessor(branch, i)))
			return LLVMGetSuccessor(branch, i);
	return NULL;
}

/* Send successor @edge of @from through its own copy of that dead end, and from there to @next. */
static void detour(LLVMBuilderRef b, LLVMBasicBlockRef from, unsigned int edge,
		   LLVMBasicBlockRef next)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(from);
	LLVMBasicBlockRef dead_end = LLVMGetSuccessor(branch, edge);
	g_autoptr(GHashTable) map = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) blocks = g_ptr_array_new();
	LLVMBasicBlockRef copy;

	g_ptr_array_add(blocks, dead_end);
	ir_clone_blocks(LLVMGetBasicBlockParent(from), blocks, map);
	copy = g_hash_table_lookup(map, dead_end);
	for_each_phi(phi, dead_end)
		ir_replace(g_hash_table_lookup(map, phi), ir_incoming(phi, from));
	LLVMSetSuccessor(branch, edge, copy);
	LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(copy));
	LLVMPositionBuilderAtEnd(b, copy);
	LLVMBuildBr(b, next);
	for_each_phi(phi, next)
		ir_add_incoming(phi, ir_incoming(phi, from), copy);
}

/*
 * The vectoriser runs what follows a branch out of a loop, or past a barrier, only when the other
 * lanes have finished, and they may be waiting for the item that failed. So a block that fails and
 * ends in `unreachable` rejoins their path instead. A failure never returns, so that is harmless.
 */
static void avoid_dead_end(LLVMBuilderRef b, LLVMBasicBlockRef block)
{
	g_autoptr(GPtrArray) predecessors = cfg_predecessors(block);

	if (!is_dead_end(block) || !predecessors->len)
		return;
	for_each_pointer(LLVMBasicBlockRef, from, predecessors)
		if (!live_successor(from))
			return;
	for_each_pointer(LLVMBasicBlockRef, from, predecessors) {
		LLVMBasicBlockRef next = live_successor(from);
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(from);

		for (unsigned int edge = 0; edge < LLVMGetNumSuccessors(branch); edge++)
			if (LLVMGetSuccessor(branch, edge) == block)
				detour(b, from, edge, next);
	}
	LLVMDeleteBasicBlock(block);
}

LLVMValueRef failure_area_slot(struct body *body, LLVMValueRef buffer, size_t index)
{
	LLVMValueRef capacity = printf_capacity(body, buffer);

	return printf_slot(body, buffer, BUILD(body, Add, capacity, ir_i64((int64_t)index)));
}

void lower_failures(struct body *body)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) blocks = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(failing_functions); i++) {
		const struct failing_function *failing = &failing_functions[i];
		LLVMValueRef function = LLVMGetNamedFunction(body->module, failing->name);

		if (!function && failing->has_placeholder)
			function = own_names_find(body->module, failing->name);
		if (!function)
			continue;
		for_each_use(use, function) {
			LLVMValueRef call = LLVMGetUser(use);

			if (!is_call_of(call, function, failing))
				continue;
			if (g_hash_table_add(seen, LLVMGetInstructionParent(call)))
				g_ptr_array_add(blocks, LLVMGetInstructionParent(call));
			lower_call(body, call, failing);
		}
	}
	for_each_pointer(LLVMBasicBlockRef, block, blocks)
		avoid_dead_end(body->builder, block);
}

LLVMValueRef failure_call_handler(LLVMBuilderRef builder, LLVMValueRef call)
{
	struct body body = { .builder = builder };
	LLVMValueRef arguments[1 + MICA_FAILURE_FIELDS], handler;

	for (unsigned int i = 0; i < G_N_ELEMENTS(arguments); i++)
		arguments[i] = LLVMGetOperand(call, i);
	handler = ir_load(builder, ir_pointer(SPACE_PRIVATE),
			  failure_area_slot(&body, arguments[0], FAILURE_AREA_SLOT(handler)), 8);
	return BUILD(&body, Call2, LLVMGetCalledFunctionType(call), handler, arguments,
		     G_N_ELEMENTS(arguments));
}
