/* SPDX-License-Identifier: MIT */
/* The one platform. */
#ifndef MICA_API_OPENCL_PLATFORM_H
#define MICA_API_OPENCL_PLATFORM_H

#include "api/opencl/handle.h"

#define CL_MICA_VERSION_TEXT "OpenCL 3.1 mica " MICA_VERSION
#define CL_MICA_VERSION CL_MAKE_VERSION(3, 1, 0)

struct _cl_platform_id {
	struct cl_handle handle;
};

extern struct _cl_platform_id cl_platform;

#endif
