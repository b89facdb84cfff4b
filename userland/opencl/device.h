/* SPDX-License-Identifier: MIT */
/* Devices: the whole of mica, and its tiles as sub-devices. */
#ifndef MICA_OPENCL_DEVICE_H
#define MICA_OPENCL_DEVICE_H

#include "opencl/handle.h"
#include "runtime/gpu.h"

#define CL_MICA_QUEUE_PROPERTIES \
	(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
/* In pixels, of the rows and the address of an image that is made from a buffer. */
#define CL_MICA_IMAGE_ALIGNMENT 1

struct _cl_device_id {
	struct cl_handle handle;
	struct mica_gpu *gpu;
	cl_device_id parent; /* the root device, which is never freed, or NULL */
	size_t partition_bytes;
	cl_device_partition_property partition[]; /* how a sub-device was asked for */
};

/* NULL if the device cannot be opened. */
cl_device_id cl_root_device(void);
cl_device_type cl_root_device_type(void);
/* The root device if it is of @type, or the error that says why not. */
cl_int cl_device_of_type(cl_device_type type, cl_device_id *device);

static inline bool cl_device_can_partition(cl_device_id device)
{
	return device->gpu->tile_count > 1;
}

#endif
