// SPDX-License-Identifier: MIT
/* The functions of fused.cl and angles.cl, for processors that cannot run those. */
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
BINARY_FROM_SLEEF(atan2, u35)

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
