// SPDX-License-Identifier: MIT
/*
 * y += a * x, through OpenCL.
 *
 *	cc examples/opencl.c -lOpenCL -o saxpy
 *	mica run ./saxpy examples/saxpy.cl
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <err.h>
#include <stdio.h>

#define COUNT 1024

static cl_int status;

#define CHECK(call) ((status = (call)) ? errx(1, "%s gave %d", #call, status) : (void)0)
/* For a call that returns an object, and its status in its last parameter. */
#define CREATE(object, call) ((object = (call)) ? (void)0 : errx(1, "%s gave %d", #call, status))

int main(int argc, char **argv)
{
	static char text[1 << 16];
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
	float x[COUNT], y[COUNT], a = 2;
	const char *source = text;
	size_t items = COUNT;
	cl_platform_id platform;
	cl_device_id device;
	cl_context context;
	cl_command_queue queue;
	cl_program program;
	cl_kernel kernel;
	cl_mem x_buffer, y_buffer;

	if (!file || !fread(text, 1, sizeof(text) - 1, file))
		errx(2, "give the path of saxpy.cl");
	fclose(file);
	for (int i = 0; i < COUNT; i++) {
		x[i] = (float)i;
		y[i] = 1;
	}

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	CREATE(context, clCreateContext(NULL, 1, &device, NULL, NULL, &status));
	CREATE(queue, clCreateCommandQueueWithProperties(context, device, NULL, &status));
	CREATE(program, clCreateProgramWithSource(context, 1, &source, NULL, &status));
	CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	CREATE(kernel, clCreateKernel(program, "saxpy", &status));
	CREATE(x_buffer, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(x), x, &status));
	CREATE(y_buffer, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(y), y, &status));

	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &y_buffer));
	CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &x_buffer));
	CHECK(clSetKernelArg(kernel, 2, sizeof(a), &a));
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
	CHECK(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, sizeof(y), y, 0, NULL, NULL));
	printf("y[%d] = %g\n", COUNT - 1, y[COUNT - 1]);

	CHECK(clReleaseMemObject(x_buffer));
	CHECK(clReleaseMemObject(y_buffer));
	CHECK(clReleaseKernel(kernel));
	CHECK(clReleaseProgram(program));
	CHECK(clReleaseCommandQueue(queue));
	CHECK(clReleaseContext(context));
	return 0;
}
