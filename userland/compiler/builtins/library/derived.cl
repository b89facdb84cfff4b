// SPDX-License-Identifier: MIT
/*
 * Hyperbolic functions, roots and error functions, inline, on top of fused.cl. Each table holds the
 * Chebyshev interpolant of the function that its comment names.
 */
#include "polynomial.h"

#if REAL_BITS == 32
/* erf(x) / x in x^2, for |x| <= 1 */
static constant real erf_terms[] = { 0x1.20dd74p0, -0x1.81273ep-2,  0x1.ce2d1p-4, -0x1.b7fabap-6,
				     0x1.54127p-8, -0x1.a45088p-11, 0x1.4a569p-14 };
/* ln(erfc(1 + t)) for 0 <= t <= 3 */
static constant real log_erfc_terms[] = { -0x1.d97fc4p0,  -0x1.51c93ap1,  -0x1.afb874p-1,
				      -0x1.526c26p-5, 0x1.3eea72p-7,  -0x1.da560ep-10,
				      0x1.d5d374p-13, -0x1.bd58b8p-17 };
/* (1 + 2 x) exp(x^2) erfc(x) in (x - 4) / (x + 4), for 0 <= x <= ERFC_LIMIT */
static constant real erfc_terms[] = { 0x1.3ba59p0, -0x1.1df166p-3, 0x1.f81366p-7, 0x1.16d868p-4, -0x1.9e2206p-4, 0x1.809c2p-4, -0x1.0da26ap-4, 0x1.2dba88p-5, -0x1.206c1cp-6, 0x1.30d1f6p-8 };
#else
static constant real erf_terms[] = { 0x1.20dd750429b6dp0, -0x1.812746b0379e6p-2, 0x1.ce2f21a042b3p-4, -0x1.b82ce31284ep-6, 0x1.565bcd0dbaa38p-8, -0x1.c02db3dac435fp-11, 0x1.f9a321d5b8e1ep-14, -0x1.f4d1e3183f7aep-17, 0x1.b9df224ca4b97p-20, -0x1.5f1ecb6f0764cp-23, 0x1.f7b4bf3b13964p-27, -0x1.389d4f2641625p-30, 0x1.05ffd737fb32ep-34 };
static constant real erfc_terms[] = { 0x1.3ba5916e9fd7fp0, -0x1.1df1ad154a29cp-3, 0x1.f7f5df66fd951p-7, 0x1.16ecefcfa6077p-4, -0x1.9ddb23c3e98a6p-4, 0x1.7fee004df6263p-4, -0x1.0fb06dfe46987p-4, 0x1.3079edfa1033fp-5, -0x1.0962388367b2fp-6, 0x1.49c671893963fp-8, -0x1.8d4a9dc0d22f3p-11, -0x1.a1de7c6e9ac9cp-13, 0x1.3be0b393ee921p-13, -0x1.996ad056e530bp-16, -0x1.78a43458cca4bp-17, 0x1.7fb88e391a9fep-18, 0x1.4392983419eddp-22, -0x1.c05fc977974eap-21, 0x1.0d535fce28f99p-24, 0x1.ef6c0c38d1a2bp-24, -0x1.09198a32cd9a9p-27, -0x1.d5bb4c6d5b92dp-27, -0x1.f47207b168acdp-30 };
#endif

/* Beyond this, erfc() is 0. */
#define ERFC_LIMIT BY_TYPE(10.5, 28)

BUILTIN real sinh(real x)
{
	real value = sinh_of_size(fabs(x));

	return copysign(RARELY(fabs(x) > LARGE_EXPONENT) ? half_of_exp(fabs(x)) : value, x);
}

BUILTIN real cosh(real x)
{
	real power = exp(fabs(x)), value = fma(power, (real)0.5, (real)0.5 / power);

	return RARELY(fabs(x) > LARGE_EXPONENT) ? half_of_exp(fabs(x)) : value;
}

/* log1p(@usual), which for a huge @x is log(2 @x). */
static real area(real x, real usual)
{
	return log1p(x > HUGE ? x : usual) + (x > HUGE ? (real)M_LN2 : 0);
}

BUILTIN real asinh(real x)
{
	return copysign(area(fabs(x), fabs(x) + x * x / (1 + sqrt(fma(x, x, (real)1)))), x);
}

BUILTIN real acosh(real x)
{
	real t = x - 1, value = area(x, t + sqrt(fma(t, t, 2 * t)));

	return x < 1 ? REAL_NAN : value;
}

BUILTIN real atanh(real x)
{
	return copysign(log1p(2 * fabs(x) / (1 - fabs(x))) / 2, x);
}

/* One step of Newton's method doubles the digits of the estimate. */
BUILTIN real cbrt(real x)
{
	real root = exp2(log2(fabs(x)) * ((real)1 / 3));

	root = fma(fabs(x) / (root * root) - root, (real)1 / 3, root);
	return (x == 0) | isinf(x) ? x : copysign(root, x);
}

BUILTIN real hypot(real x, real y)
{
	real larger = fmax(fabs(x), fabs(y)), limit = BY_TYPE(0x1p40, 0x1p400);
	real step = BY_TYPE(0x1p90, 0x1p600), length;
	real scale = larger > limit ? 1 / step : larger < 1 / limit ? step : 1;
	real back = larger > limit ? step : larger < 1 / limit ? 1 / step : 1;

	x *= scale;
	y *= scale;
	length = sqrt(fma(x, x, y * y)) * back;
	return isinf(larger) ? larger : length;
}

BUILTIN real erfc(real x)
{
	real size = fabs(x) > ERFC_LIMIT ? ERFC_LIMIT : fabs(x), square = size * size;
	real scaled = POLYNOMIAL(erfc_terms, (size - 4) / (size + 4)) / fma(size, (real)2, (real)1);
	real tail = exp(-square) * fma(scaled, fma(-size, size, square), scaled);

	return x < 0 ? 2 - tail : tail;
}

BUILTIN real erf(real x)
{
	real near_zero = POLYNOMIAL(erf_terms, x * x) * x;
#if REAL_BITS == 32
	real tail = exp(POLYNOMIAL(log_erfc_terms, min(fabs(x), 4.0f) - 1));
#else
	real tail = erfc(fabs(x));
#endif

	return fabs(x) < 1 ? near_zero : copysign(1 - tail, x);
}
