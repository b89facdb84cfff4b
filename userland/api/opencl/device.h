/* SPDX-License-Identifier: MIT */
/* Devices: one for each engine, and the host's tiles as sub-devices. */
#ifndef MICA_API_OPENCL_DEVICE_H
#define MICA_API_OPENCL_DEVICE_H

#include "api/opencl/handle.h"
#include "runtime/device.h"

#define CL_MICA_QUEUE_PROPERTIES \
	(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
#define CL_MICA_MUTABLE_FIELDS                                                         \
	(CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR | \
	 CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |      \
	 CL_MUTABLE_DISPATCH_EXEC_INFO_KHR)
/* In pixels, of the rows and the address of an image that is made from a buffer. */
#define CL_MICA_IMAGE_ALIGNMENT 1

struct _cl_device_id {
	struct cl_handle handle;
	struct mica_device *dev;
	cl_device_id parent; /* the root device, which is never freed, or NULL */
	size_t partition_bytes;
	cl_device_partition_property partition[]; /* how a sub-device was asked for */
};

/* For the root devices, which may be older than the loader. */
void cl_devices_set_dispatch_data(void *data);
cl_device_type cl_type_of_device(cl_device_id device);
/* The root devices that are of @type, or the error that says why there are none. */
cl_int cl_devices_of_type(cl_device_type type, cl_device_id devices[ENGINE_COUNT], cl_uint *count);

static inline bool cl_device_can_partition(cl_device_id device)
{
	return device->dev->tile_count > 1;
}

/* Each gives the tiles. */
static inline cl_device_affinity_domain cl_affinity_domains(cl_device_id device)
{
	if (!cl_device_can_partition(device))
		return 0;
	return CL_DEVICE_AFFINITY_DOMAIN_NUMA | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE |
	       (device->dev->tiles_are_caches ? CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE : 0);
}

#endif
