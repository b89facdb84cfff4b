// SPDX-License-Identifier: MIT
/*
 * Define the builtins that a module declares. There are some ten thousand overloads, so none is
 * stored that can be derived. In order of preference, a builtin is:
 *
 *  - a function of the OpenCL C library, as it stands;
 *  - IR that a table's generator writes for its types;
 *  - the library's scalar function on each element;
 *  - one of the last two, with floats in place of halves.
 */
#include "compiler/builtins/builtins.h"

#include <llvm-c/Analysis.h>
#include <stdio.h>
#include <string.h>

#include "compiler/builtins/lanewise.h"
#include "compiler/builtins/library.h"
#include "compiler/builtins/printf.h"

/* The library's name for a form that trades accuracy for speed. */
#define RELAXED_PREFIX "relaxed_"

static const struct generator *const tables[] = {
	work_item_generators,  real_generators,	      integer_generators,
	relational_generators, conversion_generators, memory_generators,
	atomic_generators,     image_generators,      collective_generators,
};

static LLVMValueRef emit_from_tables(struct body *body)
{
	const char *name = body->signature.name;

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		for (const struct generator *entry = tables[i]; entry->name; entry++) {
			size_t length = strcspn(entry->name, "*");

			if (strncmp(name, entry->name, length + !entry->name[length]) != 0 ||
			    !signature_matches(&body->signature, entry->parameters))
				continue;
			body->generator = entry;
			body->suffix = name + length;
			return entry->emit(body);
		}
	}
	return emit_lanewise(body);
}

static LLVMValueRef emit_relaxed(const struct body *body)
{
	struct body relaxed = *body;

	if (snprintf(relaxed.signature.name, sizeof(relaxed.signature.name), RELAXED_PREFIX "%s",
		     body->signature.name) >= (int)sizeof(relaxed.signature.name))
		return NULL;
	return emit_lanewise(&relaxed);
}

/* Bring the spellings of one builtin together. Return whether this one asks for speed. */
static bool normalise_name(char name[MAX_BUILTIN_NAME])
{
	g_autofree char *original = g_strdup(name);
	const char *rest = original;
	bool is_relaxed = skip_prefix(&rest, "native_") || skip_prefix(&rest, "half_");
	const char *prefix = skip_prefix(&rest, "atom_") ? "atomic_" : "";

	if (g_str_has_suffix(original, "_explicit"))
		*strrchr(original, '_') = '\0';
	skip_prefix(&rest, "intel_");
	g_snprintf(name, MAX_BUILTIN_NAME, "%s%s", prefix, rest);
	return is_relaxed;
}

/* Clang calls a few builtins of its own by plain names. */
static bool read_signature(struct signature *signature, LLVMValueRef function, const char *symbol)
{
	if (!strncmp(symbol, "__", 2)) {
		signature->count = 1;
		snprintf(signature->name, sizeof(signature->name), "%s", symbol);
	} else if (!signature_parse(signature, symbol)) {
		return false;
	}
	return signature->count == LLVMCountParams(function);
}

static void discard_body(LLVMValueRef function)
{
	LLVMBasicBlockRef block;

	/* Blocks and instructions use each other in cycles, so first cut every use. */
	for (block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block)) {
		LLVMValueRef instruction;

		while ((instruction = LLVMGetLastInstruction(block))) {
			if (LLVMGetFirstUse(instruction))
				LLVMReplaceAllUsesWith(instruction,
						       LLVMGetPoison(LLVMTypeOf(instruction)));
			LLVMInstructionEraseFromParent(instruction);
		}
	}
	while ((block = LLVMGetFirstBasicBlock(function)))
		LLVMDeleteBasicBlock(block);
}

/* @body has only its module's part filled. Leave @function a declaration if it is no builtin. */
static void generate(struct body body, LLVMValueRef function, bool fast_math)
{
	const char *symbol = ir_name(function);
	LLVMValueRef result = NULL;
	bool is_relaxed;

	if (!read_signature(&body.signature, function, symbol))
		return;
	is_relaxed = normalise_name(body.signature.name) || fast_math;
	body.function = function;
	body.result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
	body.is_signed = body.signature.parameters[0].kind == PARAMETER_SIGNED;
	body.is_real = body.signature.parameters[0].kind == PARAMETER_REAL;
	LLVMGetParams(function, body.arguments);
	LLVMPositionBuilderAtEnd(body.builder,
				 LLVMAppendBasicBlockInContext(ir_context, function, ""));

	if (is_relaxed)
		result = emit_relaxed(&body);
	if (!result && !library_defines(body.library, symbol)) {
		result = emit_from_tables(&body);
		if (!result)
			result = emit_through_float(&body, emit_from_tables);
	}
	if (result && LLVMGetTypeKind(body.result) == LLVMVoidTypeKind)
		LLVMBuildRetVoid(body.builder);
	else if (result)
		LLVMBuildRet(body.builder, result);

	/* A program can declare a builtin's name with types that the builtin does not have. */
	if (!result || LLVMVerifyFunction(function, LLVMReturnStatusAction))
		discard_body(function);
	else
		LLVMSetLinkage(function, LLVMInternalLinkage);
}

bool builtins_define(LLVMModuleRef module, enum mica_isa isa, bool fast_math)
{
	const struct library library = { (isa >= MICA_ISA_AVX2 ? NEEDS_FMA : 0) |
					 (isa == MICA_ISA_PTX ? NEEDS_PTX : 0) };
	SCOPED_BUILDER(builder);
	struct body body = { .module = module, .builder = builder, .library = &library };
	enum library_progress progress =
		lower_printf(module, body.builder) ? LIBRARY_LINKED : LIBRARY_FAILED;

	while (progress == LIBRARY_LINKED) {
		/* This also visits the functions that the new bodies declare. */
		for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
			if (LLVMIsDeclaration(f))
				generate(body, f, fast_math);
		progress = library_link_next(&library, module);
	}
	return progress != LIBRARY_FAILED;
}
