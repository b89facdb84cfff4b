// SPDX-License-Identifier: MIT
/*
 * check_calls: refuse what cannot be inlined into an item function: undefined symbols, recursion,
 * inline assembly and arrays of variable length.
 *
 * Needs the builtins to be defined, and the functions that no kernel reaches to be gone.
 * Leaves out the primitives and the target's maths library, which stay undefined.
 */
#include <stdio.h>
#include <string.h>

#include "compiler/ir/item.h"
#include "compiler/ir/own_names.h"
#include "compiler/ir/pass.h"

enum visit {
	UNVISITED,
	IN_PROGRESS,
	DONE,
};

static bool check_calls(LLVMValueRef function, GHashTable *visits)
{
	enum visit visit = lookup_number(visits, function);
	g_autofree char *name = own_names_in_source(function);

	if (visit == IN_PROGRESS)
		fprintf(stderr, "error: '%s' is recursive, and OpenCL does not allow recursion\n",
			name);
	if (visit != UNVISITED)
		return visit == DONE;
	g_hash_table_insert(visits, function, GINT_TO_POINTER(IN_PROGRESS));
	for_each_in_function(instruction, function) {
		if (LLVMIsAAllocaInst(instruction) &&
		    !LLVMIsAConstantInt(LLVMGetOperand(instruction, 0))) {
			fprintf(stderr, "error: '%s' has an array of variable length\n", name);
			return false;
		}
		if (!LLVMIsACallInst(instruction))
			continue;
		if (!*ir_callee(instruction)) {
			fprintf(stderr, "error: '%s' uses inline assembly\n", name);
			return false;
		}
		if (!check_calls(LLVMGetCalledValue(instruction), visits))
			return false;
	}
	g_hash_table_insert(visits, function, GINT_TO_POINTER(DONE));
	return true;
}

static bool check_defined(LLVMValueRef symbol, const char *kind)
{
	g_autofree char *name = own_names_in_source(symbol);

	if (!LLVMIsDeclaration(symbol) || !LLVMGetFirstUse(symbol))
		return true;
	if (g_str_has_prefix(name, UNSUPPORTED_PREFIX)) {
		fprintf(stderr, "error: mica lacks %s\n", name + strlen(UNSUPPORTED_PREFIX));
		return false;
	}
	fprintf(stderr, "error: undefined %s '%s'", kind, name);
	if (g_strcmp0(name, ir_name(symbol)) != 0)
		fprintf(stderr, " (%s)", ir_name(symbol));
	fputc('\n', stderr);
	return false;
}

static bool stays_undefined(const struct target *target, LLVMValueRef function)
{
	return LLVMGetIntrinsicID(function) || item_is_primitive(ir_name(function)) ||
	       (target->maths_symbol && target->maths_symbol(target, ir_name(function), NULL));
}

static void check_program(struct program *program)
{
	g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
	bool good = true;

	for_each_function(function, program->module)
		if (!stays_undefined(program->target, function))
			good &= check_defined(function, "function");
	for_each_global(variable, program->module)
		if (!program->only_kernel || LLVMGetLinkage(variable) != LLVMExternalWeakLinkage)
			good &= check_defined(variable, "variable");
	for_each_function(function, program->module)
		good = good && check_calls(function, visits);
	program->failed = !good;
}

PASS(check_calls, FORM_CALLS, .on_program = check_program);
