/* SPDX-License-Identifier: MIT */
/* The extensions that the platform and its devices report. */
#ifndef MICA_API_OPENCL_EXTENSIONS_H
#define MICA_API_OPENCL_EXTENSIONS_H

#include <stdbool.h>

#include "api/opencl/current_abi.h"

struct mica_device;

struct cl_extensions {
	const char *text;
	const cl_name_version *list;
	size_t list_bytes;
	/* The handle types that can be shared, each a list of one on the module and empty without. */
	cl_external_semaphore_handle_type_khr semaphore_handle;
	cl_external_memory_handle_type_khr memory_handle;
	size_t handle_bytes;
};

/* Whether it has the extensions that need kernels to be the host's code, in the host's memory. */
bool cl_has_host_extensions(const struct mica_device *dev);
/* @dev may be NULL. */
const struct cl_extensions *cl_extensions(const struct mica_device *dev);

#endif
