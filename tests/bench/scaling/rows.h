/* SPDX-License-Identifier: MIT */
/* The rows of the scaling benchmark, and the OpenCL objects that they share. */
#ifndef MICA_TESTS_BENCH_SCALING_ROWS_H
#define MICA_TESTS_BENCH_SCALING_ROWS_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "tests/bench/device.h"

struct row {
	const char *name; /* NULL at the end of a table */
	void (*run)(int count);
	int usual;
};

extern const struct row program_rows[], command_rows[], object_rows[], level_zero_rows[];

/* It adds 1 to a byte for each of its items, of which there may be ten million. */
extern cl_kernel touch;

/* Call a function whose last parameter is errcode_ret, leaving that one out. */
#define CREATE(function, ...)                                           \
	({                                                              \
		cl_int created_;                                        \
		__auto_type object_ = function(__VA_ARGS__, &created_); \
		CHECK(created_);                                        \
		object_;                                                \
	})

#endif
