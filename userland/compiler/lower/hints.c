// SPDX-License-Identifier: MIT
/*
 * drop_hints: remove lifetimes, assumptions and other hints, which would hinder the vectoriser.
 *
 * Needs the item functions to be simplified, since that is what the hints are for.
 * Leaves out hints in metadata.
 */
#include "compiler/ir/pass.h"

static void drop_hints(LLVMValueRef item)
{
	static const char *const hints[] = { "llvm.lifetime.", "llvm.assume", "llvm.invariant.",
					     "llvm.experimental.noalias.", "llvm.prefetch" };

	for_each_in_function(call, item) {
		bool is_hint = false;

		for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
			is_hint |= ir_calls_prefix(call, hints[i]);
		if (is_hint)
			ir_replace(call, LLVMGetPoison(LLVMTypeOf(call)));
		else if (ir_calls_prefix(call, "llvm.expect"))
			ir_replace(call, LLVMGetOperand(call, 0));
	}
}

PASS(drop_hints, FORM_ITEMS, .on_body = drop_hints);
