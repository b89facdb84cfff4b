// SPDX-License-Identifier: MIT
#include "compiler/target.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Object.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/process.h"

#define TRIPLE "x86_64-unknown-linux-gnu"
/* This becomes a symbol that is in no section, like an undefined one. */
#define TARGET_SOURCE_NAME "mica-program"

static const struct {
	const char *name;
	const char *cpu;
	const char *features;
} levels[] = {
	[MICA_ISA_SSE2] = { "sse2", "x86-64", "" },
	[MICA_ISA_SSE4] = { "sse4", "x86-64-v2", "" },
	/* The vectoriser asks for a gather only where it wants the instruction. */
	[MICA_ISA_AVX2] = { "avx2", "x86-64-v3", "+fast-gather" },
	[MICA_ISA_AVX512] = { "avx512", "x86-64-v4", "-prefer-256-bit" },
};

enum mica_isa target_isa_by_name(const char *name)
{
	for (enum mica_isa isa = MICA_ISA_SSE2; isa <= MICA_ISA_AVX512; isa++)
		if (g_ascii_strcasecmp(name, levels[isa].name) == 0)
			return isa;
	return 0;
}

void target_init(struct target *target, enum mica_isa isa)
{
	LLVMTargetRef x86;
	char *error;

	LLVMInitializeX86TargetInfo();
	LLVMInitializeX86Target();
	LLVMInitializeX86TargetMC();
	LLVMInitializeX86AsmPrinter();
	if (LLVMGetTargetFromTriple(TRIPLE, &x86, &error))
		ir_internal_error(error);
	target->isa = isa;
	target->machine =
		LLVMCreateTargetMachine(x86, TRIPLE, levels[isa].cpu, levels[isa].features,
					LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
}

void target_adopt(const struct target *target, LLVMModuleRef module)
{
	LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(target->machine);

	LLVMSetTarget(module, TRIPLE);
	LLVMSetModuleDataLayout(module, layout);
	LLVMDisposeTargetData(layout);
}

/* Checking is cheap beside the passes, and turns a fault of ours into a message. */
void target_run_passes(const struct target *target, LLVMModuleRef module, const char *passes)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef error;
	char *message;

	if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
		ir_internal_error(message);
	LLVMDisposeMessage(message);
	error = LLVMRunPasses(module, passes, target->machine, options);
	if (error)
		ir_internal_error(LLVMGetErrorMessage(error));
	LLVMDisposePassBuilderOptions(options);
}

static void add_string_attribute(LLVMValueRef function, const char *name, const char *value)
{
	LLVMAddAttributeAtIndex(
		function, LLVMAttributeFunctionIndex,
		LLVMCreateStringAttribute(ir_context, name, strlen(name), value, strlen(value)));
}

/* Two library functions of ours may be one symbol, and a program may have a name of the library's. */
static void bind_to_symbol(LLVMValueRef function, const char *symbol)
{
	LLVMValueRef other = LLVMGetNamedFunction(LLVMGetGlobalParent(function), symbol);

	if (other && other != function) {
		LLVMReplaceAllUsesWith(function, other);
		LLVMDeleteFunction(function);
	} else {
		LLVMSetValueName2(function, symbol, strlen(symbol));
	}
}

void target_describe_functions(const struct target *target, LLVMModuleRef module)
{
	for_each_function(function, module) {
		const char *symbol = builtins_scalar_symbol(ir_name(function), target->isa);

		if (LLVMIsDeclaration(function)) {
			if (symbol)
				bind_to_symbol(function, symbol);
			continue;
		}
		ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
		/* Asynchronous unwind tables, for debuggers and profilers. */
		ir_add_attribute(function, LLVMAttributeFunctionIndex, "uwtable", 2);
		add_string_attribute(function, "no-trapping-math", "true");
	}
}

/* The linker takes longer to read the libraries than to do the rest. */
static bool needs_libraries(LLVMMemoryBufferRef code)
{
	LLVMBinaryRef object = LLVMCreateBinary(code, ir_context, NULL);
	LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(object);
	LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(object);
	bool undefined = false;

	for (; !LLVMObjectFileIsSymbolIteratorAtEnd(object, symbol); LLVMMoveToNextSymbol(symbol)) {
		LLVMMoveToContainingSection(section, symbol);
		undefined |= LLVMObjectFileIsSectionIteratorAtEnd(object, section) &&
			     strcmp(LLVMGetSymbolName(symbol), TARGET_SOURCE_NAME) != 0;
	}
	LLVMDisposeSectionIterator(section);
	LLVMDisposeSymbolIterator(symbol);
	LLVMDisposeBinary(object);
	return undefined;
}

GBytes *target_link(const struct target *target, LLVMModuleRef module)
{
	struct memory_file object, shared;
	const char *argv[] = { "ld", "-shared", "-Bsymbolic", "--eh-frame-hdr", "--no-undefined",
			       "-znoseparate-code", "-o", shared.path, object.path,
			       /* The rest is left out if nothing needs it. */
			       "--as-needed", "-l:libsleef.so.3", "-l:libm.so.6",
			       "-l:libgcc_s.so.1", "-l:libc.so.6", NULL };
	LLVMMemoryBufferRef code;
	char *error;
	int status;

	LLVMSetSourceFileName(module, TARGET_SOURCE_NAME, strlen(TARGET_SOURCE_NAME));
	if (LLVMTargetMachineEmitToMemoryBuffer(target->machine, module, LLVMObjectFile, &error,
						&code))
		ir_internal_error(error);
	if (!needs_libraries(code))
		argv[G_N_ELEMENTS(argv) - 6] = NULL;
	memory_file_create(&object, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
	LLVMDisposeMemoryBuffer(code);
	memory_file_create(&shared, NULL, 0);
	status = process_run(argv, -1);
	memory_file_close(&object);
	if (status == 0)
		return memory_file_finish(&shared);
	memory_file_close(&shared);
	return NULL;
}
