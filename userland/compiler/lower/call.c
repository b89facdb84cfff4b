// SPDX-License-Identifier: MIT
#include "compiler/lower/call.h"

void call_mark_for_inlining(LLVMValueRef call)
{
	LLVMAddCallSiteAttribute(
		call, LLVMAttributeFunctionIndex,
		LLVMCreateEnumAttribute(ir_context, ir_attribute_kind("alwaysinline"), 0));
}

/* Calls share a function if they agree in their constant integers, such as a sampler. */
static char *name_function(LLVMValueRef call, const char *prefix)
{
	GString *name = g_string_new(prefix);

	g_string_append(name, ir_callee(call));
	for (unsigned int i = 0; i < LLVMGetNumArgOperands(call); i++)
		if (LLVMIsAConstantInt(LLVMGetOperand(call, i)))
			g_string_append_printf(name, ".%u_%llu", i,
					       LLVMConstIntGetZExtValue(LLVMGetOperand(call, i)));
	return g_string_free(name, false);
}

LLVMValueRef call_with_constants(LLVMBuilderRef b, LLVMValueRef model, LLVMValueRef *arguments)
{
	unsigned int count = LLVMGetNumArgOperands(model);
	LLVMValueRef call;

	for (unsigned int i = 0; i < count; i++)
		if (LLVMIsAConstantInt(LLVMGetOperand(model, i)))
			arguments[i] = LLVMGetOperand(model, i);
	call = ir_call(b, LLVMGetCalledValue(model), arguments, count);
	call_mark_for_inlining(call);
	return call;
}

static void define_function(LLVMValueRef function, LLVMValueRef model)
{
	LLVMValueRef arguments[LLVMCountParams(function)], result;
	SCOPED_BUILDER(b);

	LLVMSetLinkage(function, LLVMInternalLinkage);
	ir_begin_body(b, function);
	LLVMGetParams(function, arguments);
	result = call_with_constants(b, model, arguments);
	if (ir_is(LLVMTypeOf(result), LLVMVoidTypeKind))
		LLVMBuildRetVoid(b);
	else
		LLVMBuildRet(b, result);
}

LLVMValueRef call_bind_constants(LLVMValueRef call, const char *prefix)
{
	LLVMModuleRef module = LLVMGetGlobalParent(ir_function_of(call));
	g_autofree char *name = name_function(call, prefix);
	LLVMValueRef function = ir_declare(module, name, LLVMGetCalledFunctionType(call));

	if (LLVMIsDeclaration(function))
		define_function(function, call);
	return function;
}
