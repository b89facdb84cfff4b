/* SPDX-License-Identifier: MIT */
/*
 * Evaluating OpenCL C expressions over many operands. On the host every number is a long double,
 * which holds each value of each OpenCL type exactly.
 */
#ifndef MICA_TESTS_API_HARNESS_EXPRESSIONS_H
#define MICA_TESTS_API_HARNESS_EXPRESSIONS_H

#include "opencl.h"

/* A multiple of every vector width, and of the sizes of groups that tests use. */
#define SAMPLES 2880

typedef long double number;

enum type {
	CHAR,
	UCHAR,
	SHORT,
	USHORT,
	INT,
	UINT,
	LONG,
	ULONG,
	HALF,
	FLOAT,
	DOUBLE,
	TYPE_COUNT
};

struct type_info {
	const char *name;
	int bits;
	bool is_signed;
	/* Of a real type; 0 for an integer. */
	int precision, max_exponent;
};

extern const struct type_info types[TYPE_COUNT];

/* The integer type of the same size. */
enum type integer_like(enum type type, bool is_signed);
number lowest(enum type type);
number highest(enum type type);
/* The value of the integer @type that has the low bits of @value. */
number wrap(enum type type, __int128 value);
/* The distance between values of the real @type around @value. */
number ulp(enum type type, number value);
/* Round to a real type, with rintl, truncl, ceill or floorl. */
number round_to(enum type type, number value, number (*direction)(number));

/* The same sequence in every run. */
uint64_t random_bits(void);

/*
 * A kernel that evaluates expressions of x, y and z, which have the type T, and of n, an int. Each
 * is a vector of @width elements, and an expression may spell that as '#': "convert_int#(x)".
 */
struct evaluation {
	enum type type;
	unsigned int width;
	size_t group_size; /* 0 for any */
	const char *preamble; /* comes just before the kernel */
	const char *options;
	number x[SAMPLES], y[SAMPLES], z[SAMPLES], n[SAMPLES];

	unsigned int count;
	struct result {
		char *expression;
		enum type type;
		number values[SAMPLES];
	} *results;
};

/* The operands are every pair of the type's edge cases, then random values of all sizes. */
struct evaluation *begin_evaluation(enum type type, unsigned int width);
__attribute__((format(printf, 3, 4))) void add_expression(struct evaluation *evaluation,
							  enum type type, const char *format, ...);
void evaluate(struct evaluation *evaluation);
void end_evaluation(struct evaluation *evaluation);

/* Fail unless a sample of a result is within @ulps of @expected, or for 0 is just that. */
void check_result(const struct evaluation *evaluation, unsigned int result, size_t sample,
		  number expected, number ulps);

#endif
