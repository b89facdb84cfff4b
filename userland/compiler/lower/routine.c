// SPDX-License-Identifier: MIT
/*
 * routines: decide whether a kernel's image accesses are inlined or called.
 *
 * An image access handles every format, so it is hundreds of instructions. Inlined, it shares the
 * decoding of the format with its neighbours and keeps it out of loops, but the time that LLVM
 * takes grows faster than the number of copies. Past a budget, a kernel calls routines instead.
 *
 * Needs to run just before the inlining.
 * Leaves out all other builtins, which are always inlined.
 */
#include "compiler/lower/routine.h"

#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

#define ROUTINE_PREFIX "routine."
#define ITEM_SUFFIX ".item"
/* About two seconds of building, in the units of the weights below. */
#define INLINE_BUDGET 32

static const struct {
	const char *name;
	/* What a copy adds to the build time. */
	unsigned int weight;
} candidates[] = {
	{ "__cl_read_image", 1 },
	{ "__cl_sample_image", 2 },
	{ "__cl_write_image", 4 },
};

static unsigned int weight_of(LLVMValueRef call)
{
	for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
		if (ir_calls(call, candidates[i].name))
			return candidates[i].weight;
	return 0;
}

/* Keep the builtins that may become routines from being inlined. Return whether there are any. */
static bool hold_back(LLVMModuleRef module)
{
	bool any = false;

	for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
		LLVMValueRef builtin = LLVMGetNamedFunction(module, candidates[i].name);

		if (builtin)
			ir_remove_attribute(builtin, LLVMAttributeFunctionIndex, "alwaysinline");
		any |= builtin != NULL;
	}
	return any;
}

static void mark_for_inlining(LLVMValueRef call)
{
	LLVMAddCallSiteAttribute(
		call, LLVMAttributeFunctionIndex,
		LLVMCreateEnumAttribute(ir_context, ir_attribute_kind("alwaysinline"), 0));
}

/* Calls share a routine if they agree in their constant integers, such as a sampler. */
static char *name_routine(LLVMValueRef call)
{
	GString *name = g_string_new(ROUTINE_PREFIX);

	g_string_append(name, ir_callee(call));
	for (unsigned int i = 0; i < LLVMGetNumArgOperands(call); i++)
		if (LLVMIsAConstantInt(LLVMGetOperand(call, i)))
			g_string_append_printf(name, ".%u_%llu", i,
					       LLVMConstIntGetZExtValue(LLVMGetOperand(call, i)));
	return g_string_free(name, false);
}

/* The builtin that @model calls, with the constants of @model and otherwise @arguments. */
static LLVMValueRef call_specialised(LLVMBuilderRef b, LLVMValueRef model, LLVMValueRef *arguments)
{
	unsigned int count = LLVMGetNumArgOperands(model);
	LLVMValueRef call;

	for (unsigned int i = 0; i < count; i++)
		if (LLVMIsAConstantInt(LLVMGetOperand(model, i)))
			arguments[i] = LLVMGetOperand(model, i);
	call = ir_call(b, LLVMGetCalledValue(model), arguments, count);
	mark_for_inlining(call);
	return call;
}

static LLVMValueRef lane_word(LLVMBuilderRef b, unsigned int slot, unsigned int element)
{
	LLVMValueRef item = ir_function(b), lane = LLVMGetParam(item, ITEM_LANE);
	LLVMValueRef row = routine_row(b, LLVMGetParam(item, ITEM_ARGUMENTS), slot, element);

	return IR(b, InBoundsGEP2, ir_int(32), row, &lane, 1);
}

static LLVMValueRef load_slot(LLVMBuilderRef b, unsigned int slot, LLVMTypeRef type)
{
	LLVMValueRef slots = LLVMGetParam(ir_function(b), ITEM_ARGUMENTS);
	LLVMValueRef vector = LLVMGetPoison(type);

	if (!ir_is(type, LLVMVectorTypeKind))
		return ir_load(b, type, routine_row(b, slots, slot, 0), 4);
	for (unsigned int i = 0; i < ir_element_count(type); i++)
		vector = IR(b, InsertElement, vector,
			    ir_load(b, ir_element_type(type), lane_word(b, slot, i), 4), ir_i32(i));
	return vector;
}

static void define_item(LLVMValueRef item, LLVMValueRef model)
{
	unsigned int count = LLVMGetNumArgOperands(model);
	LLVMValueRef arguments[count], result, takes_part;
	LLVMBasicBlockRef done;
	SCOPED_BUILDER(b);

	ir_begin_body(b, item);
	for (unsigned int i = 0; i < count; i++)
		arguments[i] = load_slot(b, i, LLVMTypeOf(LLVMGetOperand(model, i)));
	takes_part = ir_load(b, ir_int(32), lane_word(b, count + 1, 0), 4);
	done = ir_begin_if(b, IR(b, IsNotNull, takes_part));
	result = call_specialised(b, model, arguments);
	if (ir_is_vector(result))
		for (unsigned int i = 0; i < ir_length(result); i++)
			ir_store(b, IR(b, ExtractElement, result, ir_i32(i)),
				 lane_word(b, count, i), 4);
	ir_enter(b, done);
	LLVMBuildRetVoid(b);
}

static void define_for_one_item(LLVMValueRef routine, LLVMValueRef model)
{
	LLVMValueRef arguments[LLVMCountParams(routine)], result;
	SCOPED_BUILDER(b);

	LLVMSetLinkage(routine, LLVMInternalLinkage);
	ir_begin_body(b, routine);
	LLVMGetParams(routine, arguments);
	result = call_specialised(b, model, arguments);
	if (ir_is(LLVMTypeOf(result), LLVMVoidTypeKind))
		LLVMBuildRetVoid(b);
	else
		LLVMBuildRet(b, result);
}

static void call_routine(LLVMValueRef call)
{
	LLVMModuleRef module = LLVMGetGlobalParent(ir_function_of(call));
	g_autofree char *name = name_routine(call);
	LLVMValueRef routine = LLVMGetNamedFunction(module, name);

	if (!routine) {
		g_autofree char *item_name = g_strconcat(name, ITEM_SUFFIX, NULL);

		routine = LLVMAddFunction(module, name, LLVMGetCalledFunctionType(call));
		define_for_one_item(routine, call);
		define_item(LLVMAddFunction(module, item_name, item_type()), call);
	}
	ir_set_callee(call, routine);
}

static void choose_calls(struct kernel *kernel)
{
	unsigned int weight = 0;

	for_each_in_function(call, kernel->item)
		weight += weight_of(call);
	for_each_in_function(call, kernel->item) {
		if (!weight_of(call))
			continue;
		if (weight <= INLINE_BUDGET)
			mark_for_inlining(call);
		else
			call_routine(call);
	}
	/* A routine loads the address of the pixels, and loaded_pointers does not look into it. */
	if (weight > INLINE_BUDGET)
		kernel->info.flags |= MICA_KERNEL_LOADS_POINTERS;
}

static void choose_routines(struct program *program)
{
	if (!hold_back(program->module))
		return;
	program_run_llvm(program, INLINE_PASSES);
	for_each_kernel(kernel, program)
		choose_calls(kernel);
}

LLVMValueRef routine_item(LLVMValueRef call)
{
	g_autofree char *name = g_strconcat(ir_callee(call), ITEM_SUFFIX, NULL);

	if (!g_str_has_prefix(name, ROUTINE_PREFIX))
		return NULL;
	return LLVMGetNamedFunction(LLVMGetGlobalParent(LLVMGetCalledValue(call)), name);
}

void routines_release(struct program *program)
{
	for_each_function(function, program->module)
		if (g_str_has_prefix(ir_name(function), ROUTINE_PREFIX) &&
		    g_str_has_suffix(ir_name(function), ITEM_SUFFIX))
			LLVMDeleteFunction(function);
}

PASS(routines, FORM_CALLS, .on_program = choose_routines);
