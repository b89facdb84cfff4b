// SPDX-License-Identifier: MIT
/* The maths and common functions that need no approximation. */
#include "real.h"

BUILTIN real fdim(real x, real y)
{
	real difference = x - y;

	return x <= y ? 0 : difference;
}

BUILTIN real maxmag(real x, real y)
{
	real x_size = fabs(x), y_size = fabs(y), greater = fmax(x, y);

	return x_size > y_size ? x : y_size > x_size ? y : greater;
}

BUILTIN real minmag(real x, real y)
{
	real x_size = fabs(x), y_size = fabs(y), lesser = fmin(x, y);

	return x_size < y_size ? x : y_size < x_size ? y : lesser;
}

BUILTIN real sign(real x)
{
	real unit = copysign((real)(x != 0), x);

	return isnan(x) ? 0 : unit;
}

BUILTIN real smoothstep(real low, real high, real x)
{
	real t = clamp((x - low) / (high - low), (real)0, (real)1);

	return t * t * mad(t, (real)-2, (real)3);
}

BUILTIN real nan(bits code)
{
	return as_real(as_bits(REAL_INFINITY) | (bits)1 << (FRACTION_BITS - 1) | code);
}

BUILTIN real nextafter(real x, real y)
{
	real least = copysign(as_real((bits)1), y);
	real next = as_real(as_bits(x) + ((x < y) == (x > 0) ? 1 : -1));

	next = x == 0 ? least : next;
	next = x == y ? y : next;
	return isunordered(x, y) ? REAL_NAN : next;
}

BUILTIN real fract_stored(real x)
{
	return floor(x);
}

BUILTIN real fract(real x)
{
	real zero = copysign((real)0, x);
	real fraction = min(x - floor(x), as_real(as_bits((real)1) - 1));

	return (x == 0) | isinf(x) ? zero : fraction;
}

BUILTIN real modf_stored(real x)
{
	return trunc(x);
}

BUILTIN real modf(real x)
{
	real fraction = x - trunc(x);

	return copysign(isinf(x) ? 0 : fraction, x);
}

static real normalised(real x)
{
	return x * (fabs(x) < REAL_MIN ? power_of_two(FRACTION_BITS) : 1);
}

/* For a finite @x that is not 0. */
static int exponent_of(real x)
{
	int biased = as_bits(fabs(normalised(x))) >> FRACTION_BITS;

	return biased - MAX_EXPONENT - (fabs(x) < REAL_MIN ? FRACTION_BITS : 0);
}

static bool has_exponent(real x)
{
	return (x != 0) & isfinite(x);
}

BUILTIN int ilogb(real x)
{
	int exponent = exponent_of(x), otherwise = x == 0 ? FP_ILOGB0 : FP_ILOGBNAN;

	return has_exponent(x) ? exponent : otherwise;
}

BUILTIN real logb(real x)
{
	real exponent = exponent_of(x), size = fabs(x);

	return has_exponent(x) ? exponent : x == 0 ? -REAL_INFINITY : size;
}

BUILTIN int frexp_stored(real x)
{
	int exponent = exponent_of(x) + 1;

	return has_exponent(x) ? exponent : 0;
}

BUILTIN real frexp(real x)
{
	real fraction =
		as_real((as_bits(normalised(x)) & ~as_bits(REAL_INFINITY)) | as_bits((real)0.5));

	return has_exponent(x) ? fraction : x;
}

/* Steps down stop a significand short of the denormals, so that only the last product rounds. */
BUILTIN real ldexp(real x, int n)
{
#pragma unroll
	for (int i = 0; i < 2; i++) {
		int step = n > MAX_EXPONENT ? MAX_EXPONENT :
			   n < MIN_EXPONENT ? MIN_EXPONENT + FRACTION_BITS + 1 :
					      0;

		x *= power_of_two(step);
		n -= step;
	}
	return x * power_of_two(clamp(n, MIN_EXPONENT, MAX_EXPONENT));
}

/* The bits of quotient that one step of a long division finds: few enough to be exact in an int. */
#define QUOTIENT_BITS (REAL_BITS == 32 ? 21 : 30)

struct division {
	real remainder;
	uint quotient; /* its low bits */
};

static bool is_divisible(real x, real y)
{
	return isfinite(x) & (fabs(y) > 0);
}

/* Of the magnitudes, truncating. Each step is exact, and most divisions take one. */
static struct division divide(real x, real y)
{
	real divisor = fabs(y), rest = is_divisible(x, y) ? fabs(x) : REAL_NAN;
	uint quotient = 0;

	while (rest >= divisor) {
		real scaled = divisor, digit = rest / divisor;
		int shift = 0;
		bool overshot;

		if (RARELY(digit > power_of_two(QUOTIENT_BITS))) {
			shift = exponent_of(rest) - exponent_of(divisor) - (QUOTIENT_BITS - 1);
			scaled = ldexp(divisor, shift);
			digit = rest / scaled;
		}
		digit = trunc(digit);
		rest = fma(-digit, scaled, rest);
		overshot = rest < 0;
		rest += overshot ? scaled : 0;
		quotient += shift < 32 ? (uint)((int)digit - overshot) << shift : 0;
	}
	return (struct division){ rest, quotient };
}

static struct division divide_to_nearest(real x, real y)
{
	struct division result = divide(x, y);
	real excess = fabs(y) - result.remainder;
	bool rounds_up =
		(result.remainder > excess) | ((result.remainder == excess) & result.quotient);

	result.remainder = rounds_up ? -excess : result.remainder;
	result.quotient += rounds_up;
	return result;
}

BUILTIN real fmod(real x, real y)
{
	return flip_sign(divide(x, y).remainder, x);
}

BUILTIN real remainder(real x, real y)
{
	return flip_sign(divide_to_nearest(x, y).remainder, x);
}

BUILTIN real remquo(real x, real y)
{
	return remainder(x, y);
}

BUILTIN int remquo_stored(real x, real y)
{
	int quotient = divide_to_nearest(x, y).quotient & 0x7f;

	return signbit(flip_sign(x, y)) ? -quotient : quotient;
}
