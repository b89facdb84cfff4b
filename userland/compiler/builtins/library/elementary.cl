// SPDX-License-Identifier: MIT
/* The functions of fused.cl, for processors that cannot run those. */
#include "real.h"

FROM_SLEEF(exp, u10)
FROM_SLEEF(exp2, u10)
FROM_SLEEF(exp10, u10)
FROM_SLEEF(log, u10)
FROM_SLEEF(log2, u10)
FROM_SLEEF(log10, u10)
FROM_SLEEF(sin, u35)
FROM_SLEEF(cos, u35)
FROM_SLEEF(tanh, u35)
FROM_SLEEF(tan, u35)
FROM_SLEEF(erf, u10)

USE_SLEEF(pow, u10, real, real);

BUILTIN real pow(real x, real y)
{
	return with_plain_powers(x, y, sleef_pow_u10(x, y));
}
