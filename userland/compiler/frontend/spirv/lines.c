// SPDX-License-Identifier: MIT
/*
 * The translator takes lines only with debugging information of its own version. So each OpLine
 * passes through it as a call of a function named LINE_PREFIX + "line.column.id.file".
 */
#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/frontend/spirv/rewrite.h"
#include "compiler/frontend/spirv/rewriter.h"
#include "compiler/ir/debug_info.h"
#include "compiler/ir/own_names.h"

#define LINE_PREFIX "mica.line."

static void emit_line(struct rewriter *r, const spirv_word *line)
{
	uint32_t function = r->next_id++, type = r->next_id++, result = r->next_id++;
	g_autofree char *name = g_strdup_printf(
		LINE_PREFIX "%u.%u.%u.%.4096s", spirv_operand(line, 2), spirv_operand(line, 3),
		function, spirv_string(spirv_definition(r, spirv_operand(line, 1)), 2));

	spirv_emit_linkage(r, function, name, SpvLinkageTypeImport);
	EMIT(r, SECTION_GLOBALS, SpvOpTypeFunction, type, r->void_type);
	EMIT(r, SECTION_DECLARATIONS, SpvOpFunction, r->void_type, function,
	     SpvFunctionControlMaskNone, type);
	spirv_emit(r->sections[SECTION_DECLARATIONS], SpvOpFunctionEnd, NULL, 0);
	EMIT(r, SECTION_FUNCTIONS, SpvOpFunctionCall, r->void_type, result, function);
}

/* A call can stand only inside a block, after its phis and variables. */
static void visit(struct rewriter *r, const spirv_word *instruction)
{
	switch (spirv_opcode(instruction)) {
	case SpvOpLine:
		r->line = r->section == SECTION_FUNCTIONS && r->void_type ? instruction : NULL;
		return;
	case SpvOpNoLine:
	case SpvOpFunctionEnd:
		r->line = NULL;
		break;
	case SpvOpFunction:
	case SpvOpFunctionParameter:
	case SpvOpLabel:
	case SpvOpPhi:
	case SpvOpVariable:
		break;
	default:
		if (spirv_is_hint(r, instruction))
			break;
		if (r->line)
			emit_line(r, r->line);
		r->line = NULL;
	}
	g_array_append_vals(r->sections[r->section], instruction, spirv_length(instruction));
}

GBytes *spirv_keep_lines(const void *bytes, size_t size)
{
	return spirv_transform(bytes, size, NULL, UINT32_MAX, visit);
}

static LLVMMetadataRef location_of(LLVMDIBuilderRef builder, LLVMValueRef function,
				   const char *name)
{
	char *rest;
	unsigned int line = strtoul(name + strlen(LINE_PREFIX), &rest, 10);
	unsigned int column = strtoul(rest + !!*rest, &rest, 10);
	const char *path = *rest && strchr(rest + 1, '.') ? strchr(rest + 1, '.') + 1 : "";
	LLVMMetadataRef file = LLVMDIBuilderCreateFile(builder, path, strlen(path), "", 0);

	if (!LLVMGetSubprogram(function)) {
		g_autofree char *source_name = own_names_in_source(function);

		debug_info_describe(function, source_name, file, line);
	}
	return LLVMDIBuilderCreateDebugLocation(
		ir_context, line, column,
		LLVMDIBuilderCreateLexicalBlockFile(builder, LLVMGetSubprogram(function), file, 0),
		NULL);
}

static void restore_function(LLVMDIBuilderRef builder, LLVMValueRef function)
{
	for_each_block(block, function) {
		LLVMMetadataRef location = NULL;

		for_each_instruction(instruction, block) {
			if (!ir_calls_prefix(instruction, LINE_PREFIX)) {
				LLVMInstructionSetDebugLoc(instruction, location);
				continue;
			}
			location = location_of(builder, function, ir_callee(instruction));
			ir_replace(instruction, LLVMGetPoison(LLVMTypeOf(instruction)));
		}
	}
	/* LLVM insists on a place for a call between two functions that have lines. */
	for_each_in_function(call, function)
		if (LLVMGetSubprogram(function) && LLVMIsACallInst(call) &&
		    !LLVMInstructionGetDebugLoc(call))
			LLVMInstructionSetDebugLoc(
				call, LLVMDIBuilderCreateDebugLocation(
					      ir_context, 0, 0, LLVMGetSubprogram(function), NULL));
}

void spirv_restore_lines(LLVMModuleRef module)
{
	LLVMDIBuilderRef builder = LLVMCreateDIBuilder(module);

	for_each_function(function, module)
		restore_function(builder, function);
	LLVMDisposeDIBuilder(builder);
}
