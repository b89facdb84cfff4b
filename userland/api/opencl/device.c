// SPDX-License-Identifier: MIT
#include "api/opencl/device.h"

#include <pthread.h>

#include "api/opencl/error.h"
#include "api/opencl/platform.h"
#include "base/clock.h"
#include "base/settings.h"
#include "runtime/observe/profile.h"

#define KNOWN_TYPES                                                         \
	(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | \
	 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM)

static struct _cl_device_id roots[ENGINE_COUNT];

static void open_roots(void)
{
	profile_init();
	for (unsigned int i = 0; i < ENGINE_COUNT; i++) {
		roots[i].handle = (struct cl_handle){ .dispatch = cl_dispatch,
						      .dispatch_data = cl_dispatch_data,
						      .kind = CL_KIND_DEVICE,
						      .retained = 1,
						      .object.references = 1 };
		roots[i].dev = &mica_devices[i];
	}
}

void cl_devices_set_dispatch_data(void *data)
{
	for (unsigned int i = 0; i < ENGINE_COUNT; i++)
		roots[i].handle.dispatch_data = data;
}

static bool is_root(cl_device_id device)
{
	return cl_is(device, CL_KIND_DEVICE) && !device->parent;
}

/* Unless it is told otherwise a CPU says so, so that it never displaces a real GPU. */
static cl_device_type type_of(const struct engine *engine)
{
	if (engine->caps.is_gpu || mica_setting(MICA_SETTING_DEVICE_TYPE) == MICA_DEVICE_TYPE_GPU)
		return CL_DEVICE_TYPE_GPU;
	return CL_DEVICE_TYPE_CPU;
}

cl_device_type cl_type_of_device(cl_device_id device)
{
	return type_of(device->dev->engine);
}

cl_int cl_devices_of_type(cl_device_type type, cl_device_id devices[ENGINE_COUNT], cl_uint *count)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	*count = 0;
	/* Some bindings widen CL_DEVICE_TYPE_ALL to 64 bits. */
	if ((cl_uint)type != CL_DEVICE_TYPE_ALL && (!type || type & ~KNOWN_TYPES))
		return cl_refuse(NULL, CL_INVALID_DEVICE_TYPE, "device_type %#llx is not valid",
				 (unsigned long long)type);
	pthread_once(&once, open_roots);
	/* Hardware can be slow to start, so it is probed only if its type is wanted. */
	for (unsigned int i = 0; i < ENGINE_COUNT; i++)
		if (type & (type_of(engine_list[i]) | (*count ? 0 : CL_DEVICE_TYPE_DEFAULT)) &&
		    mica_device_is_listed(i))
			devices[(*count)++] = &roots[i];
	return *count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
		      cl_device_id *devices, cl_uint *num_devices)
{
	cl_device_id found[ENGINE_COUNT];
	cl_uint count;
	cl_int status;

	if (platform && platform != &cl_platform)
		return CL_INVALID_PLATFORM;
	if (devices ? !num_entries : !num_devices)
		return cl_refuse(NULL, CL_INVALID_VALUE,
				 devices ? "num_entries is 0" : "devices and num_devices are NULL");
	status = cl_devices_of_type(device_type, found, &count);
	if (num_devices)
		*num_devices = count;
	for (cl_uint i = 0; devices && i < MIN(count, num_entries); i++)
		devices[i] = found[i];
	return status;
}

cl_int clRetainDevice(cl_device_id device)
{
	return is_root(device) ? CL_SUCCESS : cl_retain(device, CL_KIND_DEVICE);
}

cl_int clReleaseDevice(cl_device_id device)
{
	return is_root(device) ? CL_SUCCESS : cl_release(device, CL_KIND_DEVICE);
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
			       cl_ulong *host_timestamp)
{
	enum mica_status status;
	uint64_t ticks;

	if (!cl_is(device, CL_KIND_DEVICE))
		return CL_INVALID_DEVICE;
	if (!device_timestamp || !host_timestamp)
		return cl_refuse(NULL, CL_INVALID_VALUE,
				 "device_timestamp or host_timestamp is NULL");
	status = mica_device_timestamp(device->dev, CLOCK_MONOTONIC, &ticks, host_timestamp);
	if (status == MICA_OK)
		*device_timestamp = mica_device_ticks_to_ns(device->dev, ticks);
	return cl_status(NULL, status);
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
	if (!cl_is(device, CL_KIND_DEVICE))
		return CL_INVALID_DEVICE;
	if (!host_timestamp)
		return cl_refuse(NULL, CL_INVALID_VALUE, "host_timestamp is NULL");
	*host_timestamp = mica_clock_ns();
	return CL_SUCCESS;
}
