/* SPDX-License-Identifier: MIT */
/* The type that a template is compiled for: the one of REAL_BITS bits. */
#ifndef MICA_LIBRARY_REAL_H
#define MICA_LIBRARY_REAL_H

#include "builtin.h"

#if REAL_BITS == 32
#define REAL_NAME float
#define as_real as_float
#define as_bits as_uint
#define REAL_MIN FLT_MIN
#define FRACTION_BITS 23
#define MAX_EXPONENT 127
#define SLEEF_LETTER "f"
#define BY_TYPE(for_float, for_double) ((real)(for_float))
typedef uint bits;
#else
#define REAL_NAME double
#define as_real as_double
#define as_bits as_ulong
#define REAL_MIN DBL_MIN
#define FRACTION_BITS 52
#define MAX_EXPONENT 1023
#define SLEEF_LETTER "d"
#define BY_TYPE(for_float, for_double) ((real)(for_double))
typedef ulong bits;
#endif

typedef REAL_NAME real;

#define MIN_EXPONENT (1 - MAX_EXPONENT)
#define REAL_INFINITY ((real)INFINITY)
#define REAL_NAN ((real)NAN)

/* Beyond this, 1 is nothing beside x, whose square may overflow. */
#define HUGE ((real)0x1p60)
/* Beyond this, exp() may overflow before a hyperbolic function does. */
#define LARGE_EXPONENT BY_TYPE(80, 700)

/* As intrinsics, these need not be generated and inlined in every build. */
#define copysign __builtin_elementwise_copysign
#define fabs __builtin_elementwise_abs
#define floor __builtin_elementwise_floor
#define fma __builtin_elementwise_fma
#define rint __builtin_elementwise_rint
#define trunc __builtin_elementwise_trunc

/* Declare sleef_NAME_ACCURACY. "u35" is an error of at most 3.5 ulp. */
#define USE_SLEEF(name, accuracy, ...)                                              \
	__attribute__((const)) real sleef_##name##_##accuracy(__VA_ARGS__) __asm__( \
		"__sleef_" #name SLEEF_LETTER "_" #accuracy)

/* Start the definition of such a function, for a machine that SLEEF has no code for. */
#define AS_SLEEF(name, accuracy, ...)           \
	USE_SLEEF(name, accuracy, __VA_ARGS__); \
	real sleef_##name##_##accuracy(__VA_ARGS__)

/* Define a builtin as SLEEF's function of that name. */
#define FROM_SLEEF(name, accuracy)                   \
	USE_SLEEF(name, accuracy, real);             \
	BUILTIN real name(real x)                    \
	{                                            \
		return sleef_##name##_##accuracy(x); \
	}
#define BINARY_FROM_SLEEF(name, accuracy)               \
	USE_SLEEF(name, accuracy, real, real);          \
	BUILTIN real name(real x, real y)               \
	{                                               \
		return sleef_##name##_##accuracy(x, y); \
	}

/* For an @exponent in the normal range. */
static inline real power_of_two(int exponent)
{
	return as_real((bits)(exponent + MAX_EXPONENT) << FRACTION_BITS);
}

/* @power, which is pow(@x, @y). For the commonest constant exponents, its computation is dropped. */
static inline real with_plain_powers(real x, real y, real power)
{
	real square = x * x;

	return y == 2 ? square : y == 1 ? x : power;
}

/* Exact, and between -1 and 1. */
static inline real without_whole_turns(real x)
{
	return x - 2 * rint(x / 2);
}

/* exp(@x) / 2, even where exp(@x) overflows. */
static inline real half_of_exp(real x)
{
	real root = exp(x / 2);

	return root / 2 * root;
}

/* For a @size from 0 up to LARGE_EXPONENT. */
static inline real sinh_of_size(real size)
{
	real grown = expm1(size);

	return (grown + grown / (grown + 1)) / 2;
}

/* @x, negated if @sign is negative. */
static inline real flip_sign(real x, real sign)
{
	return as_real(as_bits(x) ^ (as_bits(sign) & as_bits((real)-0.0)));
}

#endif
