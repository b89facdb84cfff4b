// SPDX-License-Identifier: MIT
/* What CLBlast, PyOpenCL and piglit rely on, each cut down to a small case. */
#include "harness/opencl.h"

/* CLBlast's GEMM does this in whichever precision it is asked for. */
static void intel_shuffle_takes_vectors_of_every_real_type(void **state)
{
	static const char source[] =
		"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
		"__attribute__((intel_reqd_sub_group_size(8)))\n"
		"kernel void k(global int *out) {\n"
		"	int id = get_global_id(0);\n"
		"	T value = 0;\n"
		"	value.s1 = id;\n"
		"	out[id] = intel_sub_group_shuffle(value, 7 - id % 8).s1;\n"
		"}";
	static const char *const options[] = { "-DT=half4", "-DT=float2", "-DT=double8" };
	int values[32];
	cl_mem out = make_buffer(sizeof(values), NULL);

	for (size_t i = 0; i < COUNT_OF(options); i++) {
		cl_kernel kernel = build_kernel(source, options[i], "k");

		set_argument(kernel, 0, out);
		run_kernel(kernel, COUNT_OF(values), 16);
		read_buffer(out, values, sizeof(values));
		for (size_t id = 0; id < COUNT_OF(values); id++)
			assert_int_equal(values[id], id ^ 7);
		assert_cl(clReleaseKernel(kernel));
	}
	assert_cl(clReleaseMemObject(out));
}

static void argument_info_is_there_only_when_asked_for(void **state)
{
	static const char source[] = "kernel void k(global int *counts) {}";
	cl_kernel plain = build_kernel(source, "", "k");
	cl_kernel informed = build_kernel(source, "-cl-kernel-arg-info", "k");
	char name[16];

	assert_cl_error(clGetKernelArgInfo(plain, 0, CL_KERNEL_ARG_NAME, sizeof(name), name, NULL),
			CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
	assert_cl(clGetKernelArgInfo(informed, 0, CL_KERNEL_ARG_NAME, sizeof(name), name, NULL));
	assert_string_equal(name, "counts");
	assert_cl(clReleaseKernel(plain));
	assert_cl(clReleaseKernel(informed));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intel_shuffle_takes_vectors_of_every_real_type),
		cmocka_unit_test(argument_info_is_there_only_when_asked_for),
	};

	return run_opencl_tests(tests, argc, argv);
}
