// SPDX-License-Identifier: MIT
/* Variables with internal linkage, which must keep their values when their module is linked. */
#include <string.h>

#include "compiler/frontend/internal.h"

static bool is_only_read(LLVMValueRef pointer)
{
	for_each_use(use, pointer) {
		LLVMValueRef user = LLVMGetUser(use);
		LLVMOpcode opcode = ir_operator(user);
		bool derives = opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast;

		if (opcode != LLVMLoad && !(derives && is_only_read(user)))
			return false;
	}
	return true;
}

/* Clang calls a function's static FUNCTION.NAME. Reports show the first word, so NAME goes first. */
static char *unique_name(const char *name, const char *digest)
{
	const char *dot = strchr(name, '.');

	if (!dot || g_ascii_isdigit(dot[1]))
		return g_strdup_printf("%s.%.16s", name, digest);
	return g_strdup_printf("%s.%.*s.%.16s", dot + 1, (int)(dot - name), name, digest);
}

void statics_export(LLVMModuleRef module, GBytes *input)
{
	g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, input);

	for_each_global(variable, module) {
		g_autofree char *name = NULL;

		if (LLVMGetLinkage(variable) != LLVMInternalLinkage ||
		    ir_space(variable) != SPACE_GLOBAL || LLVMIsGlobalConstant(variable) ||
		    is_only_read(variable))
			continue;
		name = unique_name(ir_name(variable), digest);
		ir_set_name(variable, name);
		LLVMSetLinkage(variable, LLVMWeakODRLinkage);
	}
}
