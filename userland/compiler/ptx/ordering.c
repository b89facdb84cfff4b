// SPDX-License-Identifier: MIT
/*
 * The builtins are generated for x86, where order costs nothing and a sub-group is one vector. On a
 * GPU a fence is dear, and the threads of a warp may drift apart. So each atomic becomes relaxed,
 * between just the fences that its arguments ask for, and a function that all items of a sub-group
 * must call together first gathers them.
 */
#include <string.h>

#include "compiler/item.h"
#include "compiler/ptx/internal.h"

/* As clang numbers memory_order and memory_scope. */
enum {
	ORDER_ACQ_REL = 4,
	ORDER_SEQ_CST = 5,
	SCOPE_WORK_GROUP = 1,
	SCOPE_DEVICE = 2,
};

/* The C11 functions, with the places of their optional order and scope. The others are relaxed. */
static const struct ordered {
	const char *prefix;
	unsigned int order, scope;
} ordered[] = {
	{ "atomic_compare_exchange", 3, 5 },
	{ "atomic_exchange", 2, 3 },
	{ "atomic_fetch_", 2, 3 },
	{ "atomic_flag_", 1, 2 },
	{ "atomic_load", 1, 2 },
	{ "atomic_store", 2, 3 },
};

static const char *const uniform_prefixes[] = {
	"sub_group_all",
	"sub_group_any",
	"sub_group_reduce_",
	"sub_group_scan_",
};

static bool is_relaxed(LLVMValueRef instruction)
{
	if (LLVMIsAAtomicCmpXchgInst(instruction))
		return LLVMGetCmpXchgSuccessOrdering(instruction) <= LLVMAtomicOrderingMonotonic;
	if (LLVMIsAFenceInst(instruction))
		return false;
	return !ir_address(instruction) ||
	       LLVMGetOrdering(instruction) <= LLVMAtomicOrderingMonotonic;
}

static void relax(LLVMValueRef instruction)
{
	if (LLVMIsAFenceInst(instruction)) {
		LLVMInstructionEraseFromParent(instruction);
	} else if (LLVMIsAAtomicCmpXchgInst(instruction)) {
		LLVMSetCmpXchgFailureOrdering(instruction, LLVMAtomicOrderingMonotonic);
		LLVMSetCmpXchgSuccessOrdering(instruction, LLVMAtomicOrderingMonotonic);
	} else {
		LLVMSetOrdering(instruction, LLVMAtomicOrderingMonotonic);
	}
}

/* The functions called are in builtins/library/ptx_groups.cl. */
static void call_void(struct body *body, const char *name, LLVMValueRef *arguments,
		      unsigned int count)
{
	call_function(body, name, LLVMVoidTypeInContext(ir_context), arguments, count);
}

static LLVMValueRef parameter_or(const struct body *body, unsigned int index, int otherwise)
{
	return index < LLVMCountParams(body->function) ? LLVMGetParam(body->function, index) :
							 ir_i32(otherwise);
}

static void add_fences(struct body *body, const struct ordered *places)
{
	LLVMValueRef order = parameter_or(body, places->order, ORDER_SEQ_CST);
	LLVMValueRef scope = ir_space(LLVMGetParam(body->function, 0)) == SPACE_LOCAL ?
				     ir_i32(SCOPE_WORK_GROUP) :
				     parameter_or(body, places->scope, SCOPE_DEVICE);

	call_void(body, "__ptx_release", VALUES(order, scope));
	for_each_block(block, body->function) {
		if (ir_opcode(LLVMGetBasicBlockTerminator(block)) != LLVMRet)
			continue;
		LLVMPositionBuilderBefore(body->builder, LLVMGetBasicBlockTerminator(block));
		call_void(body, "__ptx_acquire", VALUES(order, scope));
	}
}

static void add_ordering(struct body *body, const char *name)
{
	LLVMValueRef flags = parameter_or(body, 0, 0);

	for (size_t i = 0; i < G_N_ELEMENTS(uniform_prefixes); i++)
		if (g_str_has_prefix(name, uniform_prefixes[i]))
			call_void(body, ITEM_SUB_GROUP_BARRIER, NULL, 0);
	if (strcmp(name, "atomic_work_item_fence") == 0)
		call_void(body, "__ptx_fence",
			  VALUES(flags, parameter_or(body, 1, 0), parameter_or(body, 2, 0)));
	else if (g_str_has_suffix(name, "mem_fence"))
		call_void(body, "__ptx_fence",
			  VALUES(flags, ir_i32(ORDER_ACQ_REL), ir_i32(SCOPE_DEVICE)));
	else if (g_str_has_suffix(name, "group_barrier"))
		call_void(body, "__ptx_widen_barrier",
			  VALUES(flags, parameter_or(body, 1, SCOPE_WORK_GROUP)));
	for (size_t i = 0; i < G_N_ELEMENTS(ordered); i++)
		if (g_str_has_prefix(name, ordered[i].prefix))
			add_fences(body, &ordered[i]);
}

void ordering_adapt_builtin(LLVMValueRef builtin)
{
	SCOPED_BUILDER(b);
	struct body body = { .module = LLVMGetGlobalParent(builtin),
			     .builder = b,
			     .function = builtin };

	if (!signature_parse(&body.signature, ir_name(builtin)))
		return;
	for_each_block(block, builtin)
		for_each_instruction(instruction, block)
			if (!is_relaxed(instruction))
				relax(instruction);
	ir_position_after_phis(b, LLVMGetEntryBasicBlock(builtin));
	add_ordering(&body, body.signature.name);
}

void ordering_lower_instructions(LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef instruction = instructions->pdata[i];

		if (is_relaxed(instruction))
			continue;
		LLVMPositionBuilderBefore(b, instruction);
		NVVM(b, "membar.gl");
		if (!LLVMIsAFenceInst(instruction)) {
			LLVMPositionBuilderBefore(b, LLVMGetNextInstruction(instruction));
			NVVM(b, "membar.gl");
		}
		relax(instruction);
	}
}
