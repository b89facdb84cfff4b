// SPDX-License-Identifier: MIT
#include "api/opencl/properties.h"

#include <inttypes.h>
#include <string.h>

#include "api/opencl/error.h"

cl_int cl_properties_parse(cl_context context, const cl_properties *list, struct cl_property *known,
			   size_t known_count, cl_int error, struct cl_property_list *copy)
{
	size_t length = 0;

	if (copy)
		copy->bytes = 0;
	if (!list)
		return CL_SUCCESS;
	while (list[length]) {
		cl_properties name = list[length++];
		struct cl_property *property = NULL;

		for (size_t i = 0; i < known_count; i++)
			if (known[i].name == name)
				property = &known[i];
		if (!property || property->given)
			return cl_refuse(context, error, "property %#" PRIx64 " is %s", name,
					 property ? "given twice" : "not supported here");
		property->given = true;
		property->items = &list[length];
		property->value = list[length];
		for (; property->is_list && list[length]; length++)
			property->item_count++;
		length++;
	}
	if (!copy)
		return CL_SUCCESS;
	if (length >= ARRAY_SIZE(copy->words))
		return cl_refuse(context, error, "properties has more than %zu words",
				 ARRAY_SIZE(copy->words));
	copy->bytes = (length + 1) * sizeof(*list);
	memcpy(copy->words, list, copy->bytes);
	return CL_SUCCESS;
}
