// SPDX-License-Identifier: MIT
/*
 * Code generation is most of a large build. LLVM's contexts are not for sharing between threads, so
 * the functions are dealt out to forked copies of this process, each of which writes one object.
 */
#include <llvm-c/Object.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "abi/toolchain.h"
#include "compiler/host/process.h"
#include "compiler/ir/program.h"
#include "compiler/target/cpu/pipeline.h"
#include "compiler/target/cpu/spills.h"

#define MAX_PARTS 8
/* In instructions. Fewer take less time to compile than a process takes to start. */
#define SMALLEST_PART 1500
/* This becomes a symbol that is in no section, like an undefined one. */
#define SOURCE_NAME "mica-program"

struct part {
	struct memory_file object;
	/* Its functions, and their instructions. */
	GPtrArray *functions;
	unsigned int size;
	pid_t pid;
};

static unsigned int count_parts(LLVMModuleRef module)
{
	unsigned int total = 0;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0)
		return 1;
	for_each_function(function, module)
		total += ir_count_instructions(function);
	return CLAMP(total / SMALLEST_PART, 1, (unsigned int)MIN(CPU_COUNT(&cpus), MAX_PARTS));
}

static int larger_first(const void *a, const void *b)
{
	const LLVMValueRef *left = a, *right = b;

	return (int)ir_count_instructions(*right) - (int)ir_count_instructions(*left);
}

static void deal_functions(LLVMModuleRef module, struct part *parts, unsigned int count)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();

	for_each_function(function, module)
		if (!LLVMIsDeclaration(function))
			g_ptr_array_add(functions, function);
	g_ptr_array_sort(functions, larger_first);
	for_each_pointer(LLVMValueRef, function, functions) {
		struct part *smallest = parts;

		for (struct part *part = parts; part < parts + count; part++)
			if (part->size < smallest->size)
				smallest = part;
		smallest->size += ir_count_instructions(function);
		g_ptr_array_add(smallest->functions, function);
	}
}

static bool is_static(LLVMValueRef symbol)
{
	return LLVMGetLinkage(symbol) == LLVMInternalLinkage ||
	       LLVMGetLinkage(symbol) == LLVMPrivateLinkage;
}

/* The code generator calls memcpy and its like by name, and would find a variable of that name. */
static void rename_if_static(LLVMValueRef variable)
{
	g_autofree char *name = g_strconcat("static.", ir_name(variable), NULL);

	if (is_static(variable))
		ir_set_name(variable, name);
}

/* Let the other parts refer to @symbol. */
static void share(LLVMValueRef symbol)
{
	if (!is_static(symbol))
		return;
	LLVMSetLinkage(symbol, LLVMExternalLinkage);
	LLVMSetVisibility(symbol, LLVMHiddenVisibility);
}

static void leave_to_another_part(LLVMValueRef symbol)
{
	if (!LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) != LLVMAppendingLinkage)
		LLVMSetLinkage(symbol, LLVMAvailableExternallyLinkage);
}

/* The first part has the variables. */
static void emit_part(LLVMTargetMachineRef machine, LLVMModuleRef module, struct part *part,
		      bool first)
{
	char *error;

	for_each_function(function, module)
		if (!g_ptr_array_find(part->functions, function, NULL))
			leave_to_another_part(function);
	for_each_global(variable, module)
		if (!first)
			leave_to_another_part(variable);
	if (LLVMTargetMachineEmitToFile(machine, module, part->object.path, LLVMObjectFile, &error))
		ir_internal_error(error);
}

static bool emit_parts(LLVMTargetMachineRef machine, LLVMModuleRef module, struct part *parts,
		       unsigned int count)
{
	bool whole = true;

	LLVMSetSourceFileName(module, SOURCE_NAME, strlen(SOURCE_NAME));
	deal_functions(module, parts, count);
	for_each_global(variable, module)
		rename_if_static(variable);
	if (count > 1) {
		for_each_function(function, module)
			share(function);
		for_each_global(variable, module)
			share(variable);
	}
	for (unsigned int i = 1; i < count; i++) {
		parts[i].pid = process_fork();
		if (parts[i].pid == 0) {
			emit_part(machine, module, &parts[i], false);
			_exit(0);
		}
		/* Where processes are scarce, this one does the work. */
		if (parts[i].pid < 0)
			g_ptr_array_extend(parts->functions, parts[i].functions, NULL, NULL);
	}
	emit_part(machine, module, parts, true);
	for (unsigned int i = 1; i < count; i++)
		if (parts[i].pid > 0)
			whole &= process_wait(parts[i].pid, "the code generator") == 0;
	return whole;
}

static bool has_undefined_symbols(const struct memory_file *file)
{
	LLVMMemoryBufferRef code;
	LLVMSectionIteratorRef section;
	LLVMSymbolIteratorRef symbol;
	LLVMBinaryRef object;
	bool undefined = false;
	char *error;

	if (LLVMCreateMemoryBufferWithContentsOfFile(file->path, &code, &error))
		ir_internal_error(error);
	object = LLVMCreateBinary(code, ir_context, &error);
	if (!object)
		ir_internal_error(error);
	symbol = LLVMObjectFileCopySymbolIterator(object);
	section = LLVMObjectFileCopySectionIterator(object);
	for (; !LLVMObjectFileIsSymbolIteratorAtEnd(object, symbol); LLVMMoveToNextSymbol(symbol)) {
		LLVMMoveToContainingSection(section, symbol);
		undefined |= LLVMObjectFileIsSectionIteratorAtEnd(object, section) &&
			     strcmp(LLVMGetSymbolName(symbol), SOURCE_NAME) != 0;
	}
	LLVMDisposeSectionIterator(section);
	LLVMDisposeSymbolIterator(symbol);
	LLVMDisposeBinary(object);
	LLVMDisposeMemoryBuffer(code);
	return undefined;
}

static bool run_linker(const struct part *parts, unsigned int count, const char *output)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_auto(GStrv) argv = NULL;
	char path[PATH_MAX];
	const char *linker = mica_find_tool(MICA_LINKER, path) ? path : MICA_LINKER;

	/* The runtime may bind a variable anew, so its relocations stay, and stay writable. */
	g_strv_builder_add_many(words, linker, "-shared", "-Bsymbolic-functions", "-znorelro",
				"--eh-frame-hdr", "--no-undefined", "-znoseparate-code", "-o",
				output, NULL);
	for (unsigned int i = 0; i < count; i++)
		if (parts[i].pid >= 0)
			g_strv_builder_add(words, parts[i].object.path);
	/* The linker takes longer to read the libraries than to do the rest. */
	if (count > 1 || has_undefined_symbols(&parts->object))
		g_strv_builder_add_many(words, "--as-needed", "-l:libsleef.so.3", "-l:libm.so.6",
					"-l:libgcc_s.so.1", "-l:libc.so.6", NULL);
	argv = g_strv_builder_end(words);
	return process_run((const char *const *)argv, -1) == 0;
}

GBytes *link_shared_object(struct program *program)
{
	LLVMModuleRef module = program->module;
	struct spills *spills = spills_watch(module, program->kernels);
	unsigned int count = count_parts(module);
	struct part parts[MAX_PARTS] = { 0 };
	struct memory_file shared;
	bool linked;

	for (unsigned int i = 0; i < count; i++) {
		parts[i].functions = g_ptr_array_new();
		memory_file_create(&parts[i].object, NULL, 0);
	}
	memory_file_create(&shared, NULL, 0);
	linked = emit_parts(program_machine(program), module, parts, count) &&
		 run_linker(parts, count, shared.path);
	spills_finish(spills);
	for (unsigned int i = 0; i < count; i++) {
		g_ptr_array_unref(parts[i].functions);
		memory_file_close(&parts[i].object);
	}
	if (linked)
		return memory_file_finish(&shared);
	memory_file_close(&shared);
	return NULL;
}
