// SPDX-License-Identifier: MIT
/*
 * Source lines, and the functions that the producer inlined, from OpLine and from the instruction sets
 * OpenCL.DebugInfo.100 and NonSemantic.Shader.DebugInfo. Those agree in all that is read here, but
 * that the second gives each number as the id of a constant.
 *
 * Whatever is missing or makes no sense is skipped: debugging information never fails a build.
 * Types and variables are left out, as they are of OpenCL C (lower/lines.c).
 */
#include <llvm-c/DebugInfo.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <string.h>

#include "compiler/frontend/spirv/reader.h"
#include "compiler/ir/own_names.h"

#define DEBUG(name) NonSemanticShaderDebugInfo100Debug##name
/* The words of an OpExtInst. */
#define SET 3
#define NUMBER_WORD 4
#define OPERANDS 5

/* An instruction with the opcode OpNop and no operands, for an id that is not defined. */
static const spirv_word nothing[] = { 1 << SpvWordCountShift };

static const spirv_word *definition(const struct reader *r, uint32_t id)
{
	return id < r->bound && r->ids[id].definition ? r->ids[id].definition : nothing;
}

static const char *set_name(const struct reader *r, uint32_t id)
{
	const spirv_word *import = definition(r, id);

	return spirv_is(import, SpvOpExtInstImport) ? spirv_string(import, 2) : "";
}

static bool describes_source(const char *set)
{
	return g_str_has_prefix(set, "NonSemantic.Shader.DebugInfo.") ||
	       g_str_has_prefix(set, "OpenCL.DebugInfo.") || !strcmp(set, "SPIRV.debug");
}

bool spirv_is_debug_set(struct reader *r, uint32_t id)
{
	const char *set = set_name(r, id);

	return g_str_has_prefix(set, "NonSemantic.") || describes_source(set) ||
	       !strcmp(set, "DebugInfo");
}

bool spirv_is_debug(struct reader *r, const spirv_word *words)
{
	return spirv_is(words, SpvOpLine) || spirv_is(words, SpvOpNoLine) ||
	       spirv_is(words, SpvOpNop) ||
	       (spirv_is(words, SpvOpExtInst) && spirv_is_debug_set(r, spirv_operand(words, SET)));
}

const spirv_word *spirv_skip_debug(struct reader *r, const spirv_word *words)
{
	while (spirv_is_debug(r, words))
		words = spirv_next(words);
	return words;
}

static bool is_debug(const struct reader *r, const spirv_word *words, uint32_t number)
{
	return (spirv_is(words, SpvOpExtInst) || spirv_is(words, NewOpExtInstWithForwardRefsKHR)) &&
	       spirv_operand(words, NUMBER_WORD) == number &&
	       describes_source(set_name(r, spirv_operand(words, SET)));
}

static uint32_t operand(const spirv_word *words, uint32_t index)
{
	return spirv_operand(words, OPERANDS + index);
}

static uint32_t number(const struct reader *r, const spirv_word *words, uint32_t index)
{
	const spirv_word *constant = definition(r, operand(words, index));

	if (!g_str_has_prefix(set_name(r, spirv_operand(words, SET)), "NonSemantic."))
		return operand(words, index);
	return spirv_is(constant, SpvOpConstant) ? spirv_operand(constant, 3) : 0;
}

static const char *string(const struct reader *r, uint32_t id)
{
	return spirv_is(definition(r, id), SpvOpString) ? spirv_string(definition(r, id), 2) : "";
}

/* @id is an OpString or a DebugSource. The first file also becomes that of the module's one unit. */
static LLVMMetadataRef file_of(struct reader *r, uint32_t id)
{
	static const char version[] = "Debug Info Version", producer[] = "mica-cc";
	const spirv_word *source = definition(r, id);
	const char *path = string(r, is_debug(r, source, DEBUG(Source)) ? operand(source, 0) : id);
	bool is_first = !r->debug;
	LLVMMetadataRef file;

	if (is_first)
		r->debug = LLVMCreateDIBuilder(r->module);
	file = LLVMDIBuilderCreateFile(r->debug, path, strlen(path), "", 0);
	if (!is_first)
		return file;
	LLVMAddModuleFlag(r->module, LLVMModuleFlagBehaviorWarning, version, strlen(version),
			  LLVMValueAsMetadata(ir_i32(LLVMDebugMetadataVersion())));
	LLVMDIBuilderCreateCompileUnit(r->debug, LLVMDWARFSourceLanguageOpenCL, file, producer,
				       strlen(producer), true, "", 0, 0, "", 0,
				       LLVMDWARFEmissionFull, 0, false, false, "", 0, "", 0);
	return file;
}

static LLVMMetadataRef add_subprogram(struct reader *r, const char *name, uint32_t source,
				      uint32_t line)
{
	LLVMMetadataRef file = file_of(r, source);

	return LLVMDIBuilderCreateFunction(
		r->debug, file, name, strlen(name), "", 0, file, line,
		LLVMDIBuilderCreateSubroutineType(r->debug, file, NULL, 0, LLVMDIFlagZero), true,
		true, line, LLVMDIFlagZero, true);
}

/* The DebugFunction that @scope is or lies in, or 0. */
static uint32_t function_around(const struct reader *r, uint32_t scope)
{
	for (int depth = 0; depth < MOST_NESTING; depth++) {
		const spirv_word *words = definition(r, scope);

		if (is_debug(r, words, DEBUG(LexicalBlock)))
			scope = operand(words, 3);
		else if (is_debug(r, words, DEBUG(LexicalBlockDiscriminator)))
			scope = operand(words, 2);
		else if (is_debug(r, words, DEBUG(TypeTemplate)))
			scope = operand(words, 0);
		else
			return is_debug(r, words, DEBUG(Function)) ? scope : 0;
	}
	return 0;
}

static uint32_t source_of(const struct reader *r, uint32_t scope)
{
	const spirv_word *words = definition(r, scope);

	return operand(words, is_debug(r, words, DEBUG(Function)) ? 2 : 0);
}

static LLVMMetadataRef describe(struct reader *r, uint32_t function)
{
	const spirv_word *words = definition(r, function);

	return add_subprogram(r, string(r, operand(words, 0)), operand(words, 2),
			      number(r, words, 3));
}

/* LLVM wants all places that are not inlined to be in one subprogram, whatever their scopes say. */
static LLVMMetadataRef own_subprogram(struct reader *r, const struct source_place *place)
{
	uint32_t function = function_around(r, place->scope);
	g_autofree char *name = NULL;

	if (!LLVMGetSubprogram(r->function)) {
		name = own_names_in_source(r->function);
		LLVMSetSubprogram(r->function,
				  function ? describe(r, function) :
					     add_subprogram(r, name, place->file, place->line));
	}
	return LLVMGetSubprogram(r->function);
}

/* The place of the call that the DebugInlinedAt @words stands for. Version 200 adds its column. */
static struct source_place place_of_call(const struct reader *r, const spirv_word *words)
{
	uint32_t at = spirv_is(definition(r, operand(words, 1)), SpvOpExtInst) ? 1 : 2;

	return (struct source_place){ .file = source_of(r, operand(words, at)),
				      .line = number(r, words, 0),
				      .column = at > 1 ? number(r, words, 1) : 0,
				      .scope = operand(words, at),
				      .inlined_at = operand(words, at + 1) };
}

static LLVMMetadataRef locate(struct reader *r, const struct source_place *place,
			      unsigned int depth)
{
	const spirv_word *inlining = definition(r, place->inlined_at);
	uint32_t function = function_around(r, place->scope);
	LLVMMetadataRef subprogram, call = NULL;

	if (function && depth < MOST_NESTING && is_debug(r, inlining, DEBUG(InlinedAt))) {
		struct id *caller = &r->ids[place->inlined_at], *callee = &r->ids[function];
		struct source_place outer = place_of_call(r, inlining);

		call = caller->metadata && caller->owner == r->function ?
			       caller->metadata :
			       locate(r, &outer, depth + 1);
		caller->metadata = call;
		caller->owner = r->function;
		subprogram = callee->metadata = callee->metadata ?: describe(r, function);
	} else {
		subprogram = own_subprogram(r, place);
	}
	return LLVMDIBuilderCreateDebugLocation(
		ir_context, place->line, place->column,
		LLVMDIBuilderCreateLexicalBlockFile(r->debug, subprogram, file_of(r, place->file),
						    0),
		call);
}

static void move_to(struct reader *r, uint32_t file, uint32_t line, uint32_t column)
{
	r->place.file = file;
	r->place.line = line;
	r->place.column = column;
	r->has_moved = r->with_lines;
}

void spirv_forget_place(struct reader *r)
{
	r->place.scope = r->place.inlined_at = 0;
	move_to(r, 0, 0, 0);
}

void spirv_apply_place(struct reader *r)
{
	r->has_moved = false;
	LLVMSetCurrentDebugLocation2(r->body, r->place.line ? locate(r, &r->place, 0) : NULL);
}

void spirv_follow_debug(struct reader *r, const spirv_word *words)
{
	if (is_debug(r, words, DEBUG(Line))) {
		move_to(r, operand(words, 0), number(r, words, 1), number(r, words, 3));
	} else if (is_debug(r, words, DEBUG(NoLine))) {
		move_to(r, 0, 0, 0);
	} else if (is_debug(r, words, DEBUG(FunctionDefinition))) {
		/* The first lines may come before any scope, and they name the function. */
		r->place.scope = operand(words, 0);
		r->place.inlined_at = 0;
	} else if (is_debug(r, words, DEBUG(Scope)) ||
		   (is_debug(r, words, DEBUG(NoScope)) && r->place.inlined_at)) {
		/* The function's own scope outlasts a DebugNoScope, as the line does. */
		r->place.scope = operand(words, 0);
		r->place.inlined_at = operand(words, 1);
		r->has_moved = r->with_lines;
	}
}

/* LLVM insists on a place for a call between two functions that have lines. */
void spirv_finish_lines(struct reader *r)
{
	LLVMMetadataRef subprogram = LLVMGetSubprogram(r->function);

	if (!subprogram)
		return;
	for_each_in_function(call, r->function)
		if (LLVMIsACallInst(call) && !LLVMInstructionGetDebugLoc(call))
			LLVMInstructionSetDebugLoc(
				call, LLVMDIBuilderCreateDebugLocation(ir_context, 0, 0, subprogram,
								       NULL));
}

/* OpNoLine has no operands, which read as 0. */
static LLVMValueRef build_line(struct reader *r, const struct instruction *in)
{
	move_to(r, spirv_operand(in->words, 1), spirv_operand(in->words, 2),
		spirv_operand(in->words, 3));
	return NULL;
}

const struct translation spirv_lines[] = {
	{ SpvOpLine, build_line, ".", 0, NULL },
	{ SpvOpNoLine, build_line, ".", 0, NULL },
	{ 0 },
};
