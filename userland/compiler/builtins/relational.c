// SPDX-License-Identifier: MIT
/* Comparisons and selections, and the shuffles that select among a vector's elements. */
#include <float.h>
#include <math.h>

#include "compiler/builtins/internal.h"

/* Truth is 1 in a scalar and -1 in a vector. */
static LLVMValueRef truth(struct body *body, LLVMValueRef condition)
{
	return BUILD(body, IntCast2, condition, body->result, ir_element_count(body->result) > 1);
}

static LLVMValueRef top_bit(struct body *body, LLVMValueRef value)
{
	value = as_integers(body, value);
	return BUILD(body, ICmp, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)));
}

static LLVMValueRef compare_size(struct body *body, LLVMRealPredicate test, double limit)
{
	LLVMValueRef size = INTRINSIC(body, "llvm.fabs", body->arguments[0]);

	return BUILD(body, FCmp, test, size, LLVMConstReal(LLVMTypeOf(size), limit));
}

static LLVMValueRef emit_compare(struct body *body)
{
	return truth(body, BUILD(body, FCmp, body->generator->variant, body->arguments[0],
				 body->arguments[body->signature.count - 1]));
}

static LLVMValueRef emit_compare_with_infinity(struct body *body)
{
	return truth(body, compare_size(body, body->generator->variant, INFINITY));
}

static LLVMValueRef emit_isnormal(struct body *body)
{
	unsigned int bits = body->signature.parameters[0].bits;
	double least = bits == 16 ? 0x1p-14 : bits == 32 ? FLT_MIN : DBL_MIN;
	LLVMValueRef is_finite = compare_size(body, LLVMRealOLT, INFINITY);

	return truth(body, BUILD(body, And, is_finite, compare_size(body, LLVMRealOGE, least)));
}

static LLVMValueRef emit_signbit(struct body *body)
{
	return truth(body, top_bit(body, body->arguments[0]));
}

static LLVMValueRef emit_any_or_all(struct body *body)
{
	LLVMValueRef folded = get_element(body, body->arguments[0], 0);

	for (unsigned int i = 1; i < body->signature.parameters[0].width; i++)
		folded = BUILD(body, BinOp, body->generator->variant, folded,
			       get_element(body, body->arguments[0], i));
	return truth(body, top_bit(body, folded));
}

static LLVMValueRef emit_bitselect(struct body *body)
{
	LLVMValueRef x = as_integers(body, body->arguments[0]);
	LLVMValueRef changes = BUILD(body, Xor, x, as_integers(body, body->arguments[1]));

	changes = BUILD(body, And, changes, as_integers(body, body->arguments[2]));
	return BUILD(body, BitCast, BUILD(body, Xor, x, changes), body->result);
}

static LLVMValueRef emit_select(struct body *body)
{
	LLVMValueRef *x = body->arguments;
	LLVMValueRef condition = ir_element_count(body->result) > 1 ? top_bit(body, x[2]) :
								      BUILD(body, IsNotNull, x[2]);

	return BUILD(body, Select, condition, x[1], x[0]);
}

/* A tree of selects on the bits of @index: a variable element index would go through memory. */
static LLVMValueRef pick(struct body *body, LLVMValueRef index, unsigned int first,
			 unsigned int count)
{
	unsigned int width = body->signature.parameters[0].width, half = count / 2;
	LLVMValueRef low, high, bit;

	if (count == 1)
		return get_element(body, body->arguments[first / width], first % width);
	low = pick(body, index, first, half);
	high = pick(body, index, first + half, half);
	bit = BUILD(body, And, index, ir_constant(LLVMTypeOf(index), half));
	return BUILD(body, Select, BUILD(body, IsNull, bit), low, high);
}

static LLVMValueRef emit_shuffle(struct body *body)
{
	unsigned int inputs = body->signature.count - 1;
	unsigned int choices = inputs * body->signature.parameters[0].width;
	LLVMValueRef result = LLVMGetPoison(body->result);

	for (unsigned int i = 0; i < ir_element_count(body->result); i++) {
		LLVMValueRef index = get_element(body, body->arguments[inputs], i);

		result = set_element(body, result, i, pick(body, index, 0, choices));
	}
	return result;
}

const struct generator relational_generators[] = {
	{ "all", "i", emit_any_or_all, LLVMAnd, NULL },
	{ "any", "i", emit_any_or_all, LLVMOr, NULL },
	{ "bitselect", "nnn", emit_bitselect, 0, NULL },
	{ "isequal", "ff", emit_compare, LLVMRealOEQ, NULL },
	{ "isfinite", "f", emit_compare_with_infinity, LLVMRealOLT, NULL },
	{ "isgreater", "ff", emit_compare, LLVMRealOGT, NULL },
	{ "isgreaterequal", "ff", emit_compare, LLVMRealOGE, NULL },
	{ "isinf", "f", emit_compare_with_infinity, LLVMRealOEQ, NULL },
	{ "isless", "ff", emit_compare, LLVMRealOLT, NULL },
	{ "islessequal", "ff", emit_compare, LLVMRealOLE, NULL },
	{ "islessgreater", "ff", emit_compare, LLVMRealONE, NULL },
	{ "isnan", "f", emit_compare, LLVMRealUNO, NULL },
	{ "isnormal", "f", emit_isnormal, 0, NULL },
	{ "isnotequal", "ff", emit_compare, LLVMRealUNE, NULL },
	{ "isordered", "ff", emit_compare, LLVMRealORD, NULL },
	{ "isunordered", "ff", emit_compare, LLVMRealUNO, NULL },
	{ "select", "nni", emit_select, 0, NULL },
	{ "shuffle", "ni", emit_shuffle, 0, NULL },
	{ "shuffle2", "nni", emit_shuffle, 0, NULL },
	{ "signbit", "f", emit_signbit, 0, NULL },
	{ 0 },
};
