/* SPDX-License-Identifier: MIT */
/* The scalar types of OpenCL C, for tests that write kernels. */
#ifndef MICA_TESTS_SCALAR_TYPES_H
#define MICA_TESTS_SCALAR_TYPES_H

#include <stdbool.h>

/* Each signed integer is followed by its unsigned form, and the reals come last. */
enum scalar {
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

struct scalar_info {
	const char *name;
	int bits;
	bool is_signed;
	/* Of a real type; 0 for an integer. */
	int precision, max_exponent;
};

static const struct scalar_info types[TYPE_COUNT] = {
	{ "char", 8, true },
	{ "uchar", 8, false },
	{ "short", 16, true },
	{ "ushort", 16, false },
	{ "int", 32, true },
	{ "uint", 32, false },
	{ "long", 64, true },
	{ "ulong", 64, false },
	{ "half", 16, true, 11, 15 },
	{ "float", 32, true, 24, 127 },
	{ "double", 64, true, 53, 1023 },
};

#endif
