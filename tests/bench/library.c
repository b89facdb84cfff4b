// SPDX-License-Identifier: MIT
/* Kernels that others wrote: CLBlast's and PyOpenCL's. Without the library, a row stays empty. */
#include <dlfcn.h>
#include <stdio.h>

#include "race.h"

#define ORDER 768
/* From CLBlast's C interface. */
#define ROW_MAJOR 101
#define NOT_TRANSPOSED 111

static int (*sgemm)(int layout, int a_transpose, int b_transpose, size_t m, size_t n, size_t k,
		    float alpha, cl_mem a, size_t a_offset, size_t a_stride, cl_mem b,
		    size_t b_offset, size_t b_stride, float beta, cl_mem c, size_t c_offset,
		    size_t c_stride, cl_command_queue *queue, cl_event *event);
static float a[ORDER][ORDER], b[ORDER][ORDER], c[ORDER][ORDER];
static cl_mem matrices[3];

static double time_gemm(const struct contest *contest)
{
	double start = now();

	CHECK(sgemm(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, ORDER, ORDER, ORDER, 1, matrices[0],
		    0, ORDER, matrices[1], 0, ORDER, 0, matrices[2], 0, ORDER, &device.queue,
		    NULL));
	return finish(start);
}

/* Return the time of the first call, which builds the program. */
static double start_gemm(void)
{
	double seconds;
	void *library;

	/* The driver comes first, as it may bring a newer C++ library than CLBlast would. */
	open_device();
	library = dlopen("libclblast.so.1", RTLD_NOW);
	if (!library)
		withdraw();
	sgemm = dlsym(library, "CLBlastSgemm");
	/* Small integers keep every sum exact. */
	for (int i = 0; i < ORDER * ORDER; i++) {
		a[i / ORDER][i % ORDER] = random_bits() >> 29;
		b[i / ORDER][i % ORDER] = random_bits() >> 29;
	}
	matrices[0] = buffer_of(sizeof(a), a);
	matrices[1] = buffer_of(sizeof(b), b);
	matrices[2] = buffer_of(sizeof(c), NULL);
	seconds = time_gemm(NULL);

	read_back(matrices[2], c, sizeof(c));
	for (int i = 0; i < ORDER; i++) {
		for (int k = 0; k < ORDER; k++)
			for (int j = 0; j < ORDER; j++)
				c[i][j] -= a[i][k] * b[k][j];
		for (int j = 0; j < ORDER; j++)
			if (c[i][j] != 0)
				forfeit("element %d, %d is off by %g", i, j, c[i][j]);
	}
	return seconds;
}

static void prepare_gemm(const struct contest *contest)
{
	start_gemm();
}

int first_gemm(void)
{
	printf("%.9f\n", start_gemm());
	return 0;
}

static double time_gemm_build(const struct contest *contest)
{
	double seconds;

	use_new_caches();
	seconds = run_for_number((char *[]){ (char *)own_path(), "--first-gemm", NULL }, 0);
	remove_caches();
	return seconds;
}

static double time_pyopencl(const struct contest *contest)
{
	return run_for_number(
		(char *[]){ "tests/bench/pyopencl_algorithms.py", contest->data, NULL }, 0);
}

const struct contest library_contests[] = {
	{ "clblast_gemm", "GFLOP/s", 1e-9, prepare_gemm, time_gemm,
	  .work = 2.0 * ORDER * ORDER * ORDER },
	{ "clblast_build", "s", 1, NULL, time_gemm_build, .slow = true },
	{ "pyopencl_scan", "ms", 1e3, NULL, time_pyopencl, .slow = true, .data = "scan" },
	{ "pyopencl_sort", "ms", 1e3, NULL, time_pyopencl, .slow = true, .data = "sort" },
	{},
};
