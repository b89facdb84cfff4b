/* SPDX-License-Identifier: MIT */
/* Kernels. */
#ifndef MICA_API_OPENCL_KERNEL_H
#define MICA_API_OPENCL_KERNEL_H

#include "api/opencl/program.h"
#include "api/opencl/request.h"
#include "runtime/program/kernel.h"

struct _cl_kernel {
	struct cl_handle handle;
	cl_program program; /* held */
	/* Any of the instances. They agree in their arguments' kinds and sizes. */
	struct mica_kernel *first;
	cl_uint kept_arguments; /* it holds the memory objects of the first so many */
	/* One for each of the program's devices; NULL where that has no executable. */
	struct mica_kernel *instances[];
};

/* The instance that runs on @device: its own, or else its parent's. NULL if there is neither. */
struct mica_kernel *cl_kernel_instance(cl_kernel kernel, cl_device_id device);
/* It must have an instance for @device. */
bool cl_kernel_lacks_arguments(cl_kernel kernel, cl_device_id device);
/* For a clone whose arguments are final: hold its memory objects, as an enqueued launch does. */
void cl_kernel_keep_arguments(cl_kernel kernel);
/* Check that @kernel is a kernel with argument number @index. */
cl_int cl_check_argument_index(cl_kernel kernel, cl_uint index);
/* Check a launch, whose sizes are as clEnqueueNDRangeKernel takes them, and submit it. */
cl_int cl_request_launch(const struct cl_request *request, cl_kernel kernel, cl_uint dimensions,
			 const size_t *offset, const size_t *global, const size_t *local);

#endif
