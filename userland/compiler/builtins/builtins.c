// SPDX-License-Identifier: MIT
/*
 * builtins: give an internal body to every builtin that the program declares under clang's mangled
 * name, and lower its calls of printf and its ways of failing.
 *
 * There are some ten thousand overloads, so none is stored that can be derived. In order of
 * preference, a builtin is:
 *
 *  - a function of the OpenCL C library, as it stands;
 *  - IR that a table's generator writes for its types;
 *  - the library's scalar function on each element;
 *  - one of the last two, with floats in place of halves.
 *
 * Needs images, samplers and events to be plain pointers.
 * Leaves out other declarations, which check_calls refuses.
 */
#include "compiler/builtins/builtins.h"

#include <llvm-c/Analysis.h>
#include <stdio.h>
#include <string.h>

#include "compiler/builtins/internal.h"
#include "compiler/ir/pass.h"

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

/* Reduce the spellings of one builtin to one. Return whether this was a native_ or half_ form. */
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
	/* Blocks and instructions use each other in cycles, so first cut every use. */
	for_each_in_function(instruction, function)
		ir_replace(instruction, LLVMGetPoison(LLVMTypeOf(instruction)));
	for_each_block(block, function)
		LLVMDeleteBasicBlock(block);
}

/* @body has a module, a builder and a target. If @function is no builtin, it stays a declaration. */
static void generate(struct body body, LLVMValueRef function)
{
	const char *symbol = ir_name(function);
	LLVMValueRef result = NULL;
	bool is_relaxed;

	if (!read_signature(&body.signature, function, symbol))
		return;
	is_relaxed = normalise_name(body.signature.name);
	body.function = function;
	body.result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
	body.is_signed = body.signature.parameters[0].kind == PARAMETER_SIGNED;
	body.is_real = body.signature.parameters[0].kind == PARAMETER_REAL;
	LLVMGetParams(function, body.arguments);
	ir_begin_body(body.builder, function);

	if (is_relaxed)
		result = emit_relaxed(&body);
	if (!result && !library_defines(body.target, symbol)) {
		result = emit_from_tables(&body);
		if (!result)
			result = emit_through_float(&body, emit_from_tables);
	}
	if (result && ir_is(body.result, LLVMVoidTypeKind))
		LLVMBuildRetVoid(body.builder);
	else if (result)
		LLVMBuildRet(body.builder, result);

	/* A program can declare a builtin's name with types that the builtin does not have. */
	if (!result || LLVMVerifyFunction(function, LLVMReturnStatusAction))
		discard_body(function);
	else
		LLVMSetLinkage(function, LLVMInternalLinkage);
}

static void define_builtins(struct program *program)
{
	LLVMModuleRef module = program->module;
	SCOPED_BUILDER(builder);
	struct body body = { .module = module, .builder = builder, .target = program->target };
	enum library_progress progress = lower_printf(&body) ? LIBRARY_LINKED : LIBRARY_FAILED;

	lower_failures(&body);
	while (progress == LIBRARY_LINKED) {
		/* This also visits the functions that the new bodies declare. */
		for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
			if (LLVMIsDeclaration(f))
				generate(body, f);
		progress = library_link_next(program->target, module);
	}
	program->failed = progress == LIBRARY_FAILED;
}

void builtins_redirect(LLVMValueRef call, const char *name, const char *replacement)
{
	g_autofree char *prefix = g_strdup_printf("_Z%zu%s", strlen(name), name);
	LLVMValueRef callee = LLVMGetCalledValue(call);
	g_autofree char *symbol = NULL;

	if (!ir_calls_prefix(call, prefix) || !LLVMIsDeclaration(callee))
		return;
	symbol = g_strdup_printf("_Z%zu%s%s", strlen(replacement), replacement,
				 ir_name(callee) + strlen(prefix));
	ir_set_callee(call, ir_declare(LLVMGetGlobalParent(callee), symbol,
				       LLVMGlobalGetValueType(callee)));
}

PASS(builtins, FORM_SOURCE, .on_program = define_builtins);
