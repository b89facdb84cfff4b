// SPDX-License-Identifier: MIT
/* The functions of floats that an NVIDIA GPU has an instruction for. */
#define REAL_BITS 32
#include "real.h"

#define INSTRUCTION(name, intrinsic, ...) \
	__attribute__((const)) float name(__VA_ARGS__) __asm__("llvm.nvvm." intrinsic)

/* Within 2 ulp. */
INSTRUCTION(card_exp2, "ex2.approx.f", float);
INSTRUCTION(card_rsqrt, "rsqrt.approx.f", float);
INSTRUCTION(card_sqrt, "sqrt.approx.f", float);
INSTRUCTION(flushed_exp2, "ex2.approx.ftz.f", float);
/* These bound only their absolute error. */
INSTRUCTION(card_log2, "lg2.approx.f", float);
INSTRUCTION(card_cos, "cos.approx.f", float);
INSTRUCTION(card_sin, "sin.approx.f", float);

/* What M_LOG2E_F lacks. */
#define LOG2E_LOW 0x1.4ae0cp-26f
/* Adding this rounds a small number to an integer, and leaves its biased form in the low bits. */
#define BIASED_ROUNDER (0x1.8p23f + MAX_EXPONENT)

/*
 * exp(@x) / 2^@shift. A normal power of two is split off exactly, and the instruction overflows or
 * underflows the rest.
 */
static float shifted_exp(float x, int shift)
{
	float sum = clamp(fma(x, M_LOG2E_F, BIASED_ROUNDER), BIASED_ROUNDER + MIN_EXPONENT + shift,
			  BIASED_ROUNDER + MAX_EXPONENT + shift);
	float rest = fma(x, LOG2E_LOW, fma(x, M_LOG2E_F, BIASED_ROUNDER - sum));

	return flushed_exp2(rest) * as_float((as_uint(sum) - shift) << FRACTION_BITS);
}

/* The library's usual way round the overflow of exp() would double its error. */
BUILTIN float cosh(float x)
{
	float larger = shifted_exp(fabs(x), 1);

	return larger + 0.25f / larger;
}

BUILTIN float sinh(float x)
{
	float larger = shifted_exp(fabs(x), 1);

	return copysign(fabs(x) < 2 ? sinh_of_size(fabs(x)) : larger - 0.25f / larger, x);
}

#define DEFINE(name, value)         \
	BUILTIN float name(float x) \
	{                           \
		return value;       \
	}

DEFINE(exp, shifted_exp(x, 0))
DEFINE(exp2, card_exp2(x))
DEFINE(rsqrt, card_rsqrt(x))
DEFINE(relaxed_cos, card_cos(x))
DEFINE(relaxed_exp, card_exp2(x * M_LOG2E_F))
DEFINE(relaxed_exp2, card_exp2(x))
DEFINE(relaxed_exp10, card_exp2(x * (float)(M_LN10 / M_LN2)))
DEFINE(relaxed_log, card_log2(x) * M_LN2_F)
DEFINE(relaxed_log2, card_log2(x))
DEFINE(relaxed_log10, card_log2(x) * (float)(M_LN2 / M_LN10))
DEFINE(relaxed_recip, 1 / x)
DEFINE(relaxed_sin, card_sin(x))
DEFINE(relaxed_sqrt, card_sqrt(x))
DEFINE(relaxed_tan, card_sin(x) / card_cos(x))

BUILTIN float relaxed_divide(float x, float y)
{
	return x / y;
}

BUILTIN float relaxed_powr(float x, float y)
{
	return card_exp2(y * card_log2(x));
}
