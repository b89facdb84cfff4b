// SPDX-License-Identifier: MIT
/*
 * describe_accesses: make loads and stores promise LLVM only what real kernels keep. Many read
 * memory as another type than they wrote, so type-based aliasing goes. Buffers in the application's
 * memory, and arrays that are read as vectors, are often aligned for their elements only. Loads of
 * constant memory are marked invariant.
 *
 * Needs to run before any optimiser.
 * Leaves out alignment on a target that cannot move a vector without it.
 */
#include "compiler/ir/pass.h"

static void describe(const struct program *program, LLVMValueRef instruction)
{
	LLVMTargetDataRef layout = LLVMGetModuleDataLayout(program->module);
	unsigned int alignment;

	ir_set_metadata(instruction, "tbaa", NULL);
	ir_set_metadata(instruction, "tbaa.struct", NULL);
	if (!ir_is_load_or_store(instruction))
		return;
	alignment = LLVMABIAlignmentOfType(layout, ir_element_type(ir_access_type(instruction)));
	if (program->target->has_unaligned_vectors && alignment < LLVMGetAlignment(instruction))
		LLVMSetAlignment(instruction, alignment);
	if (LLVMIsALoadInst(instruction) && ir_space(ir_address(instruction)) == SPACE_CONSTANT)
		ir_mark(instruction, "invariant.load");
}

static void describe_accesses(struct program *program)
{
	for_each_function(function, program->module)
		for_each_in_function(instruction, function)
			describe(program, instruction);
}

PASS(describe_accesses, FORM_SOURCE, .on_program = describe_accesses);
