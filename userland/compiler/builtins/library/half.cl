// SPDX-License-Identifier: MIT
/* The functions on halves that would be wrong if computed with floats. */
#include "builtin.h"

#define HALF_SIGN 0x8000
#define HALF_QUIET_NAN 0x7e00

/* A float would round the sum once too often. */
BUILTIN half fma(half x, half y, half z)
{
	return convert_half((double)x * (double)y + (double)z);
}

BUILTIN half nan(ushort code)
{
	return as_half((ushort)(HALF_QUIET_NAN | code));
}

BUILTIN half nextafter(half x, half y)
{
	ushort next = as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1);

	next = x == 0 ? (as_ushort(y) & HALF_SIGN) | 1 : next;
	next = x == y ? as_ushort(y) : next;
	return as_half((ushort)(isunordered(x, y) ? HALF_QUIET_NAN : next));
}

BUILTIN half fract_stored(half x)
{
	return floor(x);
}

BUILTIN half fract(half x)
{
	half zero = as_half((ushort)(as_ushort(x) & HALF_SIGN));
	half fraction = min(x - floor(x), 1 - HALF_EPSILON / 2);

	return (x == 0) | isinf(x) ? zero : fraction;
}
