// SPDX-License-Identifier: MIT
/*
 * Each printf call becomes a call of its own function, which appends the arguments to the launch's
 * buffer as abi/printf.h lays out. Only the host reads the format.
 */
#include "compiler/builtins/printf.h"

#include <llvm-c/DebugInfo.h>
#include <stddef.h>
#include <stdio.h>

#include "abi/printf.h"
#include "compiler/builtins/body.h"

/* Return an enum mica_printf_value, or 0 if printf cannot take @argument. */
static char classify(LLVMValueRef argument)
{
	LLVMTypeRef type = ir_element_type(LLVMTypeOf(argument));

	switch (LLVMGetTypeKind(type)) {
	case LLVMIntegerTypeKind:
		return MICA_PRINTF_INTEGER;
	case LLVMHalfTypeKind:
	case LLVMFloatTypeKind:
	case LLVMDoubleTypeKind:
		return MICA_PRINTF_REAL;
	case LLVMPointerTypeKind:
		/* SYCL keeps its literals in global memory. */
		return LLVMGetPointerAddressSpace(type) == SPACE_CONSTANT ||
				       LLVMIsAGlobalVariable(argument) ||
				       LLVMIsAConstantExpr(argument) ?
			       MICA_PRINTF_STRING :
			       MICA_PRINTF_POINTER;
	default:
		return 0;
	}
}

static LLVMValueRef to_slot(struct body *body, LLVMValueRef value)
{
	LLVMTypeRef int64 = ir_int(64);

	switch (LLVMGetTypeKind(LLVMTypeOf(value))) {
	case LLVMIntegerTypeKind:
		return BUILD(body, IntCast2, value, int64, true);
	case LLVMPointerTypeKind:
		return BUILD(body, PtrToInt, value, int64);
	default:
		return as_integers(body, BUILD(body, FPCast, value, reals_like(int64, 64)));
	}
}

static LLVMValueRef slot_address(struct body *body, LLVMValueRef base, size_t index)
{
	LLVMValueRef offset = ir_i32(index);

	return BUILD(body, GEP2, ir_int(64), base, &offset, 1);
}

static void store_slot(struct body *body, LLVMValueRef record, size_t index, LLVMValueRef value)
{
	value = to_slot(body, value);
	LLVMBuildStore(body->builder, value, slot_address(body, record, index));
}

static LLVMValueRef add_string(struct body *body, const char *text, size_t length)
{
	LLVMValueRef contents = LLVMConstStringInContext2(ir_context, text, length, false);
	LLVMValueRef string = LLVMAddGlobalInAddressSpace(body->module, LLVMTypeOf(contents),
							  ".signature", SPACE_CONSTANT);

	LLVMSetInitializer(string, contents);
	LLVMSetGlobalConstant(string, true);
	LLVMSetLinkage(string, LLVMPrivateLinkage);
	LLVMSetUnnamedAddress(string, LLVMGlobalUnnamedAddr);
	return string;
}

#define BUFFER_SLOT(field) (offsetof(struct mica_printf_buffer, field) / sizeof(uint64_t))

static void emit_record(struct body *body, const char *signature, size_t values)
{
	LLVMTypeRef int64 = ir_int(64);
	LLVMValueRef size = ir_constant(int64, MICA_PRINTF_HEADER_SLOTS + values);
	LLVMValueRef buffer, capacity, start, record, fits;
	size_t slot = MICA_PRINTF_HEADER_SLOTS;
	LLVMBasicBlockRef after;

	buffer = call_function(body, "__mica_printf_buffer", ir_pointer(SPACE_GLOBAL), NULL, 0);
	capacity = BUILD(body, Load2, int64, slot_address(body, buffer, BUFFER_SLOT(capacity)));
	start = LLVMBuildAtomicRMW(body->builder, LLVMAtomicRMWBinOpAdd,
				   slot_address(body, buffer, BUFFER_SLOT(used)), size,
				   LLVMAtomicOrderingMonotonic, false);
	record =
		BUILD(body, GEP2, int64, slot_address(body, buffer, BUFFER_SLOT(slots)), &start, 1);
	fits = BUILD(body, ICmp, LLVMIntULE, BUILD(body, Add, start, size), capacity);

	after = begin_if(body, BUILD(body, ICmp, LLVMIntULT, start, capacity));
	store_slot(body, record, 0,
		   BUILD(body, Select, fits, to_slot(body, LLVMGetParam(body->function, 0)),
			 LLVMConstNull(int64)));
	end_if(body, after);

	after = begin_if(body, fits);
	store_slot(body, record, 1, add_string(body, signature, values));
	for (unsigned int i = 1; i < LLVMCountParams(body->function); i++) {
		LLVMValueRef argument = LLVMGetParam(body->function, i);

		for (unsigned int j = 0; j < ir_element_count(LLVMTypeOf(argument)); j++)
			store_slot(body, record, slot++, get_element(body, argument, j));
	}
	end_if(body, after);
	LLVMBuildRet(body->builder, BUILD(body, SExt, BUILD(body, Not, fits), body->result));
}

static bool lower_call(struct body *body, LLVMValueRef call)
{
	unsigned int count = LLVMGetNumArgOperands(call);
	LLVMValueRef arguments[count], replacement;
	LLVMTypeRef types[count];
	char signature[count * MAX_WIDTH];
	size_t values = 0;

	for (unsigned int i = 0; i < count; i++) {
		arguments[i] = LLVMGetOperand(call, i);
		types[i] = LLVMTypeOf(arguments[i]);
		if (!classify(arguments[i]) || ir_element_count(types[i]) > MAX_WIDTH) {
			fprintf(stderr,
				"error: argument %u of a printf call is not a number, a vector or a pointer\n",
				i + 1);
			return false;
		}
		for (unsigned int j = 0; i && j < ir_element_count(types[i]); j++)
			signature[values++] = classify(arguments[i]);
	}

	body->result = LLVMTypeOf(call);
	body->function = LLVMAddFunction(body->module, "__cl_printf",
					 LLVMFunctionType(body->result, types, count, false));
	LLVMSetLinkage(body->function, LLVMInternalLinkage);
	LLVMPositionBuilderAtEnd(body->builder,
				 LLVMAppendBasicBlockInContext(ir_context, body->function, ""));
	LLVMSetCurrentDebugLocation2(body->builder, NULL);
	emit_record(body, signature, values);

	LLVMPositionBuilderBefore(body->builder, call);
	LLVMSetCurrentDebugLocation2(body->builder, LLVMInstructionGetDebugLoc(call));
	replacement = BUILD(body, Call2, LLVMGlobalGetValueType(body->function), body->function,
			    arguments, count);
	LLVMSetCurrentDebugLocation2(body->builder, NULL);
	LLVMReplaceAllUsesWith(call, replacement);
	LLVMInstructionEraseFromParent(call);
	return true;
}

bool lower_printf(LLVMModuleRef module, LLVMBuilderRef builder)
{
	struct body body = { .module = module, .builder = builder };
	LLVMValueRef function = LLVMGetNamedFunction(module, "printf");
	LLVMUseRef use;

	if (!function || !LLVMIsDeclaration(function))
		return true;
	while ((use = LLVMGetFirstUse(function))) {
		LLVMValueRef call = LLVMGetUser(use);

		if (!LLVMIsACallInst(call) || LLVMGetCalledValue(call) != function ||
		    !LLVMGetNumArgOperands(call) ||
		    LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMIntegerTypeKind) {
			fputs("error: printf is not called as int printf(format, ...)\n", stderr);
			return false;
		}
		if (!lower_call(&body, call))
			return false;
	}
	LLVMDeleteFunction(function);
	return true;
}
