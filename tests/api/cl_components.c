// SPDX-License-Identifier: MIT
/* Items that write different components of one vector do not undo each other's work. */
#include "harness/opencl.h"

#define ITEMS 64

/* Each makes word n of 16 vectors n. Four items share a vector. */
static const char source[] =
	"#define SHARE(name, T, ...) kernel void name(global T *out) { \\\n"
	"	int id = get_global_id(0), i = id / 4, k = id % 4; \\\n"
	"	local T own[16]; \\\n"
	"	SPACE T *v = ARRAY; \\\n"
	"	if (!k) v[i] = 0; \\\n"
	"	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \\\n"
	"	__VA_ARGS__; \\\n"
	"	barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \\\n"
	"	if (!k) out[i] = v[i]; }\n"
	"SHARE(subscript, int4, v[i][k] = 4 * i + k)\n"
	"SHARE(compound, int4, v[i][k] += 4 * i + k)\n"
	"SHARE(is_volatile, int4, ((volatile SPACE int4 *)v)[i][k] = 4 * i + k)\n"
	"SHARE(bytes, uchar16, v[i][4 * k] = 4 * i + k)\n"
	"SHARE(swizzles, int4, if (k == 0) v[i].wx = (int2)(4 * i + 3, 4 * i);\n"
	"	if (k == 1) v[i].lo.y = 4 * i + 1; if (k == 2) v[i].hi.even = 4 * i + 2)\n"
	"SHARE(three, int3, if (k < 3) v[i][k] = 4 * i + k)\n";

static const struct {
	const char *name;
	int components;
} kernels[] = {
	{ "subscript", 4 }, { "compound", 4 }, { "is_volatile", 4 },
	{ "bytes", 4 },	    { "swizzles", 4 }, { "three", 3 },
};

static void check_space(const char *options)
{
	cl_program program = build_program(source, options);

	for (size_t i = 0; i < COUNT_OF(kernels); i++) {
		cl_kernel kernel = create_checked(clCreateKernel, program, kernels[i].name);
		cl_int words[ITEMS];
		cl_mem out = make_buffer(sizeof(words), NULL);

		set_argument(kernel, 0, out);
		run_kernel(kernel, ITEMS, ITEMS);
		read_buffer(out, words, sizeof(words));
		for (int id = 0; id < ITEMS; id++)
			if (id % 4 < kernels[i].components && words[id] != id)
				fail_msg("%s left %d in word %d", kernels[i].name, words[id], id);
		assert_cl(clReleaseMemObject(out));
		assert_cl(clReleaseKernel(kernel));
	}
	assert_cl(clReleaseProgram(program));
}

static void items_share_a_global_vector(void **state)
{
	check_space("-DSPACE=global -DARRAY=out");
}

static void items_share_a_local_vector(void **state)
{
	check_space("-DSPACE=local -DARRAY=own");
}

static void items_share_a_vector_through_generic_pointers(void **state)
{
	check_space("-cl-std=CL3.0 -DSPACE=generic -DARRAY=out");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_share_a_global_vector),
		cmocka_unit_test(items_share_a_local_vector),
		cmocka_unit_test(items_share_a_vector_through_generic_pointers),
	};

	return run_opencl_tests(tests, argc, argv);
}
