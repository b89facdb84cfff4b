// SPDX-License-Identifier: MIT
/* Reading only what one kernel calls, since a version is often a hundredth of its program. */
#include <llvm-c/BitReader.h>
#include <string.h>

#include "compiler/frontend/internal.h"

/* Whether all functions matter, because any may be called through a pointer. */
static bool has_function_pointers(const struct mica_binary *binary)
{
	for (uint32_t i = 0; i < binary->program->global_count; i++)
		if (g_str_has_prefix(
			    mica_binary_string(binary, mica_binary_global(binary, i)->name),
			    MICA_FUNCTION_MARKER_PREFIX))
			return true;
	return false;
}

/* Running no passes on a function is the C interface's only way to read its body. */
static void read_body(LLVMValueRef function, void *reader)
{
	LLVMRunFunctionPassManager(reader, function);
}

LLVMModuleRef one_kernel_read(const struct mica_binary *binary, const char *name)
{
	g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
	LLVMMemoryBufferRef buffer;
	LLVMPassManagerRef reader;
	LLVMModuleRef module;

	if (!mica_binary_is_deferred(binary) || has_function_pointers(binary))
		return NULL;
	buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(binary->ir, binary->ir_size, "");
	if (LLVMGetBitcodeModuleInContext2(ir_context, buffer, &module))
		return NULL;
	reader = LLVMCreateFunctionPassManagerForModule(module);
	/* This also keeps what an alias or a list such as llvm.used names. */
	for_each_function(function, module)
		if (LLVMGetFirstUse(function) || !strcmp(ir_name(function), name))
			ir_reach(function, reached, read_body, reader);
	LLVMDisposePassManager(reader);
	for_each_function(function, module)
		if (!g_hash_table_contains(reached, function))
			LLVMDeleteFunction(function);
	return module;
}
