/* SPDX-License-Identifier: MIT */
/* For the traced programs, which run on any driver, and exit at the first error. */
#ifndef MICA_TESTS_TRACE_STANDALONE_H
#define MICA_TESTS_TRACE_STANDALONE_H

#include <err.h>
#include <stdlib.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#define CHECK(call)                                                       \
	do {                                                              \
		int status_ = (call);                                     \
		if (status_)                                              \
			errx(EXIT_FAILURE, "%s gave %d", #call, status_); \
	} while (0)

/* A context for the first device of the first platform. */
static inline cl_context open_context(cl_device_id *device)
{
	cl_platform_id platform;
	cl_context context;
	cl_int status;

	CHECK(clGetPlatformIDs(1, &platform, NULL));
	CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, device, NULL));
	context = clCreateContext(NULL, 1, device, NULL, NULL, &status);
	CHECK(status);
	return context;
}

static inline cl_program build_source(cl_context context, const char *source)
{
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);

	CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	return program;
}

#endif
