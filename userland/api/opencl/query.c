// SPDX-License-Identifier: MIT
#include "api/opencl/query.h"

#include <string.h>

#include "api/opencl/error.h"

const struct cl_answer *cl_find_answer(const struct cl_answer *answers, size_t count, cl_uint name)
{
	for (size_t i = 0; i < count; i++)
		if (answers[i].name == name)
			return &answers[i];
	return NULL;
}

cl_int cl_reply(cl_context context, const struct cl_query *query, const struct cl_answer *answer)
{
	size_t size;

	if (!answer)
		return cl_refuse(context, CL_INVALID_VALUE,
				 "param_name %#x is not a query of this object", query->name);
	size = answer->size == CL_ANSWER_IS_TEXT ? strlen(answer->value) + 1 : answer->size;
	if (query->value && query->size < size)
		return cl_refuse(context, CL_INVALID_VALUE,
				 "param_value_size is %zu but query %#x gives %zu bytes",
				 query->size, query->name, size);
	if (query->value && answer->value)
		memcpy(query->value, answer->value, size);
	if (query->size_ret)
		*query->size_ret = size;
	return CL_SUCCESS;
}
