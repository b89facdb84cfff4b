// SPDX-License-Identifier: MIT
/*
 * uniform_vectors: load a vector that all lanes share element by element.
 *
 * Each element is then broadcast straight from memory, which takes a load port. Out of a register it
 * would take a shuffle, on a port that the arithmetic wants.
 *
 * Needs canonical form, and the lanes of each variant.
 * Leaves out volatile loads, and vectors that are used whole.
 */
#include "compiler/analysis/shape.h"
#include "compiler/ir/pass.h"

static void split_uniform_loads(struct kernel *kernel, struct variant *variant)
{
	(void)kernel;
	if (variant->lanes == 1)
		return;

	SCOPED_SHAPES shapes = shapes_analyse(variant->function, ACROSS_LANES);
	g_autoptr(GPtrArray) loads = g_ptr_array_new();

	for_each_in_function(load, variant->function)
		if (LLVMIsALoadInst(load) && ir_is_vector(load) && !ir_is_ordered(load) &&
		    value_is_uniform(&shapes, load) && ir_is_only_taken_apart(load) &&
		    ir_access_bytes(load) >= 4 * (int64_t)ir_length(load))
			g_ptr_array_add(loads, load);
	for_each_pointer(LLVMValueRef, load, loads) {
		for_each_use(use, load) {
			LLVMValueRef user = LLVMGetUser(use);
			LLVMValueRef element =
				ir_access_element(load, LLVMGetOperand(user, 1), NULL);

			ir_copy_alias_scopes(element, load);
			if (ir_metadata(load, "invariant.load"))
				ir_mark(element, "invariant.load");
			ir_replace(user, element);
		}
		LLVMInstructionEraseFromParent(load);
	}
}

PASS(uniform_vectors, FORM_VARIANTS, .canonical = CANONICAL_NEEDED,
     .on_variant = split_uniform_loads);
