// SPDX-License-Identifier: MIT
/* Calls to intrinsics, to the maths library and to the sub-group primitives; and atomics. */
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/item.h"
#include "compiler/routine.h"
#include "compiler/vectoriser/internal.h"

/* An intrinsic that takes vectors too. Each is overloaded on its first argument. */
static const struct lane_wise {
	const char *name;
	/* Arguments from this one on are flags, which stay scalar. */
	unsigned int operands;
	bool overloads_result;
} lane_wise[] = {
	{ "llvm.abs", 1, false },
	{ "llvm.bitreverse", 1, false },
	{ "llvm.bswap", 1, false },
	{ "llvm.canonicalize", 1, false },
	{ "llvm.ceil", 1, false },
	{ "llvm.copysign", 2, false },
	{ "llvm.ctlz", 1, false },
	{ "llvm.ctpop", 1, false },
	{ "llvm.cttz", 1, false },
	{ "llvm.fabs", 1, false },
	{ "llvm.floor", 1, false },
	{ "llvm.fma", 3, false },
	{ "llvm.fmuladd", 3, false },
	{ "llvm.fptosi.sat", 1, true },
	{ "llvm.fptoui.sat", 1, true },
	{ "llvm.fshl", 3, false },
	{ "llvm.fshr", 3, false },
	{ "llvm.is.fpclass", 1, false },
	{ "llvm.maximum", 2, false },
	{ "llvm.maxnum", 2, false },
	{ "llvm.minimum", 2, false },
	{ "llvm.minnum", 2, false },
	{ "llvm.nearbyint", 1, false },
	{ "llvm.rint", 1, false },
	{ "llvm.round", 1, false },
	{ "llvm.roundeven", 1, false },
	{ "llvm.sadd.sat", 2, false },
	{ "llvm.sadd.with.overflow", 2, false },
	{ "llvm.smax", 2, false },
	{ "llvm.smin", 2, false },
	{ "llvm.smul.with.overflow", 2, false },
	{ "llvm.sqrt", 1, false },
	{ "llvm.ssub.sat", 2, false },
	{ "llvm.ssub.with.overflow", 2, false },
	{ "llvm.trunc", 1, false },
	{ "llvm.uadd.sat", 2, false },
	{ "llvm.uadd.with.overflow", 2, false },
	{ "llvm.umax", 2, false },
	{ "llvm.umin", 2, false },
	{ "llvm.umul.with.overflow", 2, false },
	{ "llvm.usub.sat", 2, false },
	{ "llvm.usub.with.overflow", 2, false },
};

static const struct lane_wise *find_lane_wise(LLVMValueRef call)
{
	unsigned int id = LLVMGetIntrinsicID(LLVMGetCalledValue(call));
	const char *name;
	size_t length;

	if (!id)
		return NULL;
	name = LLVMIntrinsicGetName(id, &length);
	for (size_t i = 0; i < G_N_ELEMENTS(lane_wise); i++)
		if (strlen(lane_wise[i].name) == length && !memcmp(lane_wise[i].name, name, length))
			return &lane_wise[i];
	return NULL;
}

bool is_lane_wise(LLVMValueRef call)
{
	return find_lane_wise(call) != NULL;
}

static LLVMValueRef widen_intrinsic(struct vectoriser *v, LLVMValueRef call,
				    const struct lane_wise *intrinsic)
{
	unsigned int count = LLVMGetNumArgOperands(call);
	LLVMTypeRef types[] = { wide_type(v, LLVMTypeOf(call)),
				wide_type(v, LLVMTypeOf(LLVMGetOperand(call, 0))) };
	LLVMValueRef args[count], function, wide;

	for (unsigned int i = 0; i < count; i++)
		args[i] = i < intrinsic->operands ? wide_form(v, LLVMGetOperand(call, i)) :
						    LLVMGetOperand(call, i);
	function = intrinsic->overloads_result ? ir_intrinsic(v->b, intrinsic->name, types, 2) :
						 ir_intrinsic(v->b, intrinsic->name, types + 1, 1);
	wide = ir_call(v->b, function, args, count);
	ir_copy_fast_math(wide, call);
	return wide;
}

static LLVMValueRef declare_library_function(LLVMValueRef call, const char *symbol,
					     unsigned int width)
{
	LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetCalledValue(call));
	LLVMValueRef function = LLVMGetNamedFunction(module, symbol);
	unsigned int count = LLVMGetNumArgOperands(call);
	LLVMTypeRef types[count];

	if (function)
		return function;
	for (unsigned int i = 0; i < count; i++)
		types[i] = LLVMVectorType(LLVMTypeOf(LLVMGetOperand(call, i)), width);
	function = LLVMAddFunction(
		module, symbol,
		LLVMFunctionType(LLVMVectorType(LLVMTypeOf(call), width), types, count, false));
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "memory", 0);
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "nounwind", 0);
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "willreturn", 0);
	return function;
}

static LLVMValueRef widen_library_call(struct vectoriser *v, LLVMValueRef call, const char *symbol,
				       unsigned int width)
{
	LLVMValueRef function = declare_library_function(call, symbol, width);
	unsigned int count = LLVMGetNumArgOperands(call), calls = MAX(v->lanes / width, 1);
	LLVMValueRef wide[count], args[count], results[MICA_MAX_LANES];

	for (unsigned int i = 0; i < count; i++) {
		wide[i] = wide_form(v, LLVMGetOperand(call, i));
		/* What an idle lane holds could send the whole vector down a slow path. */
		if (v->mask)
			wide[i] = LLVMBuildSelect(v->b, v->mask, wide[i],
						  LLVMConstNull(LLVMTypeOf(wide[i])), "");
	}
	for (unsigned int part = 0; part < calls; part++) {
		for (unsigned int i = 0; i < count; i++)
			args[i] = slice(v->b, wide[i], part * width, width);
		results[part] = ir_call(v->b, function, args, count);
	}
	return slice(v->b, concatenate(v->b, results, calls), 0, v->lanes);
}

LLVMValueRef widen_call(struct vectoriser *v, LLVMValueRef call)
{
	const struct lane_wise *intrinsic = find_lane_wise(call);
	const char *symbol;
	unsigned int width;

	if (intrinsic && !is_aggregate(LLVMTypeOf(LLVMGetOperand(call, 0))))
		return widen_intrinsic(v, call, intrinsic);
	if (routine_item(call))
		return widen_routine_call(v, call, routine_item(call));
	symbol = builtins_vector_symbol(ir_callee(call), v->isa, &width);
	return symbol ? widen_library_call(v, call, symbol, width) : replicate(v, call);
}

static void widen_shuffle(struct vectoriser *v, LLVMValueRef call)
{
	LLVMValueRef values = LLVMBuildFreeze(v->b, wide_form(v, LLVMGetOperand(call, 0)), "");
	LLVMValueRef source = LLVMGetOperand(call, 1);

	if (is_uniform(v, source)) {
		source = LLVMBuildAnd(v->b, scalar_form(v, source), ir_i32(v->lanes - 1), "");
		define(v, call, LLVMBuildExtractElement(v->b, values, source, ""), NULL);
		return;
	}
	source = LLVMBuildAnd(v->b, LLVMBuildFreeze(v->b, wide_form(v, source), ""),
			      splat(v, ir_i32(v->lanes - 1)), "");
	define(v, call, NULL, permute_lanes(v, values, source));
}

bool widen_sub_group_call(struct vectoriser *v, LLVMValueRef call)
{
	if (g_str_has_prefix(ir_callee(call), ITEM_SHUFFLE_PREFIX)) {
		widen_shuffle(v, call);
		return true;
	}
	if (ir_calls(call, ITEM_BALLOT)) {
		LLVMValueRef votes =
			LLVMBuildIsNotNull(v->b, wide_form(v, LLVMGetOperand(call, 0)), "");

		votes = mask_bits(v, mask_where(v, votes));
		define(v, call, LLVMBuildZExtOrBitCast(v->b, votes, ir_int(32), ""), NULL);
		return true;
	}
	/* The lanes of a chunk are in step already. */
	return ir_calls(call, ITEM_SUB_GROUP_BARRIER);
}

/* The reduction that combines the operands of several atomic operations on one address. */
static const char *const reductions[] = {
	[LLVMAtomicRMWBinOpAdd] = "llvm.vector.reduce.add",
	[LLVMAtomicRMWBinOpSub] = "llvm.vector.reduce.add",
	[LLVMAtomicRMWBinOpXor] = "llvm.vector.reduce.xor",
	[LLVMAtomicRMWBinOpOr] = "llvm.vector.reduce.or",
	[LLVMAtomicRMWBinOpAnd] = "llvm.vector.reduce.and",
	[LLVMAtomicRMWBinOpMax] = "llvm.vector.reduce.smax",
	[LLVMAtomicRMWBinOpMin] = "llvm.vector.reduce.smin",
	[LLVMAtomicRMWBinOpUMax] = "llvm.vector.reduce.umax",
	[LLVMAtomicRMWBinOpUMin] = "llvm.vector.reduce.umin",
};

/* For each lane, the sum of the lanes before it. */
static LLVMValueRef sum_before(const struct vectoriser *v, LLVMValueRef values)
{
	LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(values)), sums = values;
	int indices[MICA_MAX_LANES];

	for (unsigned int distance = 1; distance < v->lanes; distance *= 2) {
		for (unsigned int i = 0; i < v->lanes; i++)
			indices[i] = (int)(i < distance ? v->lanes : i - distance);
		sums = LLVMBuildAdd(v->b, sums, shuffle(v->b, sums, zero, indices, v->lanes), "");
	}
	return LLVMBuildSub(v->b, sums, values, "");
}

/* Lanes that update one address do so in one operation. */
LLVMValueRef widen_atomic(struct vectoriser *v, LLVMValueRef atomic)
{
	LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
	bool sums = operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub;
	LLVMValueRef values, operands[2], old;

	if (!is_uniform(v, ir_address(atomic)) || operation >= G_N_ELEMENTS(reductions) ||
	    !reductions[operation] || (LLVMGetFirstUse(atomic) && !sums))
		return replicate(v, atomic);

	values = wide_form(v, LLVMGetOperand(atomic, 1));
	if (v->mask) {
		/* For the operations that do not count, a second copy of an operand is harmless. */
		LLVMValueRef idle =
			sums || operation == LLVMAtomicRMWBinOpXor ?
				LLVMConstNull(LLVMTypeOf(atomic)) :
				LLVMBuildExtractElement(v->b, values, first_lane(v), "");

		values = LLVMBuildSelect(v->b, v->mask, values, splat(v, idle), "");
	}
	operands[0] = scalar_form(v, ir_address(atomic));
	operands[1] = ir_call_intrinsic(v->b, reductions[operation], &values, 1);
	old = copy_with(v, atomic, operands);
	if (!LLVMGetFirstUse(atomic))
		return NULL;
	return LLVMBuildBinOp(v->b, operation == LLVMAtomicRMWBinOpAdd ? LLVMAdd : LLVMSub,
			      splat(v, old), sum_before(v, values), "");
}
