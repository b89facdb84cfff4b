/* SPDX-License-Identifier: MIT */
/* Polynomials whose terms are in a table, from the constant one up. */
#ifndef MICA_LIBRARY_POLYNOMIAL_H
#define MICA_LIBRARY_POLYNOMIAL_H

#include "real.h"

#define POLYNOMIAL(terms, x) horner(terms, sizeof(terms) / sizeof(real), x)

static real horner(constant real *terms, int count, real x)
{
	real sum = terms[count - 1];

	for (int i = count - 2; i >= 0; i--)
		sum = fma(sum, x, terms[i]);
	return sum;
}

#endif
