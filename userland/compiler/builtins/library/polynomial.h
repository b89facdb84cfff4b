/* SPDX-License-Identifier: MIT */
/* Polynomials whose terms are in a table, from the constant one up, and the reductions before them. */
#ifndef MICA_LIBRARY_POLYNOMIAL_H
#define MICA_LIBRARY_POLYNOMIAL_H

#include "real.h"

#define POLYNOMIAL(terms, x) horner(terms, sizeof(terms) / sizeof(real), x)

#define PI ((real)M_PI)
#define PI_LOW BY_TYPE(-0x1.777a5cp-24, 0x1.1a62633145c07p-53)

/* Adding this rounds a small number to an integer, and leaves that in the sum's low bits. */
#define ROUNDER BY_TYPE(0x1.8p23, 0x1.8p52)

static real horner(constant real *terms, int count, real x)
{
	real sum = terms[count - 1];

	for (int i = count - 2; i >= 0; i--)
		sum = fma(sum, x, terms[i]);
	return sum;
}

/* Unlike clamp(), this keeps a NaN. */
static inline real within(real x, real limit)
{
	x = x > limit ? limit : x;
	return x < -limit ? -limit : x;
}

#endif
