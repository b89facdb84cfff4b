// SPDX-License-Identifier: MIT
/*
 * The passes move code between functions, which LLVM allows only as long as those have no
 * DISubprogram. So they get one at the very end, and each kernel appears as inlined into it.
 *
 * Optimised code has lines out of order, and lacks some. So each line starts with an anchor, which
 * no pass drops or moves and which ends as one store: a breakpoint there stops when items come.
 */
#include "compiler/debug_info.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/cfg.h"

#define REQUEST_METADATA "mica.debug"
#define ANCHOR "llvm.sideeffect"

void debug_info_request(LLVMModuleRef module)
{
	ir_add_named_pair(module, REQUEST_METADATA, "-g", "");
}

static bool is_requested(LLVMModuleRef module)
{
	return LLVMGetNamedMetadataNumOperands(module, REQUEST_METADATA) > 0;
}

void debug_info_strip_unless_requested(LLVMModuleRef module)
{
	if (!is_requested(module))
		LLVMStripModuleDebugInfo(module);
}

static void anchor_lines(LLVMBuilderRef b, LLVMBasicBlockRef block)
{
	unsigned int line = 0;

	for_each_instruction(instruction, block) {
		if (LLVMIsAPHINode(instruction) || LLVMGetDebugLocLine(instruction) <= line)
			continue;
		line = LLVMGetDebugLocLine(instruction);
		LLVMPositionBuilderBefore(b, instruction);
		LLVMSetCurrentDebugLocation2(b, LLVMInstructionGetDebugLoc(instruction));
		ir_call(b, ir_intrinsic(b, ANCHOR, NULL, 0), NULL, 0);
	}
}

void debug_info_anchor_lines(LLVMModuleRef module)
{
	SCOPED_BUILDER(b);

	if (is_requested(module))
		for_each_function(function, module)
			for_each_block(block, function)
				anchor_lines(b, block);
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
	for_each_block(block, function)
		for_each_instruction(instruction, block)
			if (LLVMInstructionGetDebugLoc(instruction))
				return LLVMInstructionGetDebugLoc(instruction);
	return NULL;
}

/* Each has a unit of its own, because a program's functions may go to several object files. */
LLVMMetadataRef debug_info_describe(LLVMValueRef function, const char *name, LLVMMetadataRef file,
				    unsigned int line)
{
	static const char version[] = "Debug Info Version";
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	LLVMDIBuilderRef builder = LLVMCreateDIBuilder(module);
	LLVMMetadataRef subprogram;

	if (!LLVMGetModuleFlag(module, version, strlen(version)))
		LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, version, strlen(version),
				  LLVMValueAsMetadata(ir_i32(LLVMDebugMetadataVersion())));
	LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageOpenCL, file, "mica-cc",
				       strlen("mica-cc"), true, "", 0, 0, "", 0,
				       LLVMDWARFEmissionFull, 0, false, false, "", 0, "", 0);
	subprogram = LLVMDIBuilderCreateFunction(
		builder, file, name, strlen(name), "", 0, file, line,
		LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero), true,
		true, line, line ? LLVMDIFlagZero : LLVMDIFlagArtificial, true);
	LLVMDIBuilderFinalize(builder);
	LLVMDisposeDIBuilder(builder);
	LLVMSetSubprogram(function, subprogram);
	return subprogram;
}

/* Its value keeps the code generator from merging it with another line's. */
static LLVMValueRef make_instruction(LLVMValueRef anchor, LLVMValueRef slot)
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
	LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction), line = NULL;
	unsigned int copy;

	if (location)
		line = LLVMDIBuilderCreateDebugLocation(ir_context, LLVMDILocationGetLine(location),
							0, LLVMDILocationGetScope(location),
							LLVMDILocationGetInlinedAt(location));
	copy = GPOINTER_TO_UINT(g_hash_table_lookup(copies, line));
	if (location && ir_calls(instruction, ANCHOR)) {
		g_hash_table_insert(copies, line, GUINT_TO_POINTER(++copy));
		instruction = make_instruction(instruction, slot);
	}
	LLVMInstructionSetDebugLoc(instruction,
				   place_under(copy ? location : NULL,
					       LLVMDIBuilderCreateDebugLocation(ir_context, 0, copy,
										subprogram, NULL)));
	/* It names the loop's lines, in their old scope. */
	LLVMSetMetadata(instruction, ir_metadata_kind("llvm.loop"), NULL);
}

static void finish_function(LLVMValueRef function)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
	LLVMMetadataRef first = first_location(function), subprogram;
	g_autoptr(GPtrArray) blocks = NULL;
	LLVMValueRef slot;
	SCOPED_BUILDER(b);

	if (!first || LLVMGetSubprogram(function))
		return;
	while (LLVMDILocationGetInlinedAt(first))
		first = LLVMDILocationGetInlinedAt(first);
	subprogram = debug_info_describe(function, ir_name(function),
					 LLVMDIScopeGetFile(LLVMDILocationGetScope(first)), 0);
	LLVMPositionBuilderAtEnd(b, LLVMGetEntryBasicBlock(function));
	slot = ir_variable(b, ir_int(32));
	blocks = cfg_blocks_in_order(function);
	for (unsigned int i = 0; i < blocks->len; i++)
		for_each_instruction(instruction, blocks->pdata[i])
			finish_instruction(instruction, subprogram, slot, copies);
}

void debug_info_finish(LLVMModuleRef module)
{
	if (is_requested(module))
		for_each_function(function, module)
			finish_function(function);
}
