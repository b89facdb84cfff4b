/* SPDX-License-Identifier: MIT */
/* Samplers. */
#ifndef MICA_API_OPENCL_SAMPLER_H
#define MICA_API_OPENCL_SAMPLER_H

#include "api/opencl/handle.h"
#include "api/opencl/properties.h"

struct _cl_sampler {
	struct cl_handle handle;
	cl_bool normalized;
	cl_addressing_mode addressing;
	cl_filter_mode filter;
	uint64_t bits; /* as a kernel's argument */
	struct cl_property_list properties;
};

#endif
