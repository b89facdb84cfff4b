// SPDX-License-Identifier: MIT
/*
 * Trigonometric functions and their inverses, inline, for processors with fused multiply-add. Each
 * table holds the Chebyshev interpolant of the function that its comment names.
 */
#include "polynomial.h"

#if REAL_BITS == 32
/* (sin(r) - r) / r^3 in r^2, for |r| <= pi / 4 */
static constant real sin_terms[] = { -0x1.555552p-3, 0x1.110bc2p-7, -0x1.9a9318p-13 };
/* (cos(r) - 1 + r^2 / 2) / r^4, likewise */
static constant real cos_terms[] = { 0x1.555554p-5, -0x1.6c128p-10, 0x1.9bacd6p-16 };
/* (asin(x) - x) / x^3 in x^2, for |x| <= 1 / 2 */
static constant real asin_terms[] = { 0x1.555554p-3, 0x1.33343p-4, 0x1.6d5bbap-5, 0x1.fd8da2p-6, 0x1.18f91ep-6, 0x1.13fed4p-5 };
/* (atan(x) - x) / x^3 in x^2, for |x| <= 1 */
static constant real atan_terms[] = { -0x1.555554p-2, 0x1.99983cp-3, -0x1.246cd2p-3, 0x1.c3f168p-4, -0x1.6295f8p-4, 0x1.0001c6p-4, -0x1.25dc12p-5, 0x1.ba9f66p-7, -0x1.38de56p-9 };
#else
static constant real sin_terms[] = { -0x1.5555555555554p-3,  0x1.1111111110a86p-7,
				     -0x1.a01a019e3e0afp-13, 0x1.71de373e0fee6p-19,
				     -0x1.ae5fb0a5df712p-26, 0x1.5deb31d167e93p-33 };
static constant real cos_terms[] = { 0x1.5555555555555p-5,  -0x1.6c16c16c168dp-10,
				     0x1.a01a019f2bd7bp-16, -0x1.27e4f9eb9238ep-22,
				     0x1.1eeb3bafbb15dp-29, -0x1.905db35e30869p-37 };
static constant real asin_terms[] = { 0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5, 0x1.f1c71c1db0623p-6, 0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6, 0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7, 0x1.52420b04b37bep-7, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7, 0x1.d72b2bc8155f8p-6 };
static constant real atan_terms[] = { -0x1.5555555555555p-2, 0x1.99999999998f9p-3, -0x1.249249248c7dap-3, 0x1.c71c71c472843p-4, -0x1.745d16f26d0a3p-4, 0x1.3b13aaf4aba4ap-4, -0x1.1110bfea8ed5ep-4, 0x1.e1dc0d7679adcp-5, -0x1.af00bd568a3d2p-5, 0x1.854a7b99af61dp-5, -0x1.60ebd1489b946p-5, 0x1.3d3f26d5ea7ffp-5, -0x1.147b2825d82f6p-5, 0x1.c3ac54a572735p-6, -0x1.4b974a27ac39fp-6, 0x1.a1fe88baf72d4p-7, -0x1.aef1a8e977bf8p-8, 0x1.57cc888719aap-9, -0x1.8a2f3ae537bb1p-11, 0x1.1f0adb240a1fbp-13, -0x1.8d087295ab9f4p-17 };
#endif

/* Pi / 2 in parts. All are positive, so that taking away none of each leaves a zero its sign. */
#define PI_2_HIGH BY_TYPE(0x1.921fb4p0, 0x1.921fb54442d18p0)
#define PI_2_MIDDLE BY_TYPE(0x1.4442dp-24, 0x1.1a62633145c06p-54)
#define PI_2_LOW BY_TYPE(0x1.84698ap-48, 0x1.c1cd129024e09p-107)
/* Up to this, the three reduce an angle closely enough. */
#define ANGLE_LIMIT BY_TYPE(0x1p17, 0x1p30)

USE_SLEEF(cos, u35, real);
USE_SLEEF(sin, u35, real);
USE_SLEEF(tan, u35, real);

/* Quarter turns, of which the low bits are kept, and the rest. */
struct angle {
	bits quarters;
	real rest;
};

static struct angle reduce(real x)
{
	real sum = fma(x, (real)M_2_PI, ROUNDER), turns = sum - ROUNDER;
	real rest = fma(turns, -PI_2_MIDDLE, fma(turns, -PI_2_HIGH, x));

	return (struct angle){ as_bits(sum), fma(turns, -PI_2_LOW, rest) };
}

/* Adding 0 to the cube makes the first term -0 where @r is a zero, which then keeps its sign. */
static real small_sin(real r)
{
	return fma(POLYNOMIAL(sin_terms, r * r), fma(r * r, r, (real)0), r);
}

static real small_cos(real r)
{
	return fma(fma(POLYNOMIAL(cos_terms, r * r), r * r, (real)-0.5), r * r, (real)1);
}

/* These share most of their work where a kernel asks for several of one angle. */
static real sin_of(struct angle angle)
{
	real sine = small_sin(angle.rest), cosine = small_cos(angle.rest);

	return flip_sign(angle.quarters & 1 ? cosine : sine,
			 as_real(angle.quarters << (REAL_BITS - 2)));
}

static real cos_of(struct angle angle)
{
	real sine = small_sin(angle.rest), cosine = small_cos(angle.rest);

	return flip_sign(angle.quarters & 1 ? sine : cosine,
			 as_real((angle.quarters + 1) << (REAL_BITS - 2)));
}

static real tan_of(struct angle angle)
{
	real sine = small_sin(angle.rest), cosine = small_cos(angle.rest);

	return (angle.quarters & 1 ? -cosine : sine) / (angle.quarters & 1 ? sine : cosine);
}

/* The relaxed form, which only floats use, is inexact for a huge angle, but a sine or cosine stays between -1 and 1. */
#define TRIGONOMETRIC(name)                                                           \
	BUILTIN real name(real x)                                                     \
	{                                                                             \
		real value = name##_of(reduce(x));                                    \
                                                                                      \
		return RARELY(fabs(x) > ANGLE_LIMIT) ? sleef_##name##_u35(x) : value; \
	}                                                                             \
                                                                                      \
	BUILTIN real relaxed_##name(real x)                                           \
	{                                                                             \
		struct angle angle = reduce(x);                                       \
                                                                                      \
		angle.rest = within(angle.rest, 1);                                   \
		return name##_of(angle);                                              \
	}

TRIGONOMETRIC(sin)
TRIGONOMETRIC(cos)
TRIGONOMETRIC(tan)

static struct angle reduce_half_turns(real x)
{
	real turn = without_whole_turns(x), sum = fma(turn, (real)2, ROUNDER);

	return (struct angle){ as_bits(sum), fma(sum - ROUNDER, (real)-0.5, turn) * PI };
}

BUILTIN real sinpi(real x)
{
	real value = sin_of(reduce_half_turns(x));

	return value == 0 ? copysign(value, x) : value;
}

BUILTIN real cospi(real x)
{
	/* The addition makes a zero positive. */
	return cos_of(reduce_half_turns(x)) + 0;
}

/* asin(|@x|), or beyond 1 / 2 half of acos(|@x|). */
static real reduced_asin(real x)
{
	bool is_large = fabs(x) > 0.5f;
	real square = is_large ? fma(fabs(x), (real)-0.5, (real)0.5) : x * x, root = sqrt(square);
	real s = is_large ? root : fabs(x);

	return fma(POLYNOMIAL(asin_terms, square), square * s, s);
}

BUILTIN real asin(real x)
{
	real part = reduced_asin(x), large = PI / 2 - fma(part, (real)2, -PI_LOW / 2);

	return copysign(fabs(x) > 0.5f ? large : part, x);
}

BUILTIN real acos(real x)
{
	real part = reduced_asin(x), small = PI / 2 - (copysign(part, x) - PI_LOW / 2);
	real near_pi = PI - fma(part, (real)2, -PI_LOW), large = x > 0 ? 2 * part : near_pi;

	return fabs(x) > 0.5f ? large : small;
}

/* For a @ratio from 0 to 1. */
static real small_atan(real ratio)
{
	return fma(POLYNOMIAL(atan_terms, ratio * ratio), ratio * ratio * ratio, ratio);
}

BUILTIN real atan(real x)
{
	bool is_steep = fabs(x) > 1;
	real inverse = 1 / fabs(x), angle = small_atan(is_steep ? inverse : fabs(x));

	return copysign(is_steep ? PI / 2 - (angle - PI_LOW / 2) : angle, x);
}

/* From the nearest axis, so that the axes themselves are correctly rounded. */
BUILTIN real atan2(real y, real x)
{
	bool is_steep = fabs(y) > fabs(x);
	real ratio = (is_steep ? fabs(x) : fabs(y)) / (is_steep ? fabs(y) : fabs(x));
	/* Zeros and infinities have directions too. */
	real angle = small_atan(fabs(x) == fabs(y) ? (real)(y != 0) : ratio);
	real steep = PI / 2 - (copysign(angle, x) - PI_LOW / 2);
	real flat = as_bits(x) >> (REAL_BITS - 1) ? PI - (angle - PI_LOW) : angle;

	return copysign(is_steep ? steep : flat, y);
}

BUILTIN real acospi(real x)
{
	return acos(x) / PI;
}

BUILTIN real asinpi(real x)
{
	return asin(x) / PI;
}

BUILTIN real atanpi(real x)
{
	return atan(x) / PI;
}

BUILTIN real atan2pi(real y, real x)
{
	return atan2(y, x) / PI;
}
