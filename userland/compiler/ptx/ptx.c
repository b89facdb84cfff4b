// SPDX-License-Identifier: MIT
/* The order of the passes from a linked program to PTX. NVIDIA's driver assembles that. */
#include "compiler/ptx/ptx.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Support.h>
#include <string.h>

#include "abi/features.h"
#include "compiler/builtins/builtins.h"
#include "compiler/item.h"
#include "compiler/prepare.h"
#include "compiler/ptx/internal.h"
#include "compiler/target.h"
#include "compiler/unroll_hints.h"

#define TRIPLE "nvptx64-nvidia-cuda"
#define INLINE_PASSES                                         \
	"function(sroa<modify-cfg>),always-inline,globaldce," \
	"function(sroa<modify-cfg>,instsimplify,simplifycfg)"
/* An item has no vector unit, and NVPTX miscompiles conversions and comparisons of halves in vectors. */
#define SCALAR_PASSES "function(scalarizer)"
#define OPTIMISE_PASSES "always-inline," SCALAR_PASSES ",default<O3>"

static void open_target(struct target *target)
{
	static const char *const tuning[] = {
		"mica-cc",
		/* Divisions are approximate, but for those that accuracy.c has pinned. */
		"-nvptx-prec-divf32=1",
		/* Loops of known length are unrolled whole, and others four times, if they are small. */
		"-unroll-threshold-aggressive=3000",
		"-unroll-partial-threshold=200",
		"-unroll-max-count=4",
		/* A request to unroll whole is then held to a size, and not obeyed at any cost. */
		"-pragma-unroll-full-max-iterations=1",
		/* A branch costs a warp more than it does a CPU, so more of them become selections. */
		"-two-entry-phi-node-folding-threshold=12",
		"-phi-node-folding-threshold=4",
	};
	LLVMTargetRef nvptx;
	char *error;

	LLVMParseCommandLineOptions(G_N_ELEMENTS(tuning), tuning, NULL);
	LLVMInitializeNVPTXTargetInfo();
	LLVMInitializeNVPTXTarget();
	LLVMInitializeNVPTXTargetMC();
	LLVMInitializeNVPTXAsmPrinter();
	if (LLVMGetTargetFromTriple(TRIPLE, &nvptx, &error))
		ir_internal_error(error);
	target->isa = MICA_ISA_PTX;
	target->machine = LLVMCreateTargetMachine(
		nvptx, TRIPLE, "sm_" G_STRINGIFY(MICA_PTX_COMPUTE_CAPABILITY), "+ptx81",
		LLVMCodeGenLevelAggressive, LLVMRelocDefault, LLVMCodeModelDefault);
}

/* OpenCL C cannot declare the local memory that builtins/library/ptx_groups.cl needs. */
static void define_totals(LLVMModuleRef module)
{
	static const unsigned int sub_group_sizes[] = { MICA_SUB_GROUP_SIZES };
	LLVMTypeRef type =
		LLVMArrayType2(ir_int(64), MICA_PTX_MAX_GROUP_ITEMS / sub_group_sizes[0]);
	LLVMValueRef function = LLVMGetNamedFunction(module, "__ptx_totals"), totals;
	SCOPED_BUILDER(b);

	if (!function || !LLVMIsDeclaration(function))
		return;
	totals = LLVMAddGlobalInAddressSpace(module, type, "totals", SPACE_LOCAL);
	LLVMSetInitializer(totals, LLVMGetUndef(type));
	LLVMSetLinkage(totals, LLVMInternalLinkage);
	LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(ir_context, function, ""));
	LLVMBuildRet(b, totals);
}

static bool define_builtins(LLVMModuleRef module)
{
	g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);

	accuracy_choose_builtins(module);
	for_each_function(function, module)
		if (!LLVMIsDeclaration(function))
			g_hash_table_add(own, function);
	if (!builtins_define(module, MICA_ISA_PTX, prepare_allows_fast_math(module)))
		return false;
	for_each_function(function, module) {
		if (LLVMIsDeclaration(function) || g_hash_table_contains(own, function))
			continue;
		accuracy_keep_exact(function);
		ordering_adapt_builtin(function);
		spaces_guard_casts(function);
	}
	define_totals(module);
	/* Now for the fences that were just added. */
	return builtins_define(module, MICA_ISA_PTX, false);
}

static void rename_variable(LLVMValueRef variable, const char *format, unsigned int index)
{
	g_autofree char *name = g_strdup_printf(format, index);

	LLVMSetValueName2(variable, name, strlen(name));
	LLVMSetLinkage(variable, LLVMExternalLinkage);
	LLVMSetVisibility(variable, LLVMDefaultVisibility);
}

static bool may_be_string(LLVMValueRef variable)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(variable);

	return ir_space(variable) == SPACE_GLOBAL &&
	       LLVMGetLinkage(variable) != LLVMExternalLinkage && ir_is(type, LLVMArrayTypeKind) &&
	       LLVMGetElementType(type) == ir_int(8);
}

/* PTX has no dots in its symbols. @module is the copy, in which the variables have their names. */
static void name_variables(const struct program *program, LLVMModuleRef module)
{
	unsigned int strings = 0;
	bool prints = false;

	for (unsigned int i = 0; i < program->globals->len; i++)
		rename_variable(LLVMGetNamedGlobal(module, ir_name(program->globals->pdata[i])),
				MICA_PTX_GLOBAL_SYMBOL, i);
	for (unsigned int i = 0; i < program->kernels->len; i++)
		prints |= ((struct kernel *)program->kernels->pdata[i])->info.flags &
			  MICA_KERNEL_PRINTS;
	for_each_global(variable, module)
		if (prints && may_be_string(variable))
			rename_variable(variable, MICA_PTX_STRING_SYMBOL, strings++);
}

/*
 * clang marks every call as convergent, which keeps its loop from being unrolled. An intrinsic that
 * really is says so in its declaration.
 */
static void trust_intrinsics(LLVMValueRef item)
{
	for_each_block(block, item)
		for_each_instruction(call, block)
			if (LLVMIsAIntrinsicInst(call))
				LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex,
								ir_attribute_kind("convergent"));
}

/* Arrays that stayed in memory. The assembler may add what it spills. */
static uint64_t private_bytes(LLVMValueRef entry)
{
	uint64_t bytes = 0;

	for_each_instruction(instruction, LLVMGetEntryBasicBlock(entry))
		if (LLVMIsAAllocaInst(instruction))
			bytes += LLVMABISizeOfType(ir_layout(entry),
						   LLVMGetAllocatedType(instruction));
	return bytes;
}

static GBytes *emit_text(const struct target *target, LLVMModuleRef module)
{
	LLVMMemoryBufferRef text;
	char *error;

	if (LLVMTargetMachineEmitToMemoryBuffer(target->machine, module, LLVMAssemblyFile, &error,
						&text))
		ir_internal_error(error);
	return g_bytes_new_take(g_strndup(LLVMGetBufferStart(text), LLVMGetBufferSize(text)),
				LLVMGetBufferSize(text) + 1);
}

LLVMModuleRef ptx_build(struct program *program, LLVMModuleRef module)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new();
	struct target target;

	open_target(&target);
	LLVMStripModuleDebugInfo(module);
	if (!define_builtins(module))
		return NULL;
	target_adopt(&target, module);
	program->kernels = prepare_kernels(&target, module);
	if (!program->kernels)
		return NULL;
	target_run_passes(&target, module, INLINE_PASSES);

	module = spaces_renumber(module);
	for (unsigned int i = 0; i < program->kernels->len; i++) {
		struct kernel *kernel = program->kernels->pdata[i];

		kernel->item = LLVMGetNamedFunction(module, ir_name(kernel->item));
		ordering_lower_instructions(kernel->item);
		trust_intrinsics(kernel->item);
		unroll_hints_for_card(kernel->item);
		g_ptr_array_add(entries, entry_build(kernel, i));
	}
	name_variables(program, module);
	target_run_passes(&target, module, OPTIMISE_PASSES);
	for (unsigned int i = 0; i < entries->len; i++)
		accesses_split_vectors(entries->pdata[i]);
	target_run_passes(&target, module, SCALAR_PASSES);

	for (unsigned int i = 0; i < entries->len; i++) {
		struct kernel *kernel = program->kernels->pdata[i];

		kernel->info.private_bytes = private_bytes(entries->pdata[i]);
		accuracy_pin_divisions(entries->pdata[i]);
	}
	program->code = emit_text(&target, module);
	return module;
}
