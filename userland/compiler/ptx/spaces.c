// SPDX-License-Identifier: MIT
/*
 * NVPTX has no use for two of SPIR's address spaces. Its constant banks are small and cannot be
 * bound at a launch, so constant memory is global memory, whose loads are marked invariant by now.
 * And its number for generic pointers is SPIR's for private ones.
 */
#include "compiler/ptx/internal.h"

/* A quote within a string is always written as an escape, so this passes over whole strings. */
#define OUTSIDE_STRINGS "\"[^\"]*\"(*SKIP)(*FAIL)|"
#define POINTER "(ptr(?: addrspace\\(\\d\\))?)"

static const struct {
	const char *pattern, *replacement;
} edits[] = {
	{ OUTSIDE_STRINGS "addrspace\\(2\\)", "addrspace(1)" },
	{ OUTSIDE_STRINGS " addrspace\\(4\\)", "" },
	/* A null pointer stays null, whereas the card would add the start of a window to it. */
	{ OUTSIDE_STRINGS "addrspacecast \\(" POINTER " null to " POINTER "\\)", "null" },
	/* A cast within one address space is not valid, as an instruction or as a constant. */
	{ OUTSIDE_STRINGS "= addrspacecast " POINTER " (?!addrspace\\()(.*) to \\1(?=,|$)",
	  "= bitcast \\1 \\2 to \\1" },
	{ OUTSIDE_STRINGS "addrspacecast \\(" POINTER " ([^ ()]*) to \\1\\)",
	  "bitcast (\\1 \\2 to \\1)" },
};

/*
 * to_global() casts first and chooses afterwards. Given a local pointer, LLVM would join two casts
 * into one from local to global memory, which the code generator refuses.
 */
void spaces_guard_casts(LLVMValueRef builtin)
{
	SCOPED_BUILDER(b);

	if (!g_str_has_prefix(ir_name(builtin), "__to_"))
		return;
	for_each_instruction(cast, LLVMGetEntryBasicBlock(builtin)) {
		if (ir_opcode(cast) != LLVMAddrSpaceCast)
			continue;
		LLVMPositionBuilderBefore(b, cast);
		LLVMSetOperand(cast, 0,
			       ir_call_intrinsic(b, "llvm.strip.invariant.group",
						 VALUES(LLVMGetOperand(cast, 0))));
	}
}

LLVMModuleRef spaces_renumber(LLVMModuleRef module)
{
	char *printed = LLVMPrintModuleToString(module);
	g_autofree char *text = g_strdup(printed);
	LLVMModuleRef renumbered;

	LLVMDisposeMessage(printed);
	for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
		g_autoptr(GRegex) pattern =
			g_regex_new(edits[i].pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
		char *edited = g_regex_replace(pattern, text, -1, 0, edits[i].replacement, 0, NULL);

		g_free(text);
		text = edited;
	}
	renumbered = ir_parse(text);
	if (!renumbered)
		ir_internal_error("the address spaces could not be renumbered");
	return renumbered;
}
