// SPDX-License-Identifier: MIT
/*
 * Each uses SLEEF's fastest form within OpenCL's error bound, and covers the ends of the range
 * where that form is not defined.
 */
#include "real.h"

FROM_SLEEF(atanh, u10)
FROM_SLEEF(cbrt, u10)
FROM_SLEEF(erfc, u15)
FROM_SLEEF(expm1, u10)
FROM_SLEEF(lgamma, u10)
BINARY_FROM_SLEEF(hypot, u35)

USE_SLEEF(acos, u10, real);
USE_SLEEF(acosh, u10, real);
USE_SLEEF(asin, u10, real);
USE_SLEEF(asinh, u10, real);
USE_SLEEF(atan, u10, real);
USE_SLEEF(atan2, u10, real, real);
USE_SLEEF(cosh, u35, real);
USE_SLEEF(cospi, u05, real);
USE_SLEEF(log1p, u10, real);
USE_SLEEF(sinh, u35, real);
USE_SLEEF(sinpi, u05, real);
USE_SLEEF(tgamma, u10, real);

/* Beyond this, 1 is nothing beside x, and SLEEF may overflow. */
#define HUGE ((real)0x1p60)
/* Beyond this, SLEEF's hyperbolic functions may overflow before their result does. */
#define LARGE_EXPONENT BY_TYPE(80, 700)

BUILTIN real acospi(real x)
{
	return sleef_acos_u10(x) / (real)M_PI;
}

BUILTIN real asinpi(real x)
{
	return sleef_asin_u10(x) / (real)M_PI;
}

BUILTIN real atanpi(real x)
{
	return sleef_atan_u10(x) / (real)M_PI;
}

BUILTIN real atan2pi(real y, real x)
{
	return sleef_atan2_u10(y, x) / (real)M_PI;
}

BUILTIN real acosh(real x)
{
	if (RARELY(x > HUGE))
		return log(x) + (real)M_LN2;
	return sleef_acosh_u10(x);
}

BUILTIN real asinh(real x)
{
	if (RARELY(fabs(x) > HUGE))
		return copysign(log(fabs(x)) + (real)M_LN2, x);
	return sleef_asinh_u10(x);
}

BUILTIN real log1p(real x)
{
	if (RARELY(x > HUGE))
		return log(x);
	return sleef_log1p_u10(x);
}

static real half_of_exp(real x)
{
	real root = exp(x / 2);

	return root / 2 * root;
}

BUILTIN real cosh(real x)
{
	if (RARELY(fabs(x) > LARGE_EXPONENT))
		return half_of_exp(fabs(x));
	return sleef_cosh_u35(x);
}

BUILTIN real sinh(real x)
{
	if (RARELY(fabs(x) > LARGE_EXPONENT))
		return copysign(half_of_exp(fabs(x)), x);
	return sleef_sinh_u35(x);
}

/* Exact, and between -1 and 1. */
static real without_whole_turns(real x)
{
	return x - 2 * rint(x / 2);
}

BUILTIN real cospi(real x)
{
	/* The addition makes a zero positive. */
	return sleef_cospi_u05(without_whole_turns(x)) + 0;
}

BUILTIN real sinpi(real x)
{
	real y = sleef_sinpi_u05(without_whole_turns(x));

	/* SLEEF's extended precision underflows before the result does. */
	y = fabs(x) < 1 / HUGE ? x * (real)M_PI : y;
	return y == 0 ? copysign(y, x) : y;
}

BUILTIN real tanpi(real x)
{
	return sinpi(x) / cospi(x);
}

BUILTIN real sincos(real x)
{
	return sin(x);
}

BUILTIN real sincos_stored(real x)
{
	return cos(x);
}

/* Where the result is close to underflow, SLEEF's is inexact: gamma(x) is gamma(x + 1) / x. */
BUILTIN real tgamma(real x)
{
	real divisor = 1;

	if (RARELY((x < BY_TYPE(-30, -166)) & (x > BY_TYPE(-50, -190)))) {
		for (int i = 0; i < 16; i++)
			divisor *= x++;
	}
	return sleef_tgamma_u10(x) / divisor;
}

BUILTIN real lgamma_r(real x)
{
	return lgamma(x);
}

/* Between poles, the gamma function is negative where floor(x) is odd and negative. */
BUILTIN int lgamma_r_stored(real x)
{
	real below = floor(x);
	int sign = x < 0 && without_whole_turns(below) != 0 ? -1 : 1;

	return x <= 0 && below == x ? 0 : sign;
}

BUILTIN real powr(real x, real y)
{
	bool is_undefined = isunordered(x, y) | (x < 0) | ((y == 0) & ((x == 0) | isinf(x))) |
			    ((x == 1) & isinf(y));
	real power = pow(fabs(x), y);

	return is_undefined ? REAL_NAN : power;
}

#if REAL_BITS == 32
/* A double is wide enough for the errors of 31 squarings, and a constant @n leaves no loop. */
BUILTIN float pown(float x, int n)
{
	double power = 1, square = x;

	for (uint rest = abs(n); rest; rest >>= 1) {
		power *= rest & 1 ? square : 1;
		square *= square;
	}
	return n < 0 ? 1 / power : power;
}

static float positive_root(float x, int n)
{
	return exp2(log2((double)x) / n);
}
#else
BUILTIN double pown(double x, int n)
{
	return pow(x, (double)n);
}

/* The error in 1 / n grows by log(x), so put back its first-order effect. */
static double positive_root(double x, int n)
{
	double exponent = 1.0 / n, error = fma(-exponent, (double)n, 1.0) * exponent;
	double root = pow(x, exponent), corrected = fma(root, error * log(x), root);

	return isfinite(corrected) ? corrected : root;
}
#endif

BUILTIN real rootn(real x, int n)
{
	real root = positive_root(fabs(x), n);
	bool is_odd = n & 1;

	root = is_odd ? copysign(root, x) : root;
	return n == 0 || (x < 0 && !is_odd) ? REAL_NAN : root;
}
