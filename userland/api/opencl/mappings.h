/* SPDX-License-Identifier: MIT */
/* The open mappings of a memory object. Each call takes its lock, and logarithmic time. */
#ifndef MICA_API_OPENCL_MAPPINGS_H
#define MICA_API_OPENCL_MAPPINGS_H

#include "api/opencl/memory.h"

struct cl_mapping {
	void *address;
	struct mica_image_region region; /* of a buffer, one row of bytes */
	bool writes;
};

/* It is refused if it writes where another does. */
cl_int cl_add_mapping(cl_mem memory, const struct cl_mapping *mapping);
/* Of mappings at one @address, one that writes goes first, so that none is refused wrongly. */
bool cl_remove_mapping(cl_mem memory, const void *address, struct cl_mapping *removed);

#endif
