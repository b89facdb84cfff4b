// SPDX-License-Identifier: MIT
/*
 * Whether all lanes agree on a condition, found without vectors. Most branches that diverge at all
 * compare an id with a bound, and then the first and the last lane speak for the rest.
 */
#include "compiler/vectoriser/internal.h"

#define MAX_DEPTH 8
#define MAX_STRIDE (1 << 20)

/* A comparison of a value that rises or falls steadily across the lanes with one that is uniform. */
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

/* Split `a && b` or `a || b`, in either of its forms. */
static bool as_junction(LLVMValueRef condition, LLVMValueRef *sides, bool *is_and)
{
	LLVMOpcode opcode = ir_opcode(condition);

	if (opcode == LLVMAnd || opcode == LLVMOr) {
		*is_and = opcode == LLVMAnd;
		sides[1] = LLVMGetOperand(condition, 1);
	} else if (opcode == LLVMSelect) {
		*is_and = LLVMGetOperand(condition, 2) == ir_constant(ir_int(1), false);
		if (!*is_and && LLVMGetOperand(condition, 1) != ir_constant(ir_int(1), true))
			return false;
		sides[1] = LLVMGetOperand(condition, *is_and ? 1 : 2);
	} else {
		return false;
	}
	sides[0] = LLVMGetOperand(condition, 0);
	return true;
}

static bool is_predictable(const struct vectoriser *v, LLVMValueRef condition, unsigned int depth)
{
	struct comparison comparison;
	LLVMValueRef sides[2];
	bool is_and;

	if (is_uniform(v, condition) || as_comparison(v, condition, &comparison))
		return true;
	return depth && as_junction(condition, sides, &is_and) &&
	       is_predictable(v, sides[0], depth - 1) && is_predictable(v, sides[1], depth - 1);
}

bool agreement_is_scalar(const struct vectoriser *v, LLVMValueRef condition)
{
	return is_predictable(v, condition, MAX_DEPTH);
}

static LLVMValueRef all_satisfy(struct vectoriser *v, const struct comparison *comparison,
				LLVMIntPredicate predicate)
{
	LLVMValueRef first = scalar_form(v, comparison->moving), low, high, in_order;
	LLVMValueRef bound = scalar_form(v, comparison->bound);
	int64_t span = comparison->stride * (v->lanes - 1);
	LLVMTypeRef type = LLVMTypeOf(first);
	bool is_signed = predicate >= LLVMIntSGT;
	bool wants_low = predicate == LLVMIntUGT || predicate == LLVMIntUGE ||
			 predicate == LLVMIntSGT || predicate == LLVMIntSGE;

	if (predicate == LLVMIntEQ)
		return ir_constant(ir_int(1), false);
	low = LLVMBuildAdd(v->b, first, ir_constant(type, MIN(span, 0)), "");
	if (predicate == LLVMIntNE)
		return LLVMBuildICmp(v->b, LLVMIntUGT, LLVMBuildSub(v->b, bound, low, ""),
				     ir_constant(type, ABS(span)), "");
	high = LLVMBuildAdd(v->b, first, ir_constant(type, MAX(span, 0)), "");
	in_order = LLVMBuildICmp(v->b, is_signed ? LLVMIntSLT : LLVMIntULT, low, high, "");
	return LLVMBuildAnd(v->b, in_order,
			    LLVMBuildICmp(v->b, predicate, wants_low ? low : high, bound, ""), "");
}

static LLVMValueRef surely(struct vectoriser *v, LLVMValueRef condition, bool outcome)
{
	struct comparison comparison;
	LLVMValueRef sides[2], known;
	bool is_and;

	if (is_uniform(v, condition)) {
		known = scalar_form(v, condition);
		known = outcome ? known : LLVMBuildNot(v->b, known, "");
	} else if (as_comparison(v, condition, &comparison)) {
		known = all_satisfy(v, &comparison,
				    outcome ? comparison.predicate :
					      predicates[comparison.predicate].negated);
	} else if (as_junction(condition, sides, &is_and)) {
		LLVMValueRef left = surely(v, sides[0], outcome);
		/* The right side of a junction may be poison where the left one decides. */
		LLVMValueRef right = LLVMBuildFreeze(v->b, surely(v, sides[1], outcome), "");

		known = LLVMBuildBinOp(v->b, is_and == outcome ? LLVMAnd : LLVMOr, left, right, "");
	} else {
		known = ir_constant(ir_int(1), false);
	}
	return known;
}

LLVMValueRef agreement_test(struct vectoriser *v, LLVMValueRef condition, bool outcome)
{
	LLVMValueRef wide;

	if (agreement_is_scalar(v, condition))
		return surely(v, condition, outcome);
	wide = wide_form(v, condition);
	return outcome ? mask_all(v, wide) : LLVMBuildNot(v->b, mask_any(v, wide), "");
}
