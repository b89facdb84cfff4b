// SPDX-License-Identifier: MIT
/*
 * Source lines for debuggers. strip_lines removes them unless -g or probes need them, and
 * drop_lines always. With -g, anchor_lines lets a debugger stop at each, and finish_lines makes
 * what is left valid.
 *
 * The passes move code between functions, which LLVM allows only as long as those have no
 * DISubprogram. So they get one at the very end, and each kernel appears as inlined into it.
 *
 * Optimised code has lines out of order, and lacks some. So each line starts with an anchor, which
 * no pass drops or moves and which ends as one store: a breakpoint there stops when items come.
 *
 * Needs anchor_lines before any optimiser, and finish_lines after the last.
 * Leaves out variables and types.
 */
#include <llvm-c/DebugInfo.h>

#include "compiler/analysis/cfg.h"
#include "compiler/ir/debug_info.h"
#include "compiler/ir/pass.h"

#define ANCHOR "llvm.sideeffect"

static void drop_lines(struct program *program)
{
	LLVMStripModuleDebugInfo(program->module);
}

/* Probes take their lines first, and strip them afterwards. */
static void strip_lines(struct program *program)
{
	if (!program->probe_kinds)
		debug_info_strip_unless_requested(program->module);
}

static void anchor_lines(LLVMValueRef function)
{
	SCOPED_BUILDER(b);

	if (!debug_info_is_requested(LLVMGetGlobalParent(function)))
		return;
	for_each_block(block, function) {
		unsigned int line = 0;

		for_each_instruction(instruction, block) {
			if (LLVMIsAPHINode(instruction) || LLVMGetDebugLocLine(instruction) <= line)
				continue;
			line = LLVMGetDebugLocLine(instruction);
			LLVMPositionBuilderBefore(b, instruction);
			ir_call(b, ir_intrinsic(b, ANCHOR, NULL, 0), NULL, 0);
		}
	}
}

/* @location, as if its outermost function had been inlined at @root. */
static LLVMMetadataRef place_under(LLVMMetadataRef location, LLVMMetadataRef root)
{
	if (!location)
		return root;
	return LLVMDIBuilderCreateDebugLocation(
		ir_context, LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location),
		LLVMDILocationGetScope(location),
		place_under(LLVMDILocationGetInlinedAt(location), root));
}

static LLVMMetadataRef first_location(LLVMValueRef function)
{
	for_each_in_function(instruction, function)
		if (LLVMInstructionGetDebugLoc(instruction))
			return LLVMInstructionGetDebugLoc(instruction);
	return NULL;
}

/* Turn @anchor into a store. Its value keeps the code generator from merging two lines' stores. */
static LLVMValueRef materialise(LLVMValueRef anchor, LLVMValueRef slot)
{
	LLVMValueRef store;
	SCOPED_BUILDER(b);

	LLVMPositionBuilderBefore(b, anchor);
	store = LLVMBuildStore(b, ir_i32(LLVMGetDebugLocLine(anchor)), slot);
	LLVMSetVolatile(store, true);
	LLVMInstructionEraseFromParent(anchor);
	return store;
}

/*
 * gdb takes one address for a line in each inlined function, and the passes copy code. So the nth
 * copy of a line is inlined at column n. Code that has moved before its line's anchor loses the line.
 */
static void finish_instruction(LLVMValueRef instruction, LLVMMetadataRef subprogram,
			       LLVMValueRef slot, GHashTable *copies)
{
	LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction), line = NULL, root;
	unsigned int copy;

	if (location)
		line = LLVMDIBuilderCreateDebugLocation(ir_context, LLVMDILocationGetLine(location),
							0, LLVMDILocationGetScope(location),
							LLVMDILocationGetInlinedAt(location));
	copy = lookup_number(copies, line);
	if (location && ir_calls(instruction, ANCHOR)) {
		g_hash_table_insert(copies, line, GUINT_TO_POINTER(++copy));
		instruction = materialise(instruction, slot);
	}
	root = LLVMDIBuilderCreateDebugLocation(ir_context, 0, copy, subprogram, NULL);
	LLVMInstructionSetDebugLoc(instruction, place_under(copy ? location : NULL, root));
	/* A loop's metadata names its lines in their old scope, which is no longer valid. */
	ir_set_metadata(instruction, "llvm.loop", NULL);
}

static void finish_function(LLVMValueRef function)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
	LLVMMetadataRef first, subprogram;
	g_autoptr(GPtrArray) blocks = NULL;
	LLVMValueRef slot;
	SCOPED_BUILDER(b);

	if (!debug_info_is_requested(LLVMGetGlobalParent(function)))
		return;
	first = first_location(function);
	if (!first || LLVMGetSubprogram(function))
		return;
	while (LLVMDILocationGetInlinedAt(first))
		first = LLVMDILocationGetInlinedAt(first);
	subprogram = debug_info_describe(function, ir_name(function),
					 LLVMDIScopeGetFile(LLVMDILocationGetScope(first)), 0);
	LLVMPositionBuilderAtEnd(b, LLVMGetEntryBasicBlock(function));
	slot = ir_variable(b, ir_int(32));
	blocks = cfg_blocks_in_order(function);
	for_each_pointer(LLVMBasicBlockRef, block, blocks)
		for_each_instruction(instruction, block)
			finish_instruction(instruction, subprogram, slot, copies);
}

PASS(drop_lines, FORM_SOURCE, .on_program = drop_lines);
PASS(strip_lines, FORM_SOURCE, .on_program = strip_lines);
PASS(anchor_lines, FORM_SOURCE, .on_function = anchor_lines);
PASS(finish_lines, FORM_GROUPS, .on_function = finish_function);
