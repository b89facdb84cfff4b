// SPDX-License-Identifier: MIT
/*
 * An index such as x / 2 or x & ~1 rises by a fraction of an element from lane to lane. The lanes
 * of a register then find their elements within one register's worth of memory, and one load and a
 * permutation fetch them all. The stride is only a guess from the index's mean rise, so it is
 * tested at run time.
 */
#include <math.h>

#include "compiler/vectoriser/access.h"

#define MAX_DEPTH 10
#define MOST_COORDINATE_VALUES 64
/* Logic with a constant up to this moves a value only among its neighbours. */
#define LOW_BITS 3

static double rise_of(const struct vectoriser *v, LLVMValueRef value, unsigned int depth);

/* NAN unless @value is a constant number. */
static double number_in(LLVMValueRef value)
{
	LLVMBool is_inexact;

	if (LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64)
		return (double)LLVMConstIntGetSExtValue(value);
	return LLVMIsAConstantFP(value) ? LLVMConstRealGetDouble(value, &is_inexact) : NAN;
}

static double rise_of_arithmetic(const struct vectoriser *v, LLVMValueRef value, unsigned int depth)
{
	LLVMValueRef second = LLVMGetOperand(value, 1);
	double rise = rise_of(v, LLVMGetOperand(value, 0), depth), number = number_in(second);

	switch (ir_opcode(value)) {
	case LLVMAdd:
	case LLVMFAdd:
		return rise + rise_of(v, second, depth);
	case LLVMSub:
	case LLVMFSub:
		return rise - rise_of(v, second, depth);
	case LLVMMul:
	case LLVMFMul:
		return rise * number;
	case LLVMUDiv:
	case LLVMSDiv:
	case LLVMFDiv:
		return rise / number;
	case LLVMShl:
		return rise * exp2(number);
	case LLVMLShr:
	case LLVMAShr:
		return rise / exp2(number);
	case LLVMAnd:
	case LLVMOr:
		return number >= -LOW_BITS - 1 && number <= LOW_BITS ? rise : NAN;
	default:
		return NAN;
	}
}

static double rise_of_call(const struct vectoriser *v, LLVMValueRef call, unsigned int depth)
{
	double rise = rise_of(v, LLVMGetOperand(call, 0), depth);

	if (shape_is_clamp(call))
		return rise + rise_of(v, LLVMGetOperand(call, 1), depth);
	if (ir_calls_prefix(call, "llvm.fma."))
		return rise * number_in(LLVMGetOperand(call, 1)) +
		       rise_of(v, LLVMGetOperand(call, 2), depth);
	return ir_calls_prefix(call, "llvm.floor.") ? rise : NAN;
}

static double rise_of(const struct vectoriser *v, LLVMValueRef value, unsigned int depth)
{
	struct shape shape = shape_of(v->shapes, value);

	if (!shape.irregular)
		return (double)shape.stride;
	if (!depth-- || ir_is_aggregate(LLVMTypeOf(value)))
		return NAN;
	if (LLVMIsABinaryOperator(value))
		return rise_of_arithmetic(v, value, depth);
	if (LLVMIsAIntrinsicInst(value))
		return rise_of_call(v, value, depth);
	if ((LLVMIsACastInst(value) && !LLVMIsABitCastInst(value)) || LLVMIsAFreezeInst(value))
		return rise_of(v, LLVMGetOperand(value, 0), depth);
	return NAN;
}

/* How many conversions from floating point @value is made of. Above 1 if it is more than their sum. */
static unsigned int coordinates_in(const struct vectoriser *v, LLVMValueRef value,
				   unsigned int depth)
{
	LLVMOpcode opcode = ir_opcode(value);
	bool scales = (opcode == LLVMMul || opcode == LLVMShl) &&
		      LLVMIsAConstantInt(LLVMGetOperand(value, 1));
	unsigned int count = 0;

	if (!shape_of(v->shapes, value).irregular)
		return 0;
	if (opcode == LLVMFPToSI || opcode == LLVMFPToUI || ir_calls_prefix(value, "llvm.fpto"))
		return 1;
	if (!depth-- || !(scales || opcode == LLVMAdd || opcode == LLVMGetElementPtr ||
			  opcode == LLVMFreeze || ir_is_extension(value) || shape_is_clamp(value)))
		return 2;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		count += coordinates_in(v, LLVMGetOperand(value, i), depth);
	return count;
}

/* Whether anything that @value is computed from differs between lanes and comes from memory. */
static bool depends_on_data(const struct vectoriser *v, LLVMValueRef value, GHashTable *seen)
{
	if (!shape_of(v->shapes, value).irregular || !g_hash_table_add(seen, value))
		return false;
	if (!ir_is_pure(value) || g_hash_table_size(seen) > MOST_COORDINATE_VALUES)
		return true;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (depends_on_data(v, LLVMGetOperand(value, i), seen))
			return true;
	return false;
}

/* Such a coordinate, in a row that all lanes share, mostly names each item's own pixel. */
bool follows_a_coordinate(const struct vectoriser *v, const struct access *access)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	return coordinates_in(v, access->address, MAX_DEPTH) == 1 &&
	       !depends_on_data(v, access->address, seen);
}

int64_t fractional_step(const struct vectoriser *v, const struct access *access)
{
	int64_t scale, step;
	LLVMValueRef index = varying_index(v, access->address, &scale);
	double rise;

	if (ir_opcode(index) == LLVMShl || access->stored || v->mask || v->terse ||
	    !can_permute(v) || access->count > 1 || access->bytes > 4 ||
	    ir_is_ordered(access->instruction) || LLVMTypeOf(index) != ir_int(64) || scale <= 0 ||
	    access->bytes % scale)
		return 0;
	step = access->bytes / scale;
	rise = rise_of(v, index, MAX_DEPTH);
	return rise > 0 && rise <= (double)step ? step : 0;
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
				IR(v->b, Sub, indices, lowest) };
}

static LLVMValueRef load_window(const struct vectoriser *v, const struct access *access,
				const struct window *window, int64_t step)
{
	unsigned int width = ir_length(window->offsets);
	LLVMTypeRef narrow = LLVMVectorType(ir_int(8 * access->bytes), width);
	LLVMTypeRef words = LLVMVectorType(ir_int(32), width);
	LLVMValueRef sources = IR(v->b, TruncOrBitCast, window->offsets, words);
	LLVMValueRef elements = IR(v->b, Freeze, load_part(v, access, narrow, window->start));

	elements = permute_register(v, IR(v->b, ZExtOrBitCast, elements, words),
				    IR(v->b, UDiv, sources, ir_constant(words, step)));
	return IR(v->b, BitCast, IR(v->b, TruncOrBitCast, elements, narrow),
		  LLVMVectorType(access->element, width));
}

void try_fractional_load(struct vectoriser *v, const struct access *access, int64_t step,
			 struct choice *choice)
{
	unsigned int width = MIN(v->lanes, target_lanes(v->target));
	unsigned int count = v->lanes / width;
	int64_t scale;
	LLVMValueRef index = tested_index(v, access, &scale), parts[MICA_MAX_LANES];
	LLVMValueRef all = LLVMConstNull(LLVMVectorType(LLVMTypeOf(index), width));
	LLVMValueRef fits = ir_bool(true), outside;
	struct window windows[MICA_MAX_LANES];

	for (unsigned int i = 0; i < count; i++) {
		windows[i] = open_window(v, access, index, i * width, width);
		all = IR(v->b, Or, all, windows[i].offsets);
		fits = IR(v->b, And, fits,
			  ends_in_its_page(v, windows[i].start, access->bytes * width));
	}
	outside = IR(v->b, And, all, ir_constant(LLVMTypeOf(all), ~(step * (width - 1))));
	outside = IR(v->b, BitCast, IR(v->b, IsNotNull, outside), ir_int(width));
	choice_begin(v, choice, IR(v->b, And, fits, IR(v->b, IsNull, outside)));
	for (unsigned int i = 0; i < count; i++)
		parts[i] = load_window(v, access, &windows[i], step);
	choice_else(v, choice, concatenate(v->b, parts, count));
}
