// SPDX-License-Identifier: MIT
/*
 * SLEEF has no code for GPUs, so this defines the functions that the rest of the library takes from
 * it, over the ranges in which it calls them. Each table holds the Chebyshev interpolant of the
 * function that its comment names.
 */
#include "polynomial.h"

#if REAL_BITS == 32
/* (sin(pi t) - pi t) / t^3 in t^2, for |t| <= 1 / 4 */
static constant real sinpi_terms[] = { -0x1.4abbcep2, 0x1.466bc2p1, -0x1.32ce1ep-1, 0x1.4cb762p-4 };
/* (cos(pi t) - 1) / t^2, likewise */
static constant real cospi_terms[] = { -0x1.3bd3ccp2, 0x1.03c1eap2, -0x1.55cb98p0, 0x1.db6492p-3 };
/* (asin(x) - x) / x^3 in x^2, for |x| <= 1 / 2 */
static constant real asin_terms[] = { 0x1.555554p-3, 0x1.33343p-4, 0x1.6d5bbap-5, 0x1.fd8da2p-6, 0x1.18f91ep-6, 0x1.13fed4p-5 };
/* (atan(x) - x) / x^3 in x^2, for |x| <= 1 */
static constant real atan_terms[] = { -0x1.555554p-2, 0x1.99983cp-3, -0x1.246cd2p-3, 0x1.c3f168p-4, -0x1.6295f8p-4, 0x1.0001c6p-4, -0x1.25dc12p-5, 0x1.ba9f66p-7, -0x1.38de56p-9 };
#else
static constant real sinpi_terms[] = { -0x1.4abbce625be53p2, 0x1.466bc6775aae1p1, -0x1.32d2cce62b872p-1, 0x1.50783486facaap-4, -0x1.e3074d2614b2dp-8, 0x1.e8f036bcd3237p-12, -0x1.6cc577dadd922p-16 };
static constant real cospi_terms[] = { -0x1.3bd3cc9be45dep2, 0x1.03c1f081b5acp2, -0x1.55d3c7e3cb241p0, 0x1.e1f5068688d5bp-3, -0x1.a6d1eef479be1p-6, 0x1.f9ce245cada0bp-10, -0x1.b2f3eb054afcdp-14 };
static constant real asin_terms[] = { 0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5, 0x1.f1c71c1db0623p-6, 0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6, 0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7, 0x1.52420b04b37bep-7, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7, 0x1.d72b2bc8155f8p-6 };
static constant real atan_terms[] = { -0x1.5555555555555p-2, 0x1.99999999998f9p-3, -0x1.249249248c7dap-3, 0x1.c71c71c472843p-4, -0x1.745d16f26d0a3p-4, 0x1.3b13aaf4aba4ap-4, -0x1.1110bfea8ed5ep-4, 0x1.e1dc0d7679adcp-5, -0x1.af00bd568a3d2p-5, 0x1.854a7b99af61dp-5, -0x1.60ebd1489b946p-5, 0x1.3d3f26d5ea7ffp-5, -0x1.147b2825d82f6p-5, 0x1.c3ac54a572735p-6, -0x1.4b974a27ac39fp-6, 0x1.a1fe88baf72d4p-7, -0x1.aef1a8e977bf8p-8, 0x1.57cc888719aap-9, -0x1.8a2f3ae537bb1p-11, 0x1.1f0adb240a1fbp-13, -0x1.8d087295ab9f4p-17 };
#endif

/* The bits of 2 / pi, of which the first word is the whole part. */
static constant ulong two_over_pi[] = { 0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab };

#define PI ((real)M_PI)
#define PI_LOW BY_TYPE(-0x1.777a5cp-24, 0x1.1a62633145c07p-53)

/* An angle, as quarter turns and a rest in half turns that is at most 1 / 4. */
struct angle {
	int quarters;
	real rest;
};

static real sine_of(struct angle angle)
{
	real t = angle.rest, square = t * t;
	real sine = fma(t, PI, t * fma(POLYNOMIAL(sinpi_terms, square), square, PI_LOW));
	real cosine = fma(POLYNOMIAL(cospi_terms, square), square, (real)1);
	real value = angle.quarters & 1 ? cosine : sine;

	return angle.quarters & 2 ? -value : value;
}

static real cosine_of(struct angle angle)
{
	angle.quarters++;
	return sine_of(angle);
}

static struct angle from_half_turns(real x)
{
	real quarters = rint(2 * x);

	return (struct angle){ isnan(x) ? 0 : (int)quarters, x - quarters / 2 };
}

/* The 64 bits of the table from number @first on. */
static ulong window(uint first)
{
	constant ulong *words = &two_over_pi[first / 64];

	return words[0] << first % 64 | words[1] >> 1 >> (63 - first % 64);
}

/*
 * For a large |@x|, after Payne and Hanek (1983): the significand times those bits of 2 / pi that
 * give neither whole turns nor too little to matter. The product has two bits before its point.
 */
static struct angle from_radians(real x)
{
	ulong word = as_bits(fabs(x)), one = 1ul << FRACTION_BITS;
	ulong significand = (word & (one - 1)) | one;
	uint first = (uint)(word >> FRACTION_BITS) - MAX_EXPONENT - FRACTION_BITS + 62;
	ulong middle = window(first + 64);
	ulong carried = REAL_BITS == 64 ? mul_hi(significand, window(first + 128)) : 0;
	ulong low = significand * middle + carried;
	ulong high = significand * window(first) + mul_hi(significand, middle) + (low < carried);
	/* Fifty bits are exact as a double, so a rest close to 0 loses nothing to cancellation. */
	double rest = (double)((long)(high << 2) >> 14) * 0x1p-51 +
		      (double)(high << 52 | low >> 12) * 0x1p-115;

	return (struct angle){ (high + (1ul << 61)) >> 62, isfinite(x) ? rest : REAL_NAN };
}

AS_SLEEF(sinpi, u05, real x)
{
	return sine_of(from_half_turns(x));
}

AS_SLEEF(cospi, u05, real x)
{
	return cosine_of(from_half_turns(x));
}

AS_SLEEF(sin, u35, real x)
{
	return flip_sign(sine_of(from_radians(x)), x);
}

AS_SLEEF(cos, u35, real x)
{
	return cosine_of(from_radians(x));
}

AS_SLEEF(tan, u35, real x)
{
	struct angle angle = from_radians(x);

	return flip_sign(sine_of(angle) / cosine_of(angle), x);
}

/* asin(|@x|), or beyond 1 / 2 half of acos(|@x|). */
static real reduced_asin(real x)
{
	bool is_large = fabs(x) > 0.5f;
	real square = is_large ? (1 - fabs(x)) / 2 : x * x;
	real s = is_large ? sqrt(square) : fabs(x);

	return fma(POLYNOMIAL(asin_terms, square), square * s, s);
}

static real arcsine(real x)
{
	real part = reduced_asin(x);

	return copysign(fabs(x) > 0.5f ? PI / 2 - (2 * part - PI_LOW / 2) : part, x);
}

static real arccosine(real x)
{
	real part = reduced_asin(x);

	if (fabs(x) <= 0.5f)
		return PI / 2 - (copysign(part, x) - PI_LOW / 2);
	return x > 0 ? 2 * part : PI - (2 * part - PI_LOW);
}

static real arctangent(real y, real x)
{
	bool is_steep = fabs(y) > fabs(x);
	real ratio = (is_steep ? fabs(x) : fabs(y)) / (is_steep ? fabs(y) : fabs(x)), angle;

	/* Zeros and infinities have directions too. */
	ratio = fabs(x) == fabs(y) ? (real)(y != 0) : ratio;
	angle = fma(POLYNOMIAL(atan_terms, ratio * ratio), ratio * ratio * ratio, ratio);
	angle = is_steep ? PI / 2 - (angle - PI_LOW / 2) : angle;
	return copysign(signbit(x) ? PI - (angle - PI_LOW) : angle, y);
}

#define INVERSES(accuracy)                           \
	AS_SLEEF(asin, accuracy, real x)             \
	{                                            \
		return arcsine(x);                   \
	}                                            \
                                                     \
	AS_SLEEF(acos, accuracy, real x)             \
	{                                            \
		return arccosine(x);                 \
	}                                            \
                                                     \
	AS_SLEEF(atan, accuracy, real x)             \
	{                                            \
		return arctangent(x, 1);             \
	}                                            \
                                                     \
	AS_SLEEF(atan2, accuracy, real y, real x)    \
	{                                            \
		return arctangent(y, x);             \
	}

INVERSES(u10)
INVERSES(u35)

/* The quotient puts back what rounding the sum took away. */
AS_SLEEF(log1p, u10, real x)
{
	real sum = 1 + x, lost = x - (sum - 1);

	if (sum == 1)
		return x;
	return sum > 0 && isfinite(sum) ? log(sum) + lost / sum : log(sum);
}

AS_SLEEF(asinh, u10, real x)
{
	return copysign(log1p(fabs(x) + x * x / (1 + sqrt(fma(x, x, (real)1)))), x);
}

AS_SLEEF(acosh, u10, real x)
{
	real t = x - 1;

	return x < 1 ? REAL_NAN : log1p(t + sqrt(fma(t, t, 2 * t)));
}

AS_SLEEF(atanh, u10, real x)
{
	return copysign(log1p(2 * fabs(x) / (1 - fabs(x))) / 2, x);
}

AS_SLEEF(sinh, u35, real x)
{
	real grown = expm1(fabs(x));

	return copysign((grown + grown / (grown + 1)) / 2, x);
}

AS_SLEEF(cosh, u35, real x)
{
	real power = exp(fabs(x));

	return (power + 1 / power) / 2;
}

/* One step of Newton's method doubles the digits of the estimate. */
AS_SLEEF(cbrt, u10, real x)
{
	real root = exp2(log2(fabs(x)) * ((real)1 / 3));

	root = fma(fabs(x) / (root * root) - root, (real)1 / 3, root);
	return x == 0 || isinf(x) ? x : copysign(root, x);
}

AS_SLEEF(hypot, u35, real x, real y)
{
	real larger = fmax(fabs(x), fabs(y)), limit = BY_TYPE(0x1p40, 0x1p400);
	real step = BY_TYPE(0x1p90, 0x1p600);
	real scale = larger > limit ? 1 / step : larger < 1 / limit ? step : 1;
	real back = larger > limit ? step : larger < 1 / limit ? 1 / step : 1;

	x *= scale;
	y *= scale;
	return isinf(larger) ? larger : sqrt(fma(x, x, y * y)) * back;
}

AS_SLEEF(pow, u10, real x, real y)
{
	return pow(x, y);
}
