// SPDX-License-Identifier: MIT
/* The functions that the other transcendental ones are built on, for any processor. */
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
BINARY_FROM_SLEEF(pow, u10)
