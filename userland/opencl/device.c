// SPDX-License-Identifier: MIT
#include "opencl/device.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/settings.h"
#include "opencl/error.h"
#include "opencl/platform.h"

#define KNOWN_TYPES                                                         \
	(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | \
	 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM)

static struct _cl_device_id root = {
	.handle = { .dispatch = &cl_dispatch,
		    .kind = CL_KIND_DEVICE,
		    .retained = 1,
		    .object.references = 1 },
};

static void open_root(void)
{
	root.gpu = mica_gpu_get();
}

cl_device_id cl_root_device(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, open_root);
	return root.gpu ? &root : NULL;
}

/* Unless it is told otherwise mica says CPU, so that it never displaces a real card. */
cl_device_type cl_root_device_type(void)
{
	if (mica_setting(MICA_SETTING_DEVICE_TYPE) == MICA_DEVICE_TYPE_GPU)
		return CL_DEVICE_TYPE_GPU;
	return CL_DEVICE_TYPE_CPU;
}

cl_int cl_device_of_type(cl_device_type type, cl_device_id *device)
{
	/* Some bindings widen CL_DEVICE_TYPE_ALL to 64 bits. */
	if ((cl_uint)type != CL_DEVICE_TYPE_ALL && (!type || type & ~KNOWN_TYPES))
		return CL_INVALID_DEVICE_TYPE;
	*device = cl_root_device();
	if (!*device || !(type & (CL_DEVICE_TYPE_DEFAULT | cl_root_device_type())))
		return CL_DEVICE_NOT_FOUND;
	return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
		      cl_device_id *devices, cl_uint *num_devices)
{
	cl_device_id device;
	cl_int status;

	if (platform && platform != &cl_platform)
		return CL_INVALID_PLATFORM;
	if (devices ? !num_entries : !num_devices)
		return CL_INVALID_VALUE;
	status = cl_device_of_type(device_type, &device);
	if (num_devices)
		*num_devices = status == CL_SUCCESS;
	if (devices && status == CL_SUCCESS)
		devices[0] = device;
	return status;
}

cl_int clRetainDevice(cl_device_id device)
{
	return device == &root ? CL_SUCCESS : cl_retain(device, CL_KIND_DEVICE);
}

cl_int clReleaseDevice(cl_device_id device)
{
	return device == &root ? CL_SUCCESS : cl_release(device, CL_KIND_DEVICE);
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
			       cl_ulong *host_timestamp)
{
	enum mica_status status;
	uint64_t ticks;

	if (!cl_is(device, CL_KIND_DEVICE))
		return CL_INVALID_DEVICE;
	if (!device_timestamp || !host_timestamp)
		return CL_INVALID_VALUE;
	status = mica_gpu_timestamp(device->gpu, &ticks, host_timestamp);
	if (status == MICA_OK)
		*device_timestamp = mica_gpu_ticks_to_ns(device->gpu, ticks);
	return cl_status(NULL, status);
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
	if (!cl_is(device, CL_KIND_DEVICE))
		return CL_INVALID_DEVICE;
	if (!host_timestamp)
		return CL_INVALID_VALUE;
	*host_timestamp = mica_clock_ns();
	return CL_SUCCESS;
}
