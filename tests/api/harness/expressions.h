/* SPDX-License-Identifier: MIT */
/*
 * Evaluating OpenCL C expressions over many operands. On the host every number is a long double,
 * which holds each value of each OpenCL type exactly.
 */
#ifndef MICA_TESTS_API_HARNESS_EXPRESSIONS_H
#define MICA_TESTS_API_HARNESS_EXPRESSIONS_H

#include "opencl.h"
#include "tests/scalar_types.h"

/* A multiple of every vector width, and of the sizes of groups that tests use. */
#define SAMPLES 2880

typedef long double number;

/* The integer type of the same size. */
enum scalar integer_like(enum scalar type, bool is_signed);
number lowest(enum scalar type);
number highest(enum scalar type);
/* The value of the integer @type that has the low bits of @value. */
number wrap(enum scalar type, __int128 value);
/* The distance between values of the real @type around @value. */
number ulp(enum scalar type, number value);
/* Round to a real type, with rintl, truncl, ceill or floorl. */
number round_to(enum scalar type, number value, number (*direction)(number));

/* The same sequence in every run. */
uint64_t random_bits(void);

/*
 * A kernel that evaluates expressions of x, y and z, which have the type T, and of n, an int. Each
 * is a vector of @width elements, and an expression may spell that as '#': "convert_int#(x)".
 */
struct evaluation {
	enum scalar type;
	unsigned int width;
	size_t group_size; /* 0 for any */
	const char *preamble; /* comes just before the kernel */
	const char *options;
	number x[SAMPLES], y[SAMPLES], z[SAMPLES], n[SAMPLES];

	unsigned int count;
	struct result {
		char *expression;
		enum scalar type;
		number values[SAMPLES];
	} *results;
};

/* The operands are every pair of the type's edge cases, then random values of all sizes. */
struct evaluation *begin_evaluation(enum scalar type, unsigned int width);
__attribute__((format(printf, 3, 4))) void
add_expression(struct evaluation *evaluation, enum scalar type, const char *format, ...);
void evaluate(struct evaluation *evaluation);
void end_evaluation(struct evaluation *evaluation);

/* Fail unless a sample of a result is within @ulps of @expected, or for 0 is just that. */
void check_result(const struct evaluation *evaluation, unsigned int result, size_t sample,
		  number expected, number ulps);

#endif
