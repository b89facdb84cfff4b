// SPDX-License-Identifier: MIT
/* Rows for the size of programs and of launches. */
#include <stdio.h>

#include "rows.h"

/* @head, @count times @line with its number, and @tail. */
static cl_program build_repeated(const char *head, const char *line, int count, const char *tail)
{
	cl_program program;
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	fputs(head, file);
	for (int i = 0; i < count; i++)
		fprintf(file, line, i, i + 1);
	fputs(tail, file);
	fclose(file);
	program = build(text, "");
	free(text);
	return program;
}

static void statements(int count)
{
	clReleaseProgram(build_repeated(
		"kernel void k(global uint *p) { uint x = p[get_global_id(0)];\n",
		"x = x * x + (x >> 3) + %d;\n", count, "p[get_global_id(0)] = x; }"));
}

static void kernels(int count)
{
	clReleaseProgram(build_repeated(
		"", "kernel void k%d(global int *p) { p[get_global_id(0)] *= %d; }\n", count, ""));
}

static void nested_loops(int count)
{
	clReleaseProgram(
		build_repeated("kernel void k(global uint *p) { uint x = p[get_global_id(0)];\n",
			       "for (int i%1$d = 0; i%1$d < p[%2$d]; i%1$d++)\n", count,
			       "x = x * x + 1; p[get_global_id(0)] = x; }"));
}

static void launch(cl_kernel kernel, size_t items, size_t group)
{
	CHECK(clEnqueueNDRangeKernel(device.queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
	CHECK(clFinish(device.queue));
}

static void work_items(int count)
{
	launch(touch, count, 64);
}

static void local_bytes(int count)
{
	static cl_kernel share;

	if (!share)
		share = CREATE(
			clCreateKernel,
			build_repeated(
				"kernel void k(local volatile int *p, int bytes)\n"
				"{ for (int i = get_local_id(0); i < bytes / 4; i += 64) p[i] = i; }",
				"", 0, ""),
			"k");
	CHECK(clSetKernelArg(share, 0, count, NULL));
	CHECK(clSetKernelArg(share, 1, sizeof(count), &count));
	launch(share, 64 * 64, 64);
}

static void private_bytes(int count)
{
	static cl_kernel built[2];
	static int counts[2];
	int slot = counts[0] && counts[0] != count;
	char source[256];

	if (!built[slot]) {
		snprintf(source, sizeof(source),
			 "kernel void k(void) { volatile int x[%d / 4];\n"
			 "for (int i = 0; i < sizeof(x) / 4; i++) x[i] = i; }",
			 count);
		built[slot] = clCreateKernel(build_repeated(source, "", 0, ""), "k", NULL);
		counts[slot] = count;
	}
	launch(built[slot], 64 * 64, 64);
}

/* Each has variables, and so code, of its own. */
static void loaded_programs(int count)
{
	static unsigned char *binary;
	static size_t size;
	cl_program *all = calloc(count, sizeof(cl_program));

	if (!binary) {
		const char *source = "global int calls; kernel void k(void) { calls++; }";
		cl_program program =
			CREATE(clCreateProgramWithSource, device.context, 1, &source, NULL);

		CHECK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
		CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size,
				       NULL));
		binary = malloc(size);
		CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binary), &binary,
				       NULL));
	}
	for (int i = 0; i < count; i++)
		all[i] = CREATE(clCreateProgramWithBinary, device.context, 1, &device.id, &size,
				(const unsigned char **)&binary, NULL);
	for (int i = 0; i < count; i++)
		CHECK(clReleaseProgram(all[i]));
	free(all);
}

const struct row program_rows[] = {
	{ "statements in a kernel", statements, 500 },
	{ "kernels in a program", kernels, 20 },
	{ "nested loops", nested_loops, 4 },
	{ "work-items", work_items, 1 << 20 },
	{ "bytes of local memory", local_bytes, 64 << 10 },
	{ "bytes of private memory", private_bytes, 1 << 10 },
	{ "loaded programs", loaded_programs, 100 },
	{},
};
