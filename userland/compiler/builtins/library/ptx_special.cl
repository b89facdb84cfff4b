// SPDX-License-Identifier: MIT
/* More of what ptx_maths.cl is for: functions that are rare enough for floats to use doubles. */
#define REAL_BITS 64
#include "polynomial.h"

/* (exp(x) - 1 - x) / x^2 for |x| <= 1 */
static constant real expm1_terms[] = { 0x1p-1, 0x1.5555555555555p-3, 0x1.5555555555502p-5, 0x1.11111111110fdp-7, 0x1.6c16c16c212cp-10, 0x1.a01a01a01ee7p-13, 0x1.a01a01907b7eep-16, 0x1.71de3a4e14f4p-19, 0x1.27e5069de9344p-22, 0x1.ae6460fae3728p-26, 0x1.1ee5640e638a2p-29, 0x1.611cb330c1fe8p-33, 0x1.99848a67700e4p-37, 0x1.b41232cf9950fp-41 };
/* erf(x) / x in x^2, for |x| <= 1 */
static constant real erf_terms[] = { 0x1.20dd750429b6dp0, -0x1.812746b0379e6p-2, 0x1.ce2f21a042b3p-4, -0x1.b82ce31284ep-6, 0x1.565bcd0dbaa38p-8, -0x1.c02db3dac435fp-11, 0x1.f9a321d5b8e1ep-14, -0x1.f4d1e3183f7aep-17, 0x1.b9df224ca4b97p-20, -0x1.5f1ecb6f0764cp-23, 0x1.f7b4bf3b13964p-27, -0x1.389d4f2641625p-30, 0x1.05ffd737fb32ep-34 };
/* (1 + 2 x) exp(x^2) erfc(x) in (x - 4) / (x + 4), for 0 <= x <= ERFC_LIMIT */
static constant real erfc_terms[] = { 0x1.3ba5916e9fd7fp0, -0x1.1df1ad154a29cp-3, 0x1.f7f5df66fd951p-7, 0x1.16ecefcfa6077p-4, -0x1.9ddb23c3e98a6p-4, 0x1.7fee004df6263p-4, -0x1.0fb06dfe46987p-4, 0x1.3079edfa1033fp-5, -0x1.0962388367b2fp-6, 0x1.49c671893963fp-8, -0x1.8d4a9dc0d22f3p-11, -0x1.a1de7c6e9ac9cp-13, 0x1.3be0b393ee921p-13, -0x1.996ad056e530bp-16, -0x1.78a43458cca4bp-17, 0x1.7fb88e391a9fep-18, 0x1.4392983419eddp-22, -0x1.c05fc977974eap-21, 0x1.0d535fce28f99p-24, 0x1.ef6c0c38d1a2bp-24, -0x1.09198a32cd9a9p-27, -0x1.d5bb4c6d5b92dp-27, -0x1.f47207b168acdp-30 };
/* (1 / gamma(1 + t) - 1) / t for |t| <= 1 / 2 */
static constant real gamma_terms[] = { 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2bp-1, -0x1.5815e8fa27051p-5, 0x1.5512320b439c2p-3, -0x1.59af103c33b0fp-5, -0x1.3b4af283815d5p-7, 0x1.d919c5277eedep-8, -0x1.31711368048fcp-10, -0x1.c364fd536b7dcp-13, 0x1.0c8aa7bf921fep-13, -0x1.51cee1a906496p-16, -0x1.5027f37f4e366p-20, 0x1.30416ea9b7871p-20, -0x1.af689b732b9c4p-23, 0x1.587b60365add7p-28 };
/* Stirling's series in 1 / x^2, which is not an interpolant. */
static constant real stirling_terms[] = { 1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
					  1.0 / 1188, -691.0 / 360360, 1.0 / 156,  -3617.0 / 122400 };

/* Beyond these, erfc() is 0 and gamma() is infinite. */
#define ERFC_LIMIT 28.0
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

FOR_BOTH_TYPES(expm1, u10)
{
	if (fabs(x) > 1)
		return exp(x) - 1;
	return copysign(fma(POLYNOMIAL(expm1_terms, x), x * x, x), x);
}

FOR_BOTH_TYPES(erfc, u15)
{
	real size = fabs(x) > ERFC_LIMIT ? ERFC_LIMIT : fabs(x), square = size * size;
	real scaled = POLYNOMIAL(erfc_terms, (size - 4) / (size + 4)) / fma(size, 2.0, 1.0);
	real tail = exp(-square) * fma(scaled, fma(-size, size, square), scaled);

	return x < 0 ? 2 - tail : tail;
}

FOR_BOTH_TYPES(erf, u10)
{
	if (fabs(x) < 1)
		return POLYNOMIAL(erf_terms, x * x) * x;
	return copysign(1 - sleef_erfc_u15(fabs(x)), x);
}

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
