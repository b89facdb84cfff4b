// SPDX-License-Identifier: MIT
/*
 * The functions of fused.cl, angles.cl and derived.cl, for processors that cannot run those. Each uses
 * SLEEF's fastest form within OpenCL's error bound, and covers the ends of the range where that form
 * is not defined.
 */
#include "real.h"

FROM_SLEEF(exp2, u10)
FROM_SLEEF(exp10, u10)
FROM_SLEEF(log, u10)
FROM_SLEEF(log2, u10)
FROM_SLEEF(log10, u10)
FROM_SLEEF(sin, u35)
FROM_SLEEF(cos, u35)
FROM_SLEEF(tanh, u35)
FROM_SLEEF(tan, u35)
FROM_SLEEF(acos, u35)
FROM_SLEEF(asin, u35)
FROM_SLEEF(atan, u35)
FROM_SLEEF(erf, u10)
FROM_SLEEF(atanh, u10)
FROM_SLEEF(cbrt, u10)
FROM_SLEEF(erfc, u15)
FROM_SLEEF(expm1, u10)
BINARY_FROM_SLEEF(hypot, u35)
BINARY_FROM_SLEEF(atan2, u35)

USE_SLEEF(acos, u10, real);
USE_SLEEF(asin, u10, real);
USE_SLEEF(atan, u10, real);
USE_SLEEF(atan2, u10, real, real);
USE_SLEEF(acosh, u10, real);
USE_SLEEF(asinh, u10, real);
USE_SLEEF(cosh, u35, real);
USE_SLEEF(cospi, u05, real);
USE_SLEEF(log1p, u10, real);
USE_SLEEF(sinh, u35, real);
USE_SLEEF(sinpi, u05, real);
USE_SLEEF(exp, u10, real);
USE_SLEEF(pow, u10, real, real);

/* SLEEF's exp and pow overflow a little too soon, so there they give the result's square root. */
BUILTIN real exp(real x)
{
	bool is_large = x > BY_TYPE(88.7, 709.78);
	real value = sleef_exp_u10(is_large ? x / 2 : x);

	return is_large ? value * value : value;
}

BUILTIN real pow(real x, real y)
{
	real power = sleef_pow_u10(x, y);

	if (RARELY(isinf(power) && fabs(y) > 0.5f)) {
		real root = sleef_pow_u10(fabs(x), y / 2);

		power = copysign(root * root, power);
	}
	return with_plain_powers(x, y, power);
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
