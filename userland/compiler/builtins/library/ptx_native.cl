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
/* These treat denormals as zeros, and the last three bound only their absolute error. */
INSTRUCTION(flushed_exp2, "ex2.approx.ftz.f", float);
INSTRUCTION(flushed_divide, "div.approx.ftz.f", float, float);
INSTRUCTION(flushed_log2, "lg2.approx.ftz.f", float);
INSTRUCTION(flushed_cos, "cos.approx.ftz.f", float);
INSTRUCTION(flushed_sin, "sin.approx.ftz.f", float);

/* What M_LOG2E_F lacks. */
#define LOG2E_LOW 0x1.4ae0cp-26f
/* Adding this rounds a small number to an integer, and leaves its biased form in the low bits. */
#define BIASED_ROUNDER (0x1.8p23f + MAX_EXPONENT)

/* A normal power of two is split off exactly. The instruction overflows or underflows the rest. */
BUILTIN float exp(float x)
{
	float sum = clamp(fma(x, M_LOG2E_F, BIASED_ROUNDER), BIASED_ROUNDER + MIN_EXPONENT,
			  BIASED_ROUNDER + MAX_EXPONENT);
	float rest = fma(x, LOG2E_LOW, fma(x, M_LOG2E_F, BIASED_ROUNDER - sum));

	return flushed_exp2(rest) * as_float(as_uint(sum) << FRACTION_BITS);
}

#define DEFINE(name, value)         \
	BUILTIN float name(float x) \
	{                           \
		return value;       \
	}

DEFINE(exp2, card_exp2(x))
DEFINE(rsqrt, card_rsqrt(x))
DEFINE(relaxed_cos, flushed_cos(x))
DEFINE(relaxed_exp, flushed_exp2(x * M_LOG2E_F))
DEFINE(relaxed_exp2, flushed_exp2(x))
DEFINE(relaxed_exp10, flushed_exp2(x * (float)(M_LN10 / M_LN2)))
DEFINE(relaxed_log, flushed_log2(x) * M_LN2_F)
DEFINE(relaxed_log2, flushed_log2(x))
DEFINE(relaxed_log10, flushed_log2(x) * (float)(M_LN2 / M_LN10))
DEFINE(relaxed_recip, flushed_divide(1, x))
DEFINE(relaxed_sin, flushed_sin(x))
DEFINE(relaxed_sqrt, card_sqrt(x))
DEFINE(relaxed_tan, flushed_divide(flushed_sin(x), flushed_cos(x)))

BUILTIN float relaxed_divide(float x, float y)
{
	return flushed_divide(x, y);
}

BUILTIN float relaxed_powr(float x, float y)
{
	return flushed_exp2(y * flushed_log2(x));
}
