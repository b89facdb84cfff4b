// SPDX-License-Identifier: MIT
/*
 * Testing at run time whether a condition is uniform, if possible without vectors. Most divergent
 * branches compare an id with a bound, and then it is enough to test the first and the last lane.
 */
#include "compiler/vectoriser/internal.h"

#define MAX_DEPTH 8
#define MAX_STRIDE (1 << 20)

/* A comparison of a value that has an exact stride with one that is uniform. */
struct comparison {
	LLVMValueRef moving;
	LLVMValueRef bound;
	LLVMIntPredicate predicate;
	int64_t stride;
};

static const struct {
	LLVMIntPredicate swapped;
	LLVMIntPredicate negated;
} predicates[] = {
	[LLVMIntEQ] = { LLVMIntEQ, LLVMIntNE },	   [LLVMIntNE] = { LLVMIntNE, LLVMIntEQ },
	[LLVMIntUGT] = { LLVMIntULT, LLVMIntULE }, [LLVMIntUGE] = { LLVMIntULE, LLVMIntULT },
	[LLVMIntULT] = { LLVMIntUGT, LLVMIntUGE }, [LLVMIntULE] = { LLVMIntUGE, LLVMIntUGT },
	[LLVMIntSGT] = { LLVMIntSLT, LLVMIntSLE }, [LLVMIntSGE] = { LLVMIntSLE, LLVMIntSLT },
	[LLVMIntSLT] = { LLVMIntSGT, LLVMIntSGE }, [LLVMIntSLE] = { LLVMIntSGE, LLVMIntSGT },
};

static bool as_comparison(const struct vectoriser *v, LLVMValueRef condition,
			  struct comparison *comparison)
{
	struct shape shape;
	bool swapped;
	LLVMTypeRef type;

	if (!LLVMIsAICmpInst(condition))
		return false;
	swapped = is_uniform(v, LLVMGetOperand(condition, 0));
	comparison->moving = LLVMGetOperand(condition, swapped);
	comparison->bound = LLVMGetOperand(condition, !swapped);
	comparison->predicate = LLVMGetICmpPredicate(condition);
	if (swapped)
		comparison->predicate = predicates[comparison->predicate].swapped;
	shape = shape_of(v->shapes, comparison->moving);
	comparison->stride = shape.stride;
	type = LLVMTypeOf(comparison->moving);
	return (type == ir_int(32) || type == ir_int(64)) && shape_is_exact(shape) &&
	       is_uniform(v, comparison->bound) && shape.stride > -MAX_STRIDE &&
	       shape.stride < MAX_STRIDE;
}

static bool is_predictable(const struct vectoriser *v, LLVMValueRef condition, unsigned int depth)
{
	struct comparison comparison;
	LLVMValueRef sides[2];

	if (is_uniform(v, condition) || as_comparison(v, condition, &comparison))
		return true;
	return depth && ir_junction(condition, sides) && is_predictable(v, sides[0], depth - 1) &&
	       is_predictable(v, sides[1], depth - 1);
}

bool uniform_test_is_scalar(const struct vectoriser *v, LLVMValueRef condition)
{
	return is_predictable(v, condition, MAX_DEPTH);
}

static LLVMValueRef all_compare(struct vectoriser *v, const struct comparison *comparison,
				bool outcome)
{
	LLVMIntPredicate predicate =
		outcome ? comparison->predicate : predicates[comparison->predicate].negated;
	LLVMValueRef first = scalar_form(v, comparison->moving), low, high, in_order;
	LLVMValueRef bound = scalar_form(v, comparison->bound);
	int64_t span = comparison->stride * (v->lanes - 1);
	LLVMTypeRef type = LLVMTypeOf(first);
	bool is_signed = predicate >= LLVMIntSGT;
	bool wants_low = predicate == LLVMIntUGT || predicate == LLVMIntUGE ||
			 predicate == LLVMIntSGT || predicate == LLVMIntSGE;

	if (predicate == LLVMIntEQ)
		return ir_bool(false);
	low = IR(v->b, Add, first, ir_constant(type, MIN(span, 0)));
	if (predicate == LLVMIntNE)
		return IR(v->b, ICmp, LLVMIntUGT, IR(v->b, Sub, bound, low),
			  ir_constant(type, ABS(span)));
	high = IR(v->b, Add, first, ir_constant(type, MAX(span, 0)));
	in_order = IR(v->b, ICmp, is_signed ? LLVMIntSLT : LLVMIntULT, low, high);
	return IR(v->b, And, in_order, IR(v->b, ICmp, predicate, wants_low ? low : high, bound));
}

/* A scalar i1 that implies that @condition, which is_predictable(), is @outcome in every lane. */
static LLVMValueRef scalar_test(struct vectoriser *v, LLVMValueRef condition, bool outcome)
{
	struct comparison comparison;
	LLVMValueRef sides[2], left, right;
	LLVMOpcode junction = ir_junction(condition, sides);

	if (is_uniform(v, condition))
		return outcome ? scalar_form(v, condition) :
				 IR(v->b, Not, scalar_form(v, condition));
	if (as_comparison(v, condition, &comparison))
		return all_compare(v, &comparison, outcome);
	if (!junction)
		return ir_bool(false);
	left = scalar_test(v, sides[0], outcome);
	/* The right side of a junction may be poison where the left one decides. */
	right = IR(v->b, Freeze, scalar_test(v, sides[1], outcome));
	return IR(v->b, BinOp, (junction == LLVMAnd) == outcome ? LLVMAnd : LLVMOr, left, right);
}

LLVMValueRef uniform_test(struct vectoriser *v, LLVMValueRef condition, bool outcome)
{
	LLVMValueRef wide;

	if (uniform_test_is_scalar(v, condition))
		return scalar_test(v, condition, outcome);
	wide = wide_form(v, condition);
	return outcome ? mask_all(v, wide) : IR(v->b, Not, mask_any(v, wide));
}
