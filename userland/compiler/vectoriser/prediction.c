// SPDX-License-Identifier: MIT
/*
 * Proving a guessed stride with scalar arithmetic. A clamp, a remainder or a mask of an id keeps its
 * stride unless the chunk straddles an edge, and the first and the last lane tell whether it does.
 * The lanes' own indices are then needed only on the slow path.
 */
#include "compiler/vectoriser/access.h"

/* The most values to look through, and the longest stride, whose span must not overflow. */
#define MOST_STEPS 48
#define MOST_STRIDE (1 << 20)

struct predictor {
	struct vectoriser *v;
	unsigned int steps;
	/* An i1: whether every run so far is true. */
	LLVMValueRef holds;
	/* The address is right in so many bits. */
	unsigned int bits;
};

/* Lane i has @first plus i times @stride, in the value's own width. @first is NULL for "not known". */
struct run {
	LLVMValueRef first;
	int64_t stride;
};

static const struct run unknown;

static struct run predict(struct predictor *p, LLVMValueRef value, bool is_summand);

static void require(struct predictor *p, LLVMValueRef condition)
{
	p->holds = IR(p->v->b, And, p->holds, condition);
}

static void require_that(struct predictor *p, LLVMValueRef left, LLVMIntPredicate is,
			 LLVMValueRef right)
{
	require(p, IR(p->v->b, ICmp, is, left, right));
}

static LLVMValueRef span_of(const struct predictor *p, struct run run)
{
	return ir_constant(LLVMTypeOf(run.first), run.stride * (p->v->lanes - 1));
}

static LLVMValueRef last_of(const struct predictor *p, struct run run)
{
	return IR(p->v->b, Add, run.first, span_of(p, run));
}

static void require_no_wrap(struct predictor *p, struct run run, bool is_signed)
{
	if (run.stride > 0)
		require_that(p, run.first, is_signed ? LLVMIntSLT : LLVMIntULT, last_of(p, run));
	else if (run.stride)
		require_that(p, run.first, is_signed ? LLVMIntSGT : LLVMIntUGT, last_of(p, run));
}

static struct run operand(struct predictor *p, LLVMValueRef user, int index, bool is_summand)
{
	return predict(p, LLVMGetOperand(user, index), is_summand);
}

/* An operation that never falls, or never rises, gives one result if the two ends do. */
static struct run level_run(struct predictor *p, LLVMOpcode opcode, struct run run,
			    LLVMValueRef second)
{
	LLVMValueRef result = IR(p->v->b, BinOp, opcode, run.first, second);

	require_no_wrap(p, run, opcode == LLVMAShr || opcode == LLVMSDiv);
	require_that(p, result, LLVMIntEQ, IR(p->v->b, BinOp, opcode, last_of(p, run), second));
	return (struct run){ result, 0 };
}

static struct run predict_mask(struct predictor *p, struct run run, LLVMValueRef mask)
{
	unsigned int width = LLVMGetIntTypeWidth(LLVMTypeOf(mask));
	uint64_t kept = LLVMConstIntGetZExtValue(mask), gaps;
	unsigned int low = kept ? (unsigned int)__builtin_ctzll(kept) : width - 1, high;
	LLVMValueRef result = IR(p->v->b, And, run.first, mask);

	if ((uint64_t)run.stride & ((1ULL << low) - 1)) {
		level_run(p, LLVMLShr, run, ir_constant(LLVMTypeOf(mask), low));
		return (struct run){ result, 0 };
	}
	gaps = ~(kept >> low);
	high = gaps ? low + __builtin_ctzll(gaps) : 64;
	if (high < width)
		level_run(p, LLVMLShr, run, ir_constant(LLVMTypeOf(mask), high));
	return (struct run){ result, run.stride };
}

static struct run predict_remainder(struct predictor *p, LLVMOpcode opcode, struct run run,
				    LLVMValueRef divisor)
{
	LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(divisor));
	struct run rest = { IR(p->v->b, BinOp, opcode, run.first, divisor), run.stride };

	if (run.stride < 0)
		return unknown;
	require_no_wrap(p, run, opcode == LLVMSRem);
	if (opcode == LLVMSRem) {
		require_that(p, run.first, LLVMIntSGE, zero);
		require_that(p, divisor, LLVMIntSGT, zero);
	}
	require_that(p, last_of(p, rest), LLVMIntULT, divisor);
	return rest;
}

static struct run predict_shift(struct predictor *p, LLVMOpcode opcode, struct run run,
				LLVMValueRef count)
{
	uint64_t bits = LLVMConstIntGetZExtValue(count);

	if (bits >= LLVMGetIntTypeWidth(LLVMTypeOf(count)) || bits >= 32)
		return unknown;
	if (opcode == LLVMShl)
		return (struct run){ IR(p->v->b, Shl, run.first, count),
				     run.stride * (1LL << bits) };
	if (run.stride % (1LL << bits))
		return level_run(p, opcode, run, count);
	require_no_wrap(p, run, opcode == LLVMAShr);
	return (struct run){ IR(p->v->b, BinOp, opcode, run.first, count),
			     run.stride / (1LL << bits) };
}

static struct run predict_binary(struct predictor *p, LLVMValueRef value, bool is_summand)
{
	LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
	LLVMOpcode opcode = ir_opcode(value);
	struct run a, b;

	if (opcode == LLVMOr && LLVMGetIsDisjoint(value))
		opcode = LLVMAdd;
	is_summand &= opcode == LLVMAdd || opcode == LLVMSub ||
		      ((opcode == LLVMMul || opcode == LLVMShl) && constant);
	a = operand(p, value, 0, is_summand);
	b = operand(p, value, 1, is_summand);
	/* A divisor that is only predicted may be 0 where the prediction fails. */
	if (!a.first || !b.first ||
	    (ir_may_trap(value) && !is_uniform(p->v, LLVMGetOperand(value, 1))))
		return unknown;
	if (opcode == LLVMAdd || opcode == LLVMSub || (!a.stride && !b.stride))
		return (struct run){
			IR(p->v->b, Freeze, IR(p->v->b, BinOp, opcode, a.first, b.first)),
			opcode == LLVMSub ? a.stride - b.stride : a.stride + b.stride
		};
	if (b.stride)
		return unknown;
	if (opcode == LLVMURem || opcode == LLVMSRem)
		return predict_remainder(p, opcode, a, b.first);
	if (opcode == LLVMUDiv || opcode == LLVMSDiv)
		return level_run(p, opcode, a, b.first);
	if (!constant)
		return unknown;
	if (opcode == LLVMAnd)
		return predict_mask(p, a, constant);
	if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
		return predict_shift(p, opcode, a, constant);
	if (opcode == LLVMMul &&
	    LLVMConstIntGetSExtValue(constant) == (int32_t)LLVMConstIntGetSExtValue(constant))
		return (struct run){ IR(p->v->b, Mul, a.first, constant),
				     a.stride * LLVMConstIntGetSExtValue(constant) };
	return unknown;
}

/* The guess is that the clamp changes nothing, unless both sides are level. */
static struct run predict_clamp(struct predictor *p, LLVMValueRef call)
{
	const char *name = ir_intrinsic_name(call);
	struct run a = operand(p, call, 0, false), b = operand(p, call, 1, false);
	bool subtracts = g_str_has_suffix(name, ".sat"),
	     is_signed = g_str_has_prefix(name, "llvm.s");
	struct run moving = a.stride ? a : b, bound = a.stride ? b : a;
	LLVMValueRef lowest, highest;

	if (!a.first || !b.first || bound.stride || (subtracts && b.stride))
		return unknown;
	if (!moving.stride)
		return (struct run){ ir_call_intrinsic(p->v->b, name, VALUES(a.first, b.first)),
				     0 };
	require_no_wrap(p, moving, is_signed);
	lowest = moving.stride > 0 ? moving.first : last_of(p, moving);
	highest = moving.stride > 0 ? last_of(p, moving) : moving.first;
	if (g_str_has_suffix(name, "min"))
		require_that(p, highest, is_signed ? LLVMIntSLE : LLVMIntULE, bound.first);
	else
		require_that(p, lowest, is_signed ? LLVMIntSGE : LLVMIntUGE, bound.first);
	if (subtracts)
		moving.first = IR(p->v->b, Sub, moving.first, bound.first);
	return moving;
}

static struct run predict_select(struct predictor *p, LLVMValueRef select)
{
	LLVMValueRef condition = LLVMGetOperand(select, 0), yes, no;
	struct run a, b;

	if (!uniform_test_is_scalar(p->v, condition))
		return unknown;
	a = operand(p, select, 1, false);
	b = operand(p, select, 2, false);
	if (!a.first || !b.first)
		return unknown;
	yes = IR(p->v->b, Freeze, uniform_test(p->v, condition, true));
	no = IR(p->v->b, Freeze, uniform_test(p->v, condition, false));
	if (a.stride != b.stride) {
		require(p, a.stride ? yes : no);
		return a.stride ? a : b;
	}
	require(p, IR(p->v->b, Or, yes, no));
	return (struct run){ IR(p->v->b, Select, yes, a.first, b.first), a.stride };
}

/* A summand of an address may wrap unseen, since that leaves any object that is small enough. */
static struct run extend(struct predictor *p, struct run run, LLVMTypeRef type, bool is_signed,
			 bool is_summand)
{
	if (!run.first || LLVMTypeOf(run.first) == type)
		return run;
	if (is_summand && run.stride && LLVMTypeOf(run.first) == ir_int(32))
		p->bits = MIN(p->bits, 32);
	else
		require_no_wrap(p, run, is_signed);
	return (struct run){ IR(p->v->b, IntCast2, run.first, type, is_signed), run.stride };
}

static struct run predict_address(struct predictor *p, LLVMValueRef gep, bool is_summand)
{
	struct run run = operand(p, gep, 0, is_summand);

	for (int i = 1; run.first && i < LLVMGetNumOperands(gep); i++) {
		int64_t field, scale = ir_index_scale(p->v->layout, gep, i, &field);
		struct run index =
			extend(p, operand(p, gep, i, is_summand), ir_int(64), true, is_summand);

		if (!index.first || scale != (int32_t)scale)
			return unknown;
		run.first = ir_offset(p->v->b, run.first,
				      scale ? IR(p->v->b, Mul, index.first, ir_i64(scale)) :
					      ir_i64(field));
		run.stride += index.stride * scale;
	}
	return run;
}

static struct run predict_instruction(struct predictor *p, LLVMValueRef value, bool is_summand)
{
	struct run run;

	if (LLVMIsABinaryOperator(value))
		return predict_binary(p, value, is_summand);
	switch (ir_opcode(value)) {
	case LLVMGetElementPtr:
		return predict_address(p, value, is_summand);
	case LLVMSExt:
	case LLVMZExt:
		return extend(p, operand(p, value, 0, false), LLVMTypeOf(value),
			      ir_opcode(value) == LLVMSExt,
			      is_summand && LLVMTypeOf(value) == ir_int(64));
	case LLVMTrunc:
		run = operand(p, value, 0, false);
		if (run.first)
			run.first = IR(p->v->b, Trunc, run.first, LLVMTypeOf(value));
		return run;
	case LLVMFreeze:
		return operand(p, value, 0, is_summand);
	case LLVMSelect:
		return ir_is(LLVMTypeOf(value), LLVMIntegerTypeKind) ? predict_select(p, value) :
								       unknown;
	case LLVMCall:
		return shape_is_clamp(value) ? predict_clamp(p, value) : unknown;
	default:
		return unknown;
	}
}

/* @is_summand: the address is a sum of multiples of values, and @value is one. */
static struct run predict(struct predictor *p, LLVMValueRef value, bool is_summand)
{
	struct shape shape = shape_of(p->v->shapes, value);
	LLVMTypeRef type = LLVMTypeOf(value);
	struct run run;

	if (LLVMIsAConstantInt(value))
		return (struct run){ value, 0 };
	if (shape.irregular || ++p->steps > MOST_STEPS ||
	    (type != ir_int(32) && type != ir_int(64) && !ir_is(type, LLVMPointerTypeKind)))
		return unknown;
	if (shape_is_exact(shape) ||
	    (is_summand && shape_is_trusted(shape) && type != ir_int(32))) {
		run = (struct run){ scalar_form(p->v, value), shape.stride };
		/* Aliasing is told from the base of an address, which a freeze would hide. */
		if (!ir_is(type, LLVMPointerTypeKind))
			run.first = IR(p->v->b, Freeze, run.first);
		p->bits = MIN(p->bits, shape.bits);
	} else {
		run = predict_instruction(p, value, is_summand);
	}
	return run.stride < -MOST_STRIDE || run.stride > MOST_STRIDE ? unknown : run;
}

LLVMValueRef predict_stride(struct vectoriser *v, const struct access *access, int64_t stride,
			    LLVMValueRef *first)
{
	struct predictor p = { v, 0, ir_bool(true), SHAPE_EXACT };
	struct run run = predict(&p, access->address, access->bounded);

	if (!run.first || run.stride != stride)
		return NULL;
	rely_on_bits(v, access, p.bits);
	*first = run.first;
	return p.holds;
}
