// SPDX-License-Identifier: MIT
#include "compiler/target.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#include "compiler/builtins/builtins.h"

#define TRIPLE "x86_64-unknown-linux-gnu"
#define STACK_ALIGNMENT 64

static const struct {
	const char *cpu;
	const char *features;
} levels[] = {
	[MICA_ISA_SSE2] = { "x86-64", "" },
	[MICA_ISA_SSE4] = { "x86-64-v2", "" },
	/* The vectoriser asks for a gather only where it wants the instruction. */
	[MICA_ISA_AVX2] = { "x86-64-v3", "+fast-gather" },
	[MICA_ISA_AVX512] = { "x86-64-v4", "-prefer-256-bit" },
};

enum mica_isa target_isa_by_name(const char *name)
{
	for (enum mica_isa isa = MICA_ISA_SSE2; isa <= MICA_ISA_PTX; isa++)
		if (mica_isa_name(isa) && g_ascii_strcasecmp(name, mica_isa_name(isa)) == 0)
			return isa;
	return 0;
}

void target_init(struct target *target, enum mica_isa isa)
{
	static const char *const tuning[] = {
		"mica-cc",
		/* Below that many blocks CodeGenPrepare starts again after each change, in quadratic time. */
		"-cgpp-huge-func=50",
		/* A short loop that straddles two cache lines takes an extra cycle for each trip. */
		"-x86-experimental-pref-innermost-loop-alignment=5",
	};
	LLVMTargetRef x86;
	char *error;

	LLVMParseCommandLineOptions(G_N_ELEMENTS(tuning), tuning, NULL);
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

/* Then no spilled vector spans two cache lines, and only entry points need a frame pointer. */
void target_align_stack(LLVMModuleRef module)
{
	static const char flag[] = "override-stack-alignment";

	LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorError, flag, strlen(flag),
			  LLVMValueAsMetadata(ir_i32(STACK_ALIGNMENT)));
}

void target_adopt(const struct target *target, LLVMModuleRef module)
{
	LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(target->machine);

	LLVMSetTarget(module, LLVMGetTargetMachineTriple(target->machine));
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
		ir_add_string_attribute(function, "no-trapping-math", "true");
		if (LLVMGetLinkage(function) != LLVMInternalLinkage)
			ir_add_string_attribute(function, "stackrealign", "");
	}
}
