// SPDX-License-Identifier: MIT
/*
 * An index such as x / 2 or x & ~1 has no stride, but it *creeps*: the lanes of a register find their
 * elements within one register's worth of memory, and one load and a permutation fetch them all.
 * That is only a guess from the index's *pace*, its mean rise from lane to lane, so it is tested.
 */
#include <math.h>

#include "compiler/vectoriser/access.h"
#include "compiler/vectoriser/vectorise.h"

#define MAX_DEPTH 10
/* Logic with a constant up to this moves a value only among its neighbours. */
#define LOW_BITS 3

static double pace_of(const struct vectoriser *v, LLVMValueRef value, unsigned int depth);

/* NAN unless @value is a constant number. */
static double number_in(LLVMValueRef value)
{
	LLVMBool is_inexact;

	if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64)
		return (double)LLVMConstIntGetSExtValue(value);
	return LLVMIsAConstantFP(value) ? LLVMConstRealGetDouble(value, &is_inexact) : NAN;
}

static double pace_of_arithmetic(const struct vectoriser *v, LLVMValueRef value, unsigned int depth)
{
	LLVMValueRef second = LLVMGetOperand(value, 1);
	double pace = pace_of(v, LLVMGetOperand(value, 0), depth), number = number_in(second);

	switch (ir_opcode(value)) {
	case LLVMAdd:
	case LLVMFAdd:
		return pace + pace_of(v, second, depth);
	case LLVMSub:
	case LLVMFSub:
		return pace - pace_of(v, second, depth);
	case LLVMMul:
	case LLVMFMul:
		return pace * number;
	case LLVMUDiv:
	case LLVMSDiv:
	case LLVMFDiv:
		return pace / number;
	case LLVMShl:
		return pace * exp2(number);
	case LLVMLShr:
	case LLVMAShr:
		return pace / exp2(number);
	case LLVMAnd:
	case LLVMOr:
		return number >= -LOW_BITS - 1 && number <= LOW_BITS ? pace : NAN;
	default:
		return NAN;
	}
}

static double pace_of_call(const struct vectoriser *v, LLVMValueRef call, unsigned int depth)
{
	double pace = pace_of(v, LLVMGetOperand(call, 0), depth);

	if (shape_is_clamp(call))
		return pace + pace_of(v, LLVMGetOperand(call, 1), depth);
	if (g_str_has_prefix(ir_callee(call), "llvm.fmuladd."))
		return pace * number_in(LLVMGetOperand(call, 1)) +
		       pace_of(v, LLVMGetOperand(call, 2), depth);
	return g_str_has_prefix(ir_callee(call), "llvm.floor.") ? pace : NAN;
}

static double pace_of(const struct vectoriser *v, LLVMValueRef value, unsigned int depth)
{
	struct shape shape = shape_of(v->shapes, value);

	if (!shape.irregular)
		return (double)shape.stride;
	if (!depth-- || is_aggregate(LLVMTypeOf(value)))
		return NAN;
	if (LLVMIsABinaryOperator(value))
		return pace_of_arithmetic(v, value, depth);
	if (LLVMIsAIntrinsicInst(value))
		return pace_of_call(v, value, depth);
	if ((LLVMIsACastInst(value) && !LLVMIsABitCastInst(value)) || LLVMIsAFreezeInst(value))
		return pace_of(v, LLVMGetOperand(value, 0), depth);
	return NAN;
}

int64_t creeping_step(const struct vectoriser *v, const struct access *access)
{
	int64_t scale, step;
	LLVMValueRef index = varying_index(v, access->address, &scale);
	double pace;

	if (access->stored || v->mask || v->terse || v->isa < MICA_ISA_AVX2 || v->lanes < 8 ||
	    access->count > 1 || access->bytes > 4 || ir_is_ordered(access->instruction) ||
	    LLVMTypeOf(index) != ir_int(64) || scale <= 0 || access->bytes % scale)
		return 0;
	step = access->bytes / scale;
	pace = pace_of(v, index, MAX_DEPTH);
	return pace > 0 && pace <= (double)step ? step : 0;
}

/* Of the @width lanes from @first, each takes an element of the @width that follow @start. */
struct window {
	LLVMValueRef start;
	LLVMValueRef offsets;
};

static struct window open_window(struct vectoriser *v, const struct access *access,
				 LLVMValueRef index, unsigned int first, unsigned int width)
{
	LLVMValueRef indices = slice(v->b, wide_form(v, index), first, width);
	LLVMValueRef lowest = shuffle(v->b, indices, NULL, (int[MICA_MAX_LANES]){ 0 }, width);

	return (struct window){ lane_form(v, access->address, ir_i32(first)),
				LLVMBuildSub(v->b, indices, lowest, "") };
}

static LLVMValueRef load_window(const struct vectoriser *v, const struct access *access,
				const struct window *window, int64_t step)
{
	unsigned int width = ir_length(window->offsets);
	LLVMTypeRef narrow = LLVMVectorType(ir_int(8 * access->bytes), width);
	LLVMTypeRef words = LLVMVectorType(ir_int(32), width);
	LLVMValueRef sources = LLVMBuildTruncOrBitCast(v->b, window->offsets, words, "");
	LLVMValueRef elements =
		LLVMBuildFreeze(v->b, load_part(v, access, narrow, window->start), "");

	elements = permute_register(v, LLVMBuildZExtOrBitCast(v->b, elements, words, ""),
				    LLVMBuildUDiv(v->b, sources, ir_constant(words, step), ""));
	return LLVMBuildBitCast(v->b, LLVMBuildTruncOrBitCast(v->b, elements, narrow, ""),
				LLVMVectorType(access->element, width), "");
}

LLVMValueRef load_creeping(struct vectoriser *v, const struct access *access, int64_t step)
{
	unsigned int width = MIN(v->lanes, vectorise_register_bits(v->isa) / 32);
	unsigned int count = v->lanes / width;
	LLVMValueRef index = deciding_value(v, access), parts[MICA_MAX_LANES];
	LLVMValueRef all = LLVMConstNull(LLVMVectorType(LLVMTypeOf(index), width));
	LLVMValueRef fits = ir_constant(ir_int(1), true), outside;
	struct window windows[MICA_MAX_LANES];
	struct choice choice;

	for (unsigned int i = 0; i < count; i++) {
		windows[i] = open_window(v, access, index, i * width, width);
		all = LLVMBuildOr(v->b, all, windows[i].offsets, "");
		fits = LLVMBuildAnd(v->b, fits,
				    ends_in_its_page(v, windows[i].start, access->bytes * width),
				    "");
	}
	outside = LLVMBuildAnd(v->b, all, ir_constant(LLVMTypeOf(all), ~(step * (width - 1))), "");
	outside = LLVMBuildBitCast(v->b, LLVMBuildIsNotNull(v->b, outside, ""), ir_int(width), "");
	choice_begin(v, &choice, LLVMBuildAnd(v->b, fits, LLVMBuildIsNull(v->b, outside, ""), ""));
	for (unsigned int i = 0; i < count; i++)
		parts[i] = load_window(v, access, &windows[i], step);
	choice_else(v, &choice, concatenate(v->b, parts, count));
	return choice_end(v, &choice, move_scattered(v, access, true));
}
