// SPDX-License-Identifier: MIT
#include "compiler/input.h"

#include <elf.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <string.h>

#include "abi/binary.h"
#include "abi/spirv.h"
#include "compiler/source_text.h"
#include "compiler/ptx/ptx.h"
#include "compiler/spirv/spirv.h"

GBytes *input_read_file(const char *path)
{
	g_autoptr(GError) error = NULL;
	char *bytes;
	gsize size;

	if (g_file_get_contents(path, &bytes, &size, &error))
		return g_bytes_new_take(bytes, size);
	fprintf(stderr, "error: %s\n", error->message);
	return NULL;
}

static LLVMModuleRef read_bitcode(const void *bytes, size_t size)
{
	LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, "", false);
	LLVMModuleRef module = NULL;

	LLVMParseBitcodeInContext2(ir_context, buffer, &module);
	LLVMDisposeMemoryBuffer(buffer);
	return module;
}

static bool mentions_target_types(LLVMModuleRef module)
{
	for_each_function(function, module) {
		if (ir_is(LLVMGetReturnType(LLVMGlobalGetValueType(function)),
			  LLVMTargetExtTypeKind))
			return true;
		for (unsigned int i = 0; i < LLVMCountParams(function); i++)
			if (ir_is(LLVMTypeOf(LLVMGetParam(function, i)), LLVMTargetExtTypeKind))
				return true;
	}
	return false;
}

/*
 * The x86 back end has no target("spirv.*") types. LLVM cannot change a type in place, but its text
 * can be edited safely: a quote within a string is always written as an escape.
 */
static LLVMModuleRef replace_target_types(LLVMModuleRef module)
{
	g_autoptr(GRegex) pattern =
		g_regex_new("target\\(\"spirv\\.[^)]*\\)", G_REGEX_RAW, 0, NULL);
	char *text = LLVMPrintModuleToString(module);
	g_autofree char *edited = g_regex_replace_literal(pattern, text, -1, 0, "ptr", 0, NULL);

	LLVMDisposeMessage(text);
	LLVMDisposeModule(module);
	return ir_parse(edited);
}

/* An object or a library starts with its bitcode, and an executable with its ELF header or PTX. */
static bool looks_like_binary(const char *bytes, size_t size)
{
	if (mica_binary_has_trailer(bytes, size))
		return true;
	return size >= SELFMAG &&
	       (memcmp(bytes, ELFMAG, SELFMAG) == 0 || memcmp(bytes, "BC\xc0\xde", 4) == 0);
}

static enum build_status read_module(const char *path, const struct clang_job *job,
				     char **spec_constants, LLVMModuleRef *module)
{
	g_autoptr(GBytes) file = input_read_file(path);
	g_autoptr(GBytes) bitcode = NULL;
	g_autofree char *name = NULL;
	struct mica_binary binary;
	const char *bytes, *fault;
	size_t size;

	if (!file)
		return BUILD_BAD_INPUT;
	bytes = g_bytes_get_data(file, &size);
	if (spirv_has_magic(bytes, size)) {
		*module = spirv_read(ir_context, bytes, size, (const char *const *)spec_constants,
				     spec_constants ? g_strv_length(spec_constants) : 0,
				     job->options->debug || job->options->probes);
	} else if (looks_like_binary(bytes, size)) {
		fault = mica_binary_open(&binary, bytes, size);
		if (fault)
			fprintf(stderr, "error: cannot use the program binary: %s\n", fault);
		*module = fault ? NULL : read_bitcode(binary.ir, binary.ir_size);
	} else {
		g_autoptr(GBytes) source = source_text_label(job, path, file, &name);

		bitcode = clang_compile(job, path, source);
		if (!bitcode)
			return BUILD_FAILED;
		*module = read_bitcode(g_bytes_get_data(bitcode, NULL), g_bytes_get_size(bitcode));
		if (*module && job->options->probes)
			source_text_keep(*module, job, name, file);
		if (*module && !job->options->rounds_correctly)
			ptx_allow_inexact_roots(*module);
	}
	if (*module && mentions_target_types(*module))
		*module = replace_target_types(*module);
	return *module ? BUILD_OK : BUILD_BAD_INPUT;
}

enum build_status input_link(char **paths, const struct clang_job *job, char **spec_constants,
			     LLVMModuleRef *linked)
{
	*linked = NULL;
	for (; *paths; paths++) {
		LLVMModuleRef module;
		enum build_status status = read_module(*paths, job, spec_constants, &module);

		if (status != BUILD_OK)
			return status;
		if (!*linked) {
			*linked = module;
			continue;
		}
		/* The two front ends spell the same layout differently. */
		LLVMSetDataLayout(module, LLVMGetDataLayoutStr(*linked));
		if (LLVMLinkModules2(*linked, module))
			return BUILD_FAILED;
	}
	return BUILD_OK;
}
