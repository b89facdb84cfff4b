// SPDX-License-Identifier: MIT
/*
 * retarget: give a module that was made for spir64 the target's triple, data layout and stack
 * alignment.
 *
 * Needs the builtins, which are spir64 too, to be linked in. It must run before LLVM's first pass,
 * which reads the stack's alignment only once.
 * Leaves out address spaces, which keep SPIR's numbers.
 */
#include <string.h>

#include "compiler/ir/pass.h"

static void retarget(struct program *program)
{
	static const char flag[] = "override-stack-alignment";
	const struct backend *backend = program->target->backend;
	LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(program_machine(program));

	LLVMSetTarget(program->module, backend->triple);
	LLVMSetModuleDataLayout(program->module, layout);
	LLVMDisposeTargetData(layout);
	if (backend->stack_alignment)
		LLVMAddModuleFlag(program->module, LLVMModuleFlagBehaviorError, flag, strlen(flag),
				  LLVMValueAsMetadata(ir_i32(backend->stack_alignment)));
}

PASS(retarget, FORM_SOURCE, .on_program = retarget);
