// SPDX-License-Identifier: MIT
/*
 * A layer for the OpenCL loader, which sits between an application and any driver. It writes the
 * name of the device that ran the first kernel to the file that BENCH_DEVICE_FILE names, so an
 * application that fell back to its CPU code leaves no file. With BENCH_AS_GPU set, it also shows
 * every device as a GPU, for applications that ignore CPUs.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

static const cl_icd_dispatch *driver;
static cl_icd_dispatch layer;

static void record_device(cl_command_queue queue)
{
	const char *path = getenv("BENCH_DEVICE_FILE");
	cl_device_id device;
	char name[256];
	FILE *file;

	if (!path ||
	    driver->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
					  NULL) ||
	    driver->clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL))
		return;
	file = fopen(path, "we");
	if (!file || fputs(name, file) < 0 || fclose(file))
		err(2, "%s", path);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offset, const size_t *global, const size_t *local,
		     cl_uint wait_count, const cl_event *waits, cl_event *event)
{
	static atomic_bool recorded;
	cl_int error = driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
						      local, wait_count, waits, event);

	if (!error && !recorded && !atomic_exchange(&recorded, 1))
		record_device(queue);
	return error;
}

static cl_int describe_as_gpu(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	cl_int error = driver->clGetDeviceInfo(device, name, size, value, size_ret);

	if (!error && name == CL_DEVICE_TYPE && value)
		*(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
	return error;
}

EXPORT cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret)
{
	if (name != CL_LAYER_API_VERSION || (value && size < sizeof(cl_layer_api_version)))
		return CL_INVALID_VALUE;
	if (value)
		*(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
	if (size_ret)
		*size_ret = sizeof(cl_layer_api_version);
	return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
			  cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
	/* The loader fills the entries that a layer leaves null from the table below it. */
	driver = target_dispatch;
	layer.clEnqueueNDRangeKernel = launch;
	if (getenv("BENCH_AS_GPU"))
		layer.clGetDeviceInfo = describe_as_gpu;
	*num_entries_ret = sizeof(layer) / sizeof(void *);
	if (*num_entries_ret > num_entries)
		*num_entries_ret = num_entries;
	*layer_dispatch_ret = &layer;
	return CL_SUCCESS;
}
