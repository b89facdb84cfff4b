/* SPDX-License-Identifier: MIT */
/* Devices: the CPU, its tiles as sub-devices, and a card. */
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

#define CL_MICA_ROOT_DEVICES 2

cl_device_type cl_type_of_device(cl_device_id device);
/* The root devices that are of @type, or the error that says why there are none. */
cl_int cl_devices_of_type(cl_device_type type, cl_device_id devices[CL_MICA_ROOT_DEVICES],
			  cl_uint *count);

static inline bool cl_device_can_partition(cl_device_id device)
{
	return device->gpu->tile_count > 1;
}

#endif
