// SPDX-License-Identifier: MIT
/* Integer division by zero, or of the least value by -1, gives any value and never traps. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "harness/opencl.h"
#include "tests/scalar_types.h"

#define ELEMENTS 256

/* Each kernel divides a[i] by b[i], for the elements i of its own width. */
static const char source[] =
	"#define JOIN(a, b) a##b\n"
	"#define VECTOR(type, width) JOIN(type, width)\n"
	"#define KERNEL(name, T, ...) kernel void name(global const T *a, global const T *b, \\\n"
	"	global T *q, global T *r) { size_t i = get_global_id(0); __VA_ARGS__ }\n"
	"#define DIVIDE(i) q[i] = a[i] / b[i]; r[i] = a[i] % b[i];\n"
	"KERNEL(varying, E, DIVIDE(i))\n"
	"KERNEL(pairs, VECTOR(E, 2), DIVIDE(i))\n"
	"KERNEL(sixteens, VECTOR(E, 16), DIVIDE(i))\n"
	"KERNEL(uniform, E, for (int j = 0; j < 256; j++) {\n"
	"	E quotient = a[j] / b[j], remainder = a[j] % b[j];\n"
	"	if (i == j) { q[i] = quotient; r[i] = remainder; } })\n"
	"KERNEL(guarded, E, if (b[i] != 0) { DIVIDE(i) })\n"
	/* An optimiser that takes these for impossible would drop the stores around them. */
	"KERNEL(by_literal_zero, E, if (b[i] == 0) { q[i] = a[i] / (E)0; r[i] = a[i] % (E)0; }\n"
	"	else { DIVIDE(i) })\n"
	"KERNEL(by_literal_minus_one, E, if (b[i] == (E)-1) {\n"
	"	q[i] = a[i] / (E)-1; r[i] = a[i] % (E)-1; } else { DIVIDE(i) })\n";

static const struct {
	const char *name;
	size_t width;
} kernels[] = {
	{ "varying", 1 },
	{ "pairs", 2 },
	{ "sixteens", 16 },
	{ "uniform", 1 },
	{ "guarded", 1 },
	{ "by_literal_zero", 1 },
	{ "by_literal_minus_one", 1 },
};

static __int128 element(const struct scalar_info *type, const unsigned char *bytes, size_t index)
{
	unsigned int spare = 64 - type->bits;
	uint64_t bits = 0;

	memcpy(&bits, bytes + index * (type->bits / 8), type->bits / 8);
	return type->is_signed ? (__int128)((int64_t)(bits << spare) >> spare) : (__int128)bits;
}

static void check_kernel(cl_kernel kernel, size_t width, const struct scalar_info *type)
{
	uint64_t top = UINT64_C(1) << (type->bits - 1);
	const uint64_t values[16] = { 0, 1,  -1, top, top - 1, top + 1, 2,   -2,
				      7, -7, 0,	 100, -100,    3,	top, -1 };
	unsigned char data[4][8 * ELEMENTS] = {};
	cl_mem buffers[4];

	for (size_t i = 0; i < ELEMENTS; i++) {
		memcpy(&data[0][i * (type->bits / 8)], &values[i / 16], type->bits / 8);
		memcpy(&data[1][i * (type->bits / 8)], &values[i % 16], type->bits / 8);
	}
	for (int i = 0; i < 4; i++) {
		buffers[i] = make_buffer(sizeof(data[i]), data[i]);
		set_argument(kernel, i, buffers[i]);
	}
	run_kernel(kernel, ELEMENTS / width, 0);
	for (int i = 0; i < 4; i++) {
		read_buffer(buffers[i], data[i], sizeof(data[i]));
		assert_cl(clReleaseMemObject(buffers[i]));
	}
	for (size_t i = 0; i < ELEMENTS; i++) {
		__int128 a = element(type, data[0], i), b = element(type, data[1], i);

		if (b == 0 || (b == -1 && a == -(__int128)top))
			continue;
		assert_int_equal(element(type, data[2], i), a / b);
		assert_int_equal(element(type, data[3], i), a % b);
	}
}

static void check_types(const char *extra_options)
{
	for (const struct scalar_info *type = types; type < types + HALF; type++) {
		char options[64];
		cl_program program;

		snprintf(options, sizeof(options), "-w -DE=%s %s", type->name, extra_options);
		program = build_program(source, options);
		for (size_t i = 0; i < COUNT_OF(kernels); i++) {
			cl_kernel kernel = create_checked(clCreateKernel, program, kernels[i].name);

			check_kernel(kernel, kernels[i].width, type);
			assert_cl(clReleaseKernel(kernel));
		}
		assert_cl(clReleaseProgram(program));
	}
}

static void bad_divisions_leave_their_neighbours_exact(void **state)
{
	/* cmocka's handler would turn a trap into a jump out of the driver. */
	signal(SIGFPE, SIG_DFL);
	check_types("");
}

static void bad_divisions_do_not_trap_unoptimised(void **state)
{
	signal(SIGFPE, SIG_DFL);
	check_types("-cl-opt-disable");
}

static void driver_installs_no_handler_for_division(void **state)
{
	struct sigaction action;
	cl_kernel kernel;

	signal(SIGFPE, SIG_DFL);
	kernel = build_kernel(source, "-w -DE=int", "varying");
	check_kernel(kernel, 1, &types[INT]);
	assert_int_equal(sigaction(SIGFPE, NULL, &action), 0);
	assert_true(action.sa_handler == SIG_DFL);
	assert_cl(clReleaseKernel(kernel));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bad_divisions_leave_their_neighbours_exact),
		cmocka_unit_test(bad_divisions_do_not_trap_unoptimised),
		cmocka_unit_test(driver_installs_no_handler_for_division),
	};

	return run_opencl_tests(tests, argc, argv);
}
