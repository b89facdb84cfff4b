// SPDX-License-Identifier: MIT
/* The maths and common functions that are an intrinsic, or a few instructions, at any width. */
#include <math.h>

#include "compiler/builtins/internal.h"

static LLVMValueRef emit_divide(struct body *body)
{
	return BUILD(body, FDiv, body->arguments[0], body->arguments[1]);
}

static LLVMValueRef emit_recip(struct body *body)
{
	return BUILD(body, FDiv, LLVMConstReal(body->result, 1), body->arguments[0]);
}

static LLVMValueRef emit_rsqrt(struct body *body)
{
	body->arguments[0] = INTRINSIC(body, "llvm.sqrt", body->arguments[0]);
	return emit_recip(body);
}

/* @y if it compares so with @x. Unlike fmin and fmax, this is one x86 instruction. */
static LLVMValueRef prefer(struct body *body, LLVMRealPredicate test, LLVMValueRef x,
			   LLVMValueRef y)
{
	return BUILD(body, Select, BUILD(body, FCmp, test, y, x), y, x);
}

static LLVMValueRef emit_extreme(struct body *body)
{
	broadcast_arguments(body);
	return prefer(body, body->generator->variant, body->arguments[0], body->arguments[1]);
}

static LLVMValueRef emit_clamp(struct body *body)
{
	broadcast_arguments(body);
	return INTRINSIC(body, "llvm.minnum",
			 INTRINSIC(body, "llvm.maxnum", body->arguments[0], body->arguments[1]),
			 body->arguments[2]);
}

static LLVMValueRef emit_mix(struct body *body)
{
	LLVMValueRef *x = body->arguments;

	broadcast_arguments(body);
	return INTRINSIC(body, "llvm.fmuladd", BUILD(body, FSub, x[1], x[0]), x[2], x[0]);
}

static LLVMValueRef emit_step(struct body *body)
{
	broadcast_arguments(body);
	return BUILD(body, Select,
		     BUILD(body, FCmp, LLVMRealOLT, body->arguments[1], body->arguments[0]),
		     LLVMConstReal(body->result, 0), LLVMConstReal(body->result, 1));
}

static LLVMValueRef emit_degrees(struct body *body)
{
	return BUILD(body, FMul, body->arguments[0], LLVMConstReal(body->result, 180 / M_PI));
}

static LLVMValueRef emit_radians(struct body *body)
{
	return BUILD(body, FMul, body->arguments[0], LLVMConstReal(body->result, M_PI / 180));
}

static LLVMValueRef emit_dot(struct body *body)
{
	LLVMValueRef sum = NULL;

	for (unsigned int i = 0; i < body->signature.parameters[0].width; i++) {
		LLVMValueRef x = get_element(body, body->arguments[0], i);
		LLVMValueRef y = get_element(body, body->arguments[1], i);

		sum = sum ? INTRINSIC(body, "llvm.fmuladd", x, y, sum) : BUILD(body, FMul, x, y);
	}
	return sum;
}

static LLVMValueRef emit_cross(struct body *body)
{
	LLVMValueRef *x = body->arguments, product = LLVMConstNull(body->result);

	for (unsigned int i = 0; i < 3; i++) {
		unsigned int j = (i + 1) % 3, k = (i + 2) % 3;
		LLVMValueRef plus =
			BUILD(body, FMul, get_element(body, x[0], j), get_element(body, x[1], k));
		LLVMValueRef minus =
			BUILD(body, FMul, get_element(body, x[0], k), get_element(body, x[1], j));

		/* Unfused, so that the product of parallel vectors is exactly zero. */
		product = set_element(body, product, i, BUILD(body, FSub, plus, minus));
	}
	return product;
}

const struct generator real_generators[] = {
	{ "ceil", "f", emit_intrinsic, 0, "llvm.ceil" },
	{ "clamp", "fff", emit_clamp, 0, NULL },
	{ "copysign", "ff", emit_intrinsic, 0, "llvm.copysign" },
	{ "cross", "FF", emit_cross, 0, NULL },
	{ "degrees", "F", emit_degrees, 0, NULL },
	{ "divide", "ff", emit_divide, 0, NULL },
	{ "dot", "FF", emit_dot, 0, NULL },
	{ "fabs", "f", emit_intrinsic, 0, "llvm.fabs" },
	{ "floor", "f", emit_intrinsic, 0, "llvm.floor" },
	{ "fma", "FFF", emit_intrinsic, 0, "llvm.fma" },
	{ "fmax", "ff", emit_intrinsic, 0, "llvm.maxnum" },
	{ "fmin", "ff", emit_intrinsic, 0, "llvm.minnum" },
	{ "mad", "fff", emit_intrinsic, 0, "llvm.fmuladd" },
	{ "max", "ff", emit_extreme, LLVMRealOGT, NULL },
	{ "min", "ff", emit_extreme, LLVMRealOLT, NULL },
	{ "mix", "FFF", emit_mix, 0, NULL },
	{ "radians", "F", emit_radians, 0, NULL },
	{ "recip", "f", emit_recip, 0, NULL },
	{ "rint", "f", emit_intrinsic, 0, "llvm.rint" },
	{ "round", "F", emit_intrinsic, 0, "llvm.round" },
	{ "rsqrt", "F", emit_rsqrt, 0, NULL },
	{ "sqrt", "f", emit_intrinsic, 0, "llvm.sqrt" },
	{ "step", "ff", emit_step, 0, NULL },
	{ "trunc", "f", emit_intrinsic, 0, "llvm.trunc" },
	{ 0 },
};
