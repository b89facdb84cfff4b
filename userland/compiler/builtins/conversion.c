// SPDX-License-Identifier: MIT
/*
 * convert_*(). The processor's rounding mode is never changed: a directed rounding rounds to
 * nearest, converts back to see which way that went, and steps to the neighbour if it went wrong.
 */
#include <math.h>
#include <string.h>

#include "compiler/builtins/internal.h"

static const struct {
	const char *suffix;
	const char *to_integer;
} roundings[] = {
	[ROUND_TO_EVEN] = { "_rte", "llvm.rint" },
	[ROUND_TO_ZERO] = { "_rtz", NULL },
	[ROUND_UPWARD] = { "_rtp", "llvm.ceil" },
	[ROUND_DOWNWARD] = { "_rtn", "llvm.floor" },
};

bool parse_rounding(const char *suffix, enum rounding *rounding)
{
	for (size_t i = 0; i < G_N_ELEMENTS(roundings); i++) {
		if (!strcmp(suffix, roundings[i].suffix)) {
			*rounding = i;
			return true;
		}
	}
	return !*suffix;
}

/* Correct @nearest, given whether it lies above or below the exact value. */
static LLVMValueRef round_directed(struct body *body, LLVMValueRef nearest, LLVMValueRef is_above,
				   LLVMValueRef is_below, enum rounding rounding)
{
	LLVMValueRef bits = as_integers(body, nearest);
	LLVMTypeRef type = LLVMTypeOf(bits);
	LLVMValueRef is_negative = BUILD(body, ICmp, LLVMIntSLT, bits, LLVMConstNull(type));
	LLVMValueRef is_too_large = BUILD(body, Select, is_negative, is_below, is_above);
	LLVMValueRef is_inexact = BUILD(body, Or, is_above, is_below);
	LLVMValueRef is_away = is_inexact;

	/* Consecutive magnitudes, up to infinity, have consecutive bit patterns. */
	bits = BUILD(body, Add, bits, BUILD(body, SExt, is_too_large, type));
	if (rounding == ROUND_UPWARD)
		is_away = BUILD(body, And, is_inexact, BUILD(body, Not, is_negative));
	else if (rounding == ROUND_DOWNWARD)
		is_away = BUILD(body, And, is_inexact, is_negative);
	if (rounding != ROUND_TO_ZERO)
		bits = BUILD(body, BinOp, rounding == ROUND_TO_ODD ? LLVMOr : LLVMAdd, bits,
			     BUILD(body, ZExt, is_away, type));
	return BUILD(body, BitCast, bits, LLVMTypeOf(nearest));
}

LLVMValueRef convert_real(struct body *body, LLVMValueRef value, LLVMTypeRef type,
			  enum rounding rounding)
{
	unsigned int from = element_bits(LLVMTypeOf(value)), to = element_bits(type);
	LLVMValueRef nearest, back, is_above;

	/* No instruction narrows a double to a half. */
	if (from == 64 && to == 16)
		value = convert_real(body, value, reals_like(type, 32), ROUND_TO_ODD);
	nearest = BUILD(body, FPCast, value, type);
	if (to >= from || rounding == ROUND_TO_EVEN)
		return nearest;
	back = BUILD(body, FPExt, nearest, LLVMTypeOf(value));
	is_above = BUILD(body, FCmp, LLVMRealOGT, back, value);
	return round_directed(body, nearest, is_above, BUILD(body, FCmp, LLVMRealOLT, back, value),
			      rounding);
}

static LLVMValueRef compare(struct body *body, LLVMValueRef value, LLVMRealPredicate test,
			    double limit)
{
	return BUILD(body, FCmp, test, value, LLVMConstReal(LLVMTypeOf(value), limit));
}

/* x86 has no vector form of LLVM's saturating conversions, so this compares and selects. */
static LLVMValueRef truncate_saturating(struct body *body, LLVMValueRef value, LLVMTypeRef type,
					bool is_signed)
{
	unsigned int bits = element_bits(type);
	double end = ldexp(1, (int)bits - is_signed);
	LLVMValueRef result = BUILD(body, Cast, is_signed ? LLVMFPToSI : LLVMFPToUI, value, type);

	result = BUILD(body, Select, compare(body, value, LLVMRealOGE, end),
		       ir_constant(type, integer_maximum(bits, is_signed)), result);
	if (!is_signed)
		return BUILD(body, Select, compare(body, value, LLVMRealOGT, 0), result,
			     LLVMConstNull(type));
	result = BUILD(body, Select, compare(body, value, LLVMRealOLE, -end),
		       ir_constant(type, integer_minimum(bits, true)), result);
	return BUILD(body, Select, compare(body, value, LLVMRealORD, 0), result,
		     LLVMConstNull(type));
}

static LLVMValueRef real_to_integer(struct body *body, bool is_signed, bool saturates,
				    enum rounding rounding)
{
	LLVMValueRef value = body->arguments[0];

	if (element_bits(LLVMTypeOf(value)) == 16)
		value = BUILD(body, FPExt, value, reals_like(body->result, 32));
	if (roundings[rounding].to_integer)
		value = INTRINSIC(body, roundings[rounding].to_integer, value);
	if (saturates)
		return truncate_saturating(body, value, body->result, is_signed);
	/* Out of range, OpenCL gives some value where LLVM gives poison. */
	return BUILD(body, Freeze,
		     BUILD(body, Cast, is_signed ? LLVMFPToSI : LLVMFPToUI, value, body->result));
}

static LLVMValueRef integer_to_real(struct body *body, enum rounding rounding)
{
	LLVMValueRef value = body->arguments[0], nearest, back, is_above, is_below;
	unsigned int from = element_bits(LLVMTypeOf(value));
	/* A half is made from a float: integers that a float cannot hold overflow a half anyway. */
	unsigned int to = MAX(element_bits(body->result), 32);
	bool is_signed = body->is_signed;

	nearest = BUILD(body, Cast, is_signed ? LLVMSIToFP : LLVMUIToFP, value,
			reals_like(body->result, to));
	if (rounding != ROUND_TO_EVEN && from >= to) {
		back = truncate_saturating(body, nearest, LLVMTypeOf(value), is_signed);
		is_below = BUILD(body, ICmp, is_signed ? LLVMIntSLT : LLVMIntULT, back, value);
		is_above = BUILD(body, ICmp, is_signed ? LLVMIntSGT : LLVMIntUGT, back, value);
		is_above =
			BUILD(body, Or, is_above,
			      compare(body, nearest, LLVMRealOGE, ldexp(1, (int)from - is_signed)));
		nearest = round_directed(body, nearest, is_above, is_below, rounding);
	}
	return convert_real(body, nearest, body->result, rounding);
}

static LLVMValueRef integer_to_integer(struct body *body, bool is_signed, bool saturates)
{
	LLVMValueRef value = body->arguments[0];
	LLVMTypeRef type = LLVMTypeOf(value);
	unsigned int from = element_bits(type), to = element_bits(body->result);
	uint64_t low = integer_minimum(to, is_signed), high = integer_maximum(to, is_signed);

	if (saturates && (int64_t)low > (int64_t)integer_minimum(from, body->is_signed))
		value = INTRINSIC(body, "llvm.smax", value, ir_constant(type, low));
	if (saturates && high < integer_maximum(from, body->is_signed))
		value = INTRINSIC(body, body->is_signed ? "llvm.smin" : "llvm.umin", value,
				  ir_constant(type, high));
	return BUILD(body, IntCast2, value, body->result, body->is_signed);
}

/* The suffix is a type, then perhaps "_sat", then perhaps a rounding. */
static LLVMValueRef emit_convert(struct body *body)
{
	bool to_integer = ir_is(ir_element_type(body->result), LLVMIntegerTypeKind);
	enum rounding rounding = to_integer ? ROUND_TO_ZERO : ROUND_TO_EVEN;
	const char *modifiers = strchrnul(body->suffix, '_');
	bool is_signed = body->suffix[0] != 'u';
	bool saturates = skip_prefix(&modifiers, "_sat");

	if (!parse_rounding(modifiers, &rounding))
		return NULL;
	if (to_integer)
		return body->is_real ? real_to_integer(body, is_signed, saturates, rounding) :
				       integer_to_integer(body, is_signed, saturates);
	return body->is_real ? convert_real(body, body->arguments[0], body->result, rounding) :
			       integer_to_real(body, rounding);
}

const struct generator conversion_generators[] = {
	{ "convert_*", "n", emit_convert, 0, NULL },
	{ 0 },
};
