// SPDX-License-Identifier: MIT
/*
 * Making a program one version of one kernel. one_kernel drops all else. The program's variables
 * stay where its executable has them, so they become declarations that the runtime binds. A constant
 * is copied into the version, which can then fold it, unless import_constants finds that its address
 * may be seen.
 *
 * Needs, for one_kernel, the variables to be exported, and for the other, simplified item functions.
 * Leaves out programs that are compiled whole.
 */
#include <llvm-c/Comdat.h>
#include <stdio.h>
#include <string.h>

#include "compiler/ir/pass.h"
#include "compiler/lower/internal.h"

static bool has_symbol(LLVMValueRef variable)
{
	return g_str_has_prefix(ir_name(variable), MICA_GLOBAL_SYMBOL_PREFIX);
}

static void import(LLVMValueRef variable)
{
	LLVMValueRef declaration;

	/* The copy of an internal variable would be dso_local. */
	LLVMSetLinkage(variable, LLVMExternalLinkage);
	declaration = symbols_make_preemptible(variable);
	LLVMSetInitializer(declaration, NULL);
	LLVMSetLinkage(declaration, LLVMExternalWeakLinkage);
}

static void keep_one_kernel(struct program *program)
{
	LLVMValueRef kernel;

	if (!program->only_kernel)
		return;
	kernel = LLVMGetNamedFunction(program->module, program->only_kernel);
	if (!kernel || LLVMIsDeclaration(kernel) ||
	    LLVMGetFunctionCallConv(kernel) != LLVMSPIRKERNELCallConv) {
		fprintf(stderr, "error: the program has no kernel '%s'\n", program->only_kernel);
		program->failed = true;
		return;
	}
	for_each_function(function, program->module) {
		if (function == kernel || LLVMIsDeclaration(function))
			continue;
		/* Another kernel stays only if this one calls it. */
		LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
		LLVMSetLinkage(function, LLVMInternalLinkage);
		LLVMSetComdat(function, NULL);
	}
	LLVMSetLinkage(kernel, LLVMExternalLinkage);
	for (unsigned int i = 0; i < program->variables->len; i++) {
		const struct variable *listed =
			&g_array_index(program->variables, struct variable, i);
		LLVMValueRef variable = LLVMGetNamedGlobal(program->module, listed->symbol);

		if (listed->may_move) {
			import(variable);
		} else {
			LLVMSetVisibility(variable, LLVMDefaultVisibility);
			LLVMSetLinkage(variable, LLVMInternalLinkage);
			LLVMSetComdat(variable, NULL);
		}
	}
	program_run_llvm(program, "globaldce");
}

static void import_constants(struct program *program)
{
	if (!program->only_kernel || !program->variables->len)
		return;
	program_run_llvm(program, "globaldce");
	for_each_global(variable, program->module)
		if (has_symbol(variable) && !LLVMIsDeclaration(variable) &&
		    !symbols_is_only_read(variable))
			import(variable);
	for (unsigned int i = program->variables->len; i--;) {
		LLVMValueRef variable = LLVMGetNamedGlobal(
			program->module,
			g_array_index(program->variables, struct variable, i).symbol);

		if (!variable || !LLVMIsDeclaration(variable))
			g_array_remove_index(program->variables, i);
	}
}

PASS(one_kernel, FORM_SOURCE, .on_program = keep_one_kernel);
PASS(import_constants, FORM_ITEMS, .canonical = CANONICAL_KEPT, .on_program = import_constants);
