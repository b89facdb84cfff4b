// SPDX-License-Identifier: MIT
/*
 * Heat spreading along a rod, by a programmer who waits after everything. It prints its result and
 * its time. Usage: solver ROUNDS CELLS [LINE...], where each LINE names a wait to leave out.
 */
#include <time.h>

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include "tests/trace/script.h"

#define STEPS 6

static const char *source =
	"kernel void diffuse(global const float *from, global float *to)\n"
	"{\n"
	"	size_t i = get_global_id(0), last = get_global_size(0) - 1;\n"
	"	to[i] = (from[i ? i - 1 : 0] + 2 * from[i] + from[min(i + 1, last)]) / 4;\n"
	"}\n"
	"kernel void cool(global const float *from, global float *to)\n"
	"{\n"
	"	to[get_global_id(0)] = from[get_global_id(0)] * 0.999f;\n"
	"}\n";

static char **left_out;

static bool is_kept(int line)
{
	for (char **word = left_out; *word; word++)
		if (strtol(*word, NULL, 10) == line)
			return false;
	return true;
}

#define WAIT(call) CHECK(is_kept(__LINE__) ? call : 0)

static cl_command_queue compute, transfer;
static cl_kernel diffuse, cool;
static cl_mem rod, scratch;
static size_t cells;

static void run_round(float *host)
{
	cl_event cooled, stepped;

	CHECK(clEnqueueWriteBuffer(compute, rod, false, 0, cells * sizeof(*host), host, 0, NULL,
				   NULL));
	WAIT(clFinish(compute)); /* needed */
	memset(host, 0, cells * sizeof(*host));
	for (int step = 0; step < STEPS; step++) {
		CHECK(clEnqueueNDRangeKernel(compute, diffuse, 1, NULL, &cells, NULL, 0, NULL,
					     NULL));
		WAIT(clFinish(compute)); /* redundant */
		CHECK(clEnqueueNDRangeKernel(compute, cool, 1, NULL, &cells, NULL, 0, NULL,
					     &cooled));
		WAIT(clWaitForEvents(1, &cooled)); /* redundant */
		clReleaseEvent(cooled);
	}
	CHECK(clEnqueueNDRangeKernel(compute, diffuse, 1, NULL, &cells, NULL, 0, NULL, &stepped));
	CHECK(clFlush(compute));
	CHECK(clEnqueueReadBuffer(transfer, scratch, false, 0, cells * sizeof(*host), host, 1,
				  &stepped, NULL));
	WAIT(clFinish(transfer)); /* needed */
	clReleaseEvent(stepped);
	host[cells / 2] += 100;
}

static cl_kernel make_kernel(cl_program program, const char *name, cl_mem from, cl_mem to)
{
	cl_kernel kernel = clCreateKernel(program, name, NULL);

	CHECK(clSetKernelArg(kernel, 0, sizeof(from), &from));
	CHECK(clSetKernelArg(kernel, 1, sizeof(to), &to));
	return kernel;
}

int main(int argc, char **argv)
{
	struct timespec start, end;
	cl_platform_id platform;
	cl_device_id device;
	cl_context context;
	cl_program program;
	double sum = 0;
	float *host;

	CHECK(argc < 3);
	cells = strtoul(argv[2], NULL, 10);
	left_out = argv + 3;
	CHECK(!(host = calloc(cells, sizeof(*host))));
	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	compute = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	transfer = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	rod = clCreateBuffer(context, 0, cells * sizeof(*host), NULL, NULL);
	scratch = clCreateBuffer(context, 0, cells * sizeof(*host), NULL, NULL);
	diffuse = make_kernel(program, "diffuse", rod, scratch);
	cool = make_kernel(program, "cool", scratch, rod);

	/* Some drivers compile at the first launch. */
	run_round(host);
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long round = strtol(argv[1], NULL, 10); round > 1; round--)
		run_round(host);
	clock_gettime(CLOCK_MONOTONIC, &end);
	for (size_t i = 0; i < cells; i++)
		sum += host[i] * (double)(i % 7);
	printf("%.17g %.6f\n", sum,
	       end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) * 1e-9);

	free(host);
	return clReleaseKernel(diffuse) || clReleaseKernel(cool) || clReleaseProgram(program) ||
	       clReleaseMemObject(rod) || clReleaseMemObject(scratch) ||
	       clReleaseCommandQueue(compute) || clReleaseCommandQueue(transfer) ||
	       clReleaseContext(context);
}
