// SPDX-License-Identifier: MIT
/* More of what ptx_maths.cl is for: the gamma functions, for which floats use doubles. */
#define REAL_BITS 64
#include "polynomial.h"

/* (1 / gamma(1 + t) - 1) / t for |t| <= 1 / 2 */
static constant real gamma_terms[] = { 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2bp-1, -0x1.5815e8fa27051p-5, 0x1.5512320b439c2p-3, -0x1.59af103c33b0fp-5, -0x1.3b4af283815d5p-7, 0x1.d919c5277eedep-8, -0x1.31711368048fcp-10, -0x1.c364fd536b7dcp-13, 0x1.0c8aa7bf921fep-13, -0x1.51cee1a906496p-16, -0x1.5027f37f4e366p-20, 0x1.30416ea9b7871p-20, -0x1.af689b732b9c4p-23, 0x1.587b60365add7p-28 };
/* Stirling's series in 1 / x^2, which is not an interpolant. */
static constant real stirling_terms[] = { 1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
					  1.0 / 1188, -691.0 / 360360, 1.0 / 156,  -3617.0 / 122400 };

/* Beyond this, gamma() is infinite. */
#define GAMMA_LIMIT 180.0
#define STIRLING_START 10
#define SQRT_2PI 0x1.40d931ff62706p1
#define LN_SQRT_2PI 0x1.d67f1c864beb5p-1

#define FOR_BOTH_TYPES(name, accuracy)                                                        \
	USE_SLEEF(name, accuracy, real);                                                      \
	float narrow_##name(float x) __asm__("__sleef_" #name "f_" #accuracy);                \
	float narrow_##name(float x)                                                          \
	{                                                                                     \
		return sleef_##name##_##accuracy(x);                                          \
	}                                                                                     \
	real sleef_##name##_##accuracy(real x)

/* Steps of 1 lead to where the table holds, and each is exact. */
static real small_gamma(real x)
{
	real whole = rint(x), t = whole == 0 ? x : x - whole, product = 1;
	real inverse = fma(POLYNOMIAL(gamma_terms, t), t, 1.0);

	for (real step = 1; step < whole; step++)
		product *= t + step;
	for (real step = whole; step <= 0; step++)
		inverse *= step == 0 ? t : t + step;
	return product / inverse;
}

static real stirling_excess(real x)
{
	return POLYNOMIAL(stirling_terms, 1 / (x * x)) / x;
}

FOR_BOTH_TYPES(tgamma, u10)
{
	real size = fabs(x) > GAMMA_LIMIT ? GAMMA_LIMIT : fabs(x), root, large;

	if (x < 0 && x == floor(x))
		return REAL_NAN;
	if (size < STIRLING_START)
		return small_gamma(x);
	root = pow(size, (size - 0.5) / 2);
	large = root * exp(-size) * (SQRT_2PI * exp(stirling_excess(size))) * root;
	return x < 0 ? M_PI / (size * sinpi(x) * large) : large;
}

FOR_BOTH_TYPES(lgamma, u10)
{
	real size = fabs(x), large;

	if (size < 0x1p-60)
		return -log(size);
	if (isinf(x) || (x < 0 && x == floor(x)))
		return REAL_INFINITY;
	if (size < STIRLING_START)
		return log(fabs(small_gamma(x)));
	large = fma(size - 0.5, log(size) - 1, LN_SQRT_2PI - 0.5 + stirling_excess(size));
	return x < 0 ? log(M_PI / fabs(x * sinpi(x))) - large : large;
}
