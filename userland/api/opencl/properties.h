/* SPDX-License-Identifier: MIT */
/* The zero-terminated lists of names and values that clCreate* calls take. */
#ifndef MICA_API_OPENCL_PROPERTIES_H
#define MICA_API_OPENCL_PROPERTIES_H

#include <stdbool.h>

#include "base/macros.h"
#include "api/opencl/current_abi.h"

/* A property that a call accepts. Parsing leaves @value as it is, the default, if it is not given. */
struct cl_property {
	cl_properties name;
	cl_properties value; /* of a list, its first item */
	bool is_list; /* the name is followed by any number of values and a 0 */
	bool given;
	const cl_properties *items;
	size_t item_count;
};

/* What the application passed, for queries. It is empty if that was NULL. */
struct cl_property_list {
	size_t bytes;
	cl_properties words[32];
};

/* Refuse an unknown or repeated name with @error. @copy may be NULL. */
cl_int cl_properties_parse(cl_context context, const cl_properties *list, struct cl_property *known,
			   size_t known_count, cl_int error, struct cl_property_list *copy);

#endif
