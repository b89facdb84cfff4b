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
#else
static constant real sinpi_terms[] = { -0x1.4abbce625be53p2, 0x1.466bc6775aae1p1, -0x1.32d2cce62b872p-1, 0x1.50783486facaap-4, -0x1.e3074d2614b2dp-8, 0x1.e8f036bcd3237p-12, -0x1.6cc577dadd922p-16 };
static constant real cospi_terms[] = { -0x1.3bd3cc9be45dep2, 0x1.03c1f081b5acp2, -0x1.55d3c7e3cb241p0, 0x1.e1f5068688d5bp-3, -0x1.a6d1eef479be1p-6, 0x1.f9ce245cada0bp-10, -0x1.b2f3eb054afcdp-14 };
#endif

/* The bits of 2 / pi, of which the first word is the whole part. */
static constant ulong two_over_pi[] = { 0, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab };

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

AS_SLEEF(pow, u10, real x, real y)
{
	return pow(x, y);
}
