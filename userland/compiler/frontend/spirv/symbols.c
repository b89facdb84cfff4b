// SPDX-License-Identifier: MIT
/* The names and the linkage of functions and variables. */
#include "compiler/frontend/spirv/reader.h"

struct linkage spirv_linkage(struct reader *r, uint32_t id)
{
	const spirv_word *words = spirv_decoration(r, id, SpvDecorationLinkageAttributes);

	if (!words || !*spirv_string(words, 3))
		return (struct linkage){ NULL, SpvLinkageTypeExport };
	return (struct linkage){ spirv_string(words, 3), words[spirv_length(words) - 1] };
}

LLVMValueRef spirv_find_symbol(struct reader *r, const char *name)
{
	LLVMValueRef holder =
		LLVMGetNamedFunction(r->module, name) ?: LLVMGetNamedGlobal(r->module, name);

	if (!holder || LLVMGetLinkage(holder) != LLVMInternalLinkage)
		return holder;
	/* If that name is taken too, LLVM appends a number to it. */
	ir_set_name(holder, spirv_format(r, "%s.0", name));
	return spirv_find_symbol(r, name);
}

/* LLVM gives such names a meaning, as in the list llvm.used that some producers pass on. */
static bool is_reserved(const char *name)
{
	return g_str_has_prefix(name, "llvm.");
}

void spirv_link(struct reader *r, LLVMValueRef symbol, uint32_t id, struct linkage linkage)
{
	bool is_import = linkage.type == SpvLinkageTypeImport;
	const char *name = spirv_id(r, id)->name;

	if (!linkage.name || (is_reserved(linkage.name) && !is_import)) {
		/* Names are optional in SPIR-V, but later stages count on them. */
		ir_set_name(symbol, name && *name && !is_reserved(name) ? name : "unnamed");
		LLVMSetLinkage(symbol, LLVMInternalLinkage);
		return;
	}
	if (spirv_find_symbol(r, linkage.name))
		spirv_fail(r, "two symbols have the name '%s'", linkage.name);
	ir_set_name(symbol, linkage.name);
	/* With LLVM's linkonce_odr, a link would drop what only a later module uses. */
	if (!is_import && linkage.type != SpvLinkageTypeExport)
		LLVMSetLinkage(symbol, LLVMWeakODRLinkage);
}
