/* SPDX-License-Identifier: MIT */
/* The last step of every copy and fill, whatever kind of memory it names. */
#ifndef MICA_API_OPENCL_TRANSFER_H
#define MICA_API_OPENCL_TRANSFER_H

#include "api/opencl/memory.h"

/* Submit a copy between the application's memory and an object. */
cl_int cl_submit_host_copy(const struct cl_request *request, const struct mica_command *copy);
/* Submit a copy between two objects or two pointers, which must not overlap. */
cl_int cl_submit_disjoint_copy(const struct cl_request *request, const struct mica_command *copy);
/* Check a pattern against the @size bytes that it fills from @position, an offset or an address. */
cl_int cl_submit_fill(const struct cl_request *request, void *address, size_t position, size_t size,
		      const void *pattern, size_t pattern_size);

#endif
