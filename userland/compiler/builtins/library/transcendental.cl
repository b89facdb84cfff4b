// SPDX-License-Identifier: MIT
/* What all processors share: the gamma functions, which are SLEEF's, and variations of others. */
#include "real.h"

FROM_SLEEF(lgamma, u10)

USE_SLEEF(tgamma, u10, real);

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
