// SPDX-License-Identifier: MIT
/* LLVM's text as an input, for running passes alone. */
#include <llvm-c/Analysis.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <string.h>

#include "abi/dispatch.h"
#include "compiler/frontend/internal.h"
#include "compiler/ir/item.h"

LLVMModuleRef text_ir_read(const char *path, GBytes *text)
{
	LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
		g_bytes_get_data(text, NULL), g_bytes_get_size(text), path);
	LLVMModuleRef module;
	char *error;

	if (!LLVMParseIRInContext(ir_context, buffer, &module, &error) &&
	    !LLVMVerifyModule(module, LLVMReturnStatusAction, &error))
		return module;
	fprintf(stderr, "error: %s\n", error);
	return NULL;
}

static unsigned int number_in(LLVMValueRef item, const char *name)
{
	LLVMAttributeRef attribute =
		LLVMGetStringAttributeAtIndex(item, LLVMAttributeFunctionIndex, name, strlen(name));
	unsigned int length;

	return attribute ?
		       g_ascii_strtoull(LLVMGetStringAttributeValue(attribute, &length), NULL, 0) :
		       0;
}

bool text_ir_find_kernels(struct program *program, const struct pass *first)
{
	for_each_function(item, program->module) {
		unsigned int lanes = MAX(number_in(item, "lanes"), 1);
		struct kernel *kernel;

		if (!g_str_has_prefix(ir_name(item), ITEM_PREFIX) || LLVMIsDeclaration(item))
			continue;
		if (LLVMGlobalGetValueType(item) != item_type() || !IS_POWER_OF_2(lanes) ||
		    lanes > MICA_MAX_LANES) {
			fprintf(stderr,
				"error: %s needs the parameters of ir/item.h, and 1, 2, 4 ... %d lanes\n",
				ir_name(item), MICA_MAX_LANES);
			return false;
		}
		program->form = first->needs & -first->needs;
		kernel = kernel_create(ir_name(item) + strlen(ITEM_PREFIX));
		kernel->info.flags = number_in(item, "flags");
		kernel->canonical = true;
		if (program->form < FORM_VARIANTS)
			kernel->item = item;
		else
			kernel_add_variant(kernel, lanes, false, false)->function = item;
		program_add_kernel(program, kernel);
	}
	return true;
}
