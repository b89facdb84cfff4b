// SPDX-License-Identifier: MIT
/* Lengths and directions of vectors of one to four elements. */
#include "real.h"

/* A smaller sum of squares may have lost bits to underflow. */
#define LEAST_SQUARE BY_TYPE(0x1p-100, 0x1p-900)

static bool is_sound(real square)
{
	return (square >= LEAST_SQUARE) & (square < REAL_INFINITY);
}

/* The factor for a vector whose sum of squares is not sound. */
static real rescue(real square)
{
	return square < LEAST_SQUARE ? BY_TYPE(0x1p90, 0x1p600) : BY_TYPE(0x1p-66, 0x1p-514);
}

#define GEOMETRIC_FUNCTIONS(vector)                                                              \
	BUILTIN real length(vector p)                                                            \
	{                                                                                        \
		real square = dot(p, p), scale = 1;                                              \
                                                                                                 \
		if (RARELY(!is_sound(square))) {                                                 \
			p *= rescue(square);                                                     \
			scale /= rescue(square);                                                 \
			square = dot(p, p);                                                      \
		}                                                                                \
		return sqrt(square) * scale;                                                     \
	}                                                                                        \
                                                                                                 \
	BUILTIN real distance(vector p, vector q)                                                \
	{                                                                                        \
		return length(p - q);                                                            \
	}                                                                                        \
                                                                                                 \
	BUILTIN vector normalize(vector p)                                                       \
	{                                                                                        \
		real square = dot(p, p);                                                         \
                                                                                                 \
		if (RARELY(!is_sound(square))) {                                                 \
			/* Infinite elements count as units, and others beside them as zeros. */ \
			vector units = isinf(p) ? copysign((vector)1, p) : 0 * p;                \
                                                                                                 \
			p *= rescue(square);                                                     \
			p = isinf(dot(p, p)) ? units : p;                                        \
			square = dot(p, p);                                                      \
			square = square == 0 ? 1 : square;                                       \
		}                                                                                \
		return p * rsqrt(square);                                                        \
	}                                                                                        \
                                                                                                 \
	BUILTIN real fast_length(vector p)                                                       \
	{                                                                                        \
		return sqrt(dot(p, p));                                                          \
	}                                                                                        \
                                                                                                 \
	BUILTIN real fast_distance(vector p, vector q)                                           \
	{                                                                                        \
		return fast_length(p - q);                                                       \
	}                                                                                        \
                                                                                                 \
	BUILTIN vector fast_normalize(vector p)                                                  \
	{                                                                                        \
		real square = dot(p, p);                                                         \
                                                                                                 \
		return p * rsqrt(square == 0 ? 1 : square);                                      \
	}

#define JOIN(name, width) name##width
#define VECTOR(name, width) JOIN(name, width)

GEOMETRIC_FUNCTIONS(real)
GEOMETRIC_FUNCTIONS(VECTOR(REAL_NAME, 2))
GEOMETRIC_FUNCTIONS(VECTOR(REAL_NAME, 3))
GEOMETRIC_FUNCTIONS(VECTOR(REAL_NAME, 4))
