// SPDX-License-Identifier: MIT
#include "compiler/prepare.h"

#include <llvm-c/Comdat.h>
#include <stdio.h>
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/item.h"

/* OpenCL lets x / 0 and INT_MIN / -1 have any value, where x86 traps and LLVM assumes the best. */
static void guard_division(LLVMBuilderRef b, LLVMValueRef division)
{
	LLVMTypeRef type = LLVMTypeOf(division);
	LLVMOpcode opcode = ir_opcode(division);
	LLVMValueRef one = ir_constant(type, 1), divisor, unsafe, result;

	divisor = LLVMBuildFreeze(b, LLVMGetOperand(division, 1), "");
	if (opcode == LLVMUDiv || opcode == LLVMURem)
		unsafe = LLVMBuildIsNull(b, divisor, "");
	else
		unsafe = LLVMBuildICmp(b, LLVMIntULE, LLVMBuildAdd(b, divisor, one, ""), one, "");
	result = LLVMBuildBinOp(b, opcode, LLVMGetOperand(division, 0),
				LLVMBuildSelect(b, unsafe, one, divisor, ""), "");
	if (opcode == LLVMSDiv)
		result = LLVMBuildMul(b, result, LLVMBuildSelect(b, unsafe, divisor, one, ""), "");
	ir_replace(division, result);
}

/* Buffers that use the application's own memory are often aligned for their elements only. */
static void relax_alignment(LLVMValueRef access, LLVMTargetDataRef layout)
{
	LLVMTypeRef element = ir_element_type(ir_access_type(access));

	if (ir_space(ir_address(access)) != SPACE_PRIVATE)
		LLVMSetAlignment(access, MIN(LLVMGetAlignment(access),
					     LLVMABIAlignmentOfType(layout, element)));
}

static void prepare_call(LLVMValueRef call)
{
	LLVMSetInstructionCallConv(call, LLVMCCallConv);
	LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex,
					ir_attribute_kind("noinline"));
	for (unsigned int i = 1; i <= LLVMGetNumArgOperands(call); i++)
		LLVMRemoveCallSiteEnumAttribute(call, i, ir_attribute_kind("noundef"));
}

static void prepare_body(LLVMValueRef function, bool has_barriers, enum mica_isa isa)
{
	SCOPED_BUILDER(b);

	for_each_block(block, function) {
		for_each_instruction(instruction, block) {
			LLVMOpcode opcode = ir_opcode(instruction);

			LLVMPositionBuilderBefore(b, instruction);
			/* A GPU has its own copy of such a buffer, and needs alignment to move vectors. */
			if ((opcode == LLVMLoad || opcode == LLVMStore) && isa != MICA_ISA_PTX)
				relax_alignment(instruction, ir_layout(function));
			if (opcode == LLVMLoad &&
			    ir_space(ir_address(instruction)) == SPACE_CONSTANT)
				ir_mark(instruction, "invariant.load");
			/* Stages may use one piece of local memory as different types. */
			if (has_barriers && ir_address(instruction))
				LLVMSetMetadata(instruction, ir_metadata_kind("tbaa"), NULL);
			if (opcode == LLVMCall)
				prepare_call(instruction);
			else if (ir_may_trap(instruction))
				guard_division(b, instruction);
		}
	}
}

static void prepare_functions(LLVMModuleRef module, enum mica_isa isa)
{
	bool has_barriers = LLVMGetNamedFunction(module, ITEM_BARRIER) ||
			    LLVMGetNamedFunction(module, ITEM_SUB_GROUP_BARRIER);

	for_each_function(function, module) {
		/*
		 * restrict would let LLVM move accesses across a barrier, where other items make
		 * them. And it holds for one call only, which for a kernel is the whole launch.
		 */
		bool keeps_restrict = !has_barriers && !LLVMGetFirstUse(function) &&
				      LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;

		LLVMSetFunctionCallConv(function, LLVMCCallConv);
		/* Or LLVM would copy a barrier into both sides of a branch that items disagree on. */
		if (item_is_primitive(ir_name(function)))
			ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
		if (LLVMIsDeclaration(function))
			continue;
		LLVMSetLinkage(function, LLVMInternalLinkage);
		LLVMSetComdat(function, NULL);
		ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
		ir_remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
		ir_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
		for (unsigned int i = 1; i <= LLVMCountParams(function); i++) {
			if (!keeps_restrict)
				ir_remove_attribute(function, i, "noalias");
			if (!kernel_copied_type(function, i - 1))
				ir_remove_attribute(function, i, "align");
		}
		prepare_body(function, has_barriers, isa);
	}
}

enum visit {
	UNVISITED,
	IN_PROGRESS,
	DONE,
};

static bool check_calls(LLVMValueRef function, GHashTable *visits)
{
	enum visit visit = GPOINTER_TO_INT(g_hash_table_lookup(visits, function));
	g_autofree char *name = ir_source_name(function);

	if (visit == IN_PROGRESS)
		fprintf(stderr, "error: '%s' is recursive, and OpenCL does not allow recursion\n",
			name);
	if (visit != UNVISITED)
		return visit == DONE;
	g_hash_table_insert(visits, function, GINT_TO_POINTER(IN_PROGRESS));
	for_each_block(block, function) {
		for_each_instruction(instruction, block) {
			if (LLVMIsAAllocaInst(instruction) &&
			    !LLVMIsAConstantInt(LLVMGetOperand(instruction, 0))) {
				fprintf(stderr, "error: '%s' has an array of variable length\n",
					name);
				return false;
			}
			if (!LLVMIsACallInst(instruction))
				continue;
			if (!*ir_callee(instruction)) {
				fprintf(stderr, "error: '%s' uses inline assembly\n", name);
				return false;
			}
			if (!check_calls(LLVMGetCalledValue(instruction), visits))
				return false;
		}
	}
	g_hash_table_insert(visits, function, GINT_TO_POINTER(DONE));
	return true;
}

static bool check_defined(LLVMValueRef symbol, const char *kind)
{
	g_autofree char *name = ir_source_name(symbol);

	if (!LLVMIsDeclaration(symbol) || !LLVMGetFirstUse(symbol))
		return true;
	fprintf(stderr, "error: undefined %s '%s'", kind, name);
	if (g_strcmp0(name, ir_name(symbol)) != 0)
		fprintf(stderr, " (%s)", ir_name(symbol));
	fputc('\n', stderr);
	return false;
}

static bool prepare_check(LLVMModuleRef module, enum mica_isa isa)
{
	g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
	bool good = true;

	for_each_function(function, module)
		if (!LLVMGetIntrinsicID(function) && !item_is_primitive(ir_name(function)) &&
		    (isa == MICA_ISA_PTX || !builtins_scalar_symbol(ir_name(function), isa)))
			good &= check_defined(function, "function");
	for_each_global(variable, module)
		good &= check_defined(variable, "variable");
	for_each_function(function, module)
		good = good && check_calls(function, visits);
	return good;
}

static bool is_kernel(LLVMValueRef function)
{
	return !LLVMIsDeclaration(function) &&
	       LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

bool prepare_allows_fast_math(LLVMModuleRef module)
{
	static const char *const attributes[] = { "unsafe-fp-math", "no-infs-fp-math" };

	for_each_function(function, module)
		for (size_t i = 0; !LLVMIsDeclaration(function) && i < G_N_ELEMENTS(attributes);
		     i++)
			if (!LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex,
							   attributes[i], strlen(attributes[i])))
				return false;
	return true;
}

GPtrArray *prepare_kernels(const struct target *target, LLVMModuleRef module)
{
	g_autoptr(GPtrArray) kernels = g_ptr_array_new_null_terminated(1, NULL, true);
	g_autoptr(GPtrArray) sources = g_ptr_array_new();

	for_each_function(function, module)
		if (is_kernel(function))
			g_ptr_array_add(sources, function);
	prepare_functions(module, target->isa);
	for (unsigned int i = 0; i < sources->len; i++) {
		struct kernel *kernel = kernel_describe(sources->pdata[i]);

		if (!kernel)
			return NULL;
		item_create(kernel, sources->pdata[i]);
		g_ptr_array_add(kernels, kernel);
	}
	target_run_passes(target, module, "globaldce");
	return prepare_check(module, target->isa) ? g_steal_pointer(&kernels) : NULL;
}
