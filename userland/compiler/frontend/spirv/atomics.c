// SPDX-License-Identifier: MIT
/* Atomics, as OpenCL C's explicit ones. Each starts with a pointer, a scope and semantics. */
#include "compiler/frontend/spirv/reader.h"

static LLVMTypeRef number_type(struct reader *r, LLVMTypeRef type)
{
	if (ir_is_aggregate(type))
		spirv_fail(r, "mica has atomics only on scalars");
	return ir_is(type, LLVMPointerTypeKind) ? ir_int(64) : type;
}

/* The builtins take no pointers as values. */
static LLVMValueRef as_number(struct reader *r, LLVMValueRef value)
{
	LLVMTypeRef type = number_type(r, LLVMTypeOf(value));

	return type == LLVMTypeOf(value) ? value : IR(r->b, PtrToInt, value, type);
}

static LLVMValueRef as_result(struct reader *r, const struct instruction *in, LLVMValueRef number)
{
	return ir_is(in->type, LLVMPointerTypeKind) ? IR(r->b, IntToPtr, number, in->type) : number;
}

/* Call the table's builtin on an @object, with @value unless that is NULL. */
static LLVMValueRef call(struct reader *r, const struct instruction *in, LLVMTypeRef object,
			 LLVMTypeRef result, LLVMValueRef value)
{
	bool is_signed = in->translation->variant;
	struct argument arguments[4] = { POINTER(in->args[0], object, is_signed) };
	unsigned int count = 1;

	if (value)
		arguments[count++] = NUMBER(value, is_signed);
	arguments[count++] = spirv_order(r, in->args[2]);
	arguments[count++] = spirv_scope(r, in->args[1]);
	return spirv_call_builtin(r, spirv_format(r, "atomic_%s_explicit", in->translation->name),
				  result, arguments, count);
}

static LLVMValueRef build_access(struct reader *r, const struct instruction *in)
{
	LLVMTypeRef type = number_type(r, in->type);

	return as_result(r, in,
			 call(r, in, type, type, in->args[3] ? as_number(r, in->args[3]) : NULL));
}

static LLVMValueRef build_real_update(struct reader *r, const struct instruction *in)
{
	if (!spirv_is_real(in->type))
		return spirv_unsupported(r, in, "on other than half, float and double");
	return build_access(r, in);
}

static LLVMValueRef build_step(struct reader *r, const struct instruction *in)
{
	return call(r, in, in->type, in->type, ir_constant(in->type, 1));
}

static LLVMValueRef build_store(struct reader *r, const struct instruction *in)
{
	LLVMValueRef value = as_number(r, in->args[3]);

	return call(r, in, LLVMTypeOf(value), ir_void(), value);
}

static LLVMValueRef build_flag(struct reader *r, const struct instruction *in)
{
	return call(r, in, ir_int(32), in->type, NULL);
}

/* The builtin leaves the old value in its second operand, whether it exchanges or not. */
static LLVMValueRef build_compare_exchange(struct reader *r, const struct instruction *in)
{
	LLVMTypeRef type = number_type(r, in->type);
	LLVMValueRef old = IR(r->prologue, Alloca, type), value = as_number(r, in->args[4]);
	struct argument equal = spirv_order(r, in->args[2]), unequal = spirv_order(r, in->args[3]);

	LLVMBuildStore(r->b, as_number(r, in->args[5]), old);
	BUILTIN(r, "atomic_compare_exchange_strong_explicit", ir_int(1),
		POINTER(in->args[0], type, false), POINTER(old, type, false), UNSIGNED(value),
		equal, unequal, spirv_scope(r, in->args[1]));
	return as_result(r, in, IR(r->b, Load2, type, old));
}

const struct translation spirv_atomics[] = {
	{ SpvOpAtomicLoad, build_access, "?pII", false, "load" },
	{ SpvOpAtomicStore, build_store, ".pII?", false, "store" },
	{ SpvOpAtomicExchange, build_access, "?pII=", false, "exchange" },
	{ SpvOpAtomicCompareExchange, build_compare_exchange, "?pIII==", false, NULL },
	{ SpvOpAtomicCompareExchangeWeak, build_compare_exchange, "?pIII==", false, NULL },
	{ SpvOpAtomicIIncrement, build_step, "IpII", false, "fetch_add" },
	{ SpvOpAtomicIDecrement, build_step, "IpII", false, "fetch_sub" },
	{ SpvOpAtomicIAdd, build_access, "IpII=", false, "fetch_add" },
	{ SpvOpAtomicISub, build_access, "IpII=", false, "fetch_sub" },
	{ SpvOpAtomicSMin, build_access, "IpII=", true, "fetch_min" },
	{ SpvOpAtomicUMin, build_access, "IpII=", false, "fetch_min" },
	{ SpvOpAtomicSMax, build_access, "IpII=", true, "fetch_max" },
	{ SpvOpAtomicUMax, build_access, "IpII=", false, "fetch_max" },
	{ SpvOpAtomicAnd, build_access, "IpII=", false, "fetch_and" },
	{ SpvOpAtomicOr, build_access, "IpII=", false, "fetch_or" },
	{ SpvOpAtomicXor, build_access, "IpII=", false, "fetch_xor" },
	{ SpvOpAtomicFAddEXT, build_real_update, "npII=", false, "fetch_add" },
	{ SpvOpAtomicFMinEXT, build_real_update, "npII=", false, "fetch_min" },
	{ SpvOpAtomicFMaxEXT, build_real_update, "npII=", false, "fetch_max" },
	{ SpvOpAtomicFlagTestAndSet, build_flag, "BpII", false, "flag_test_and_set" },
	{ SpvOpAtomicFlagClear, build_flag, ".pII", false, "flag_clear" },
	{ 0 },
};
