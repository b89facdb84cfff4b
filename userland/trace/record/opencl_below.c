// SPDX-License-Identifier: MIT
/* Passing a call on to the next layer, or answering it in that layer's place. */
#include <string.h>

#include "trace/record/opencl_internal.h"

cl_icd_dispatch opencl_below;

void opencl_forward(void *target, struct traced_call *call)
{
	typedef uintptr_t word;
	word (*function)(word, word, word, word, word, word, word, word, word, word, word, word,
			 word, word, word, word) = target;
	const struct trace_function *traced = &trace_functions[call->id];
	const word *a = call->arguments;
	word returned = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
				 a[11], a[12], a[13], a[14], a[15]);

	if (*traced->signature == '=')
		call->returned = returned;
	else if (*traced->signature != '-')
		call->result = (cl_int)returned;
}

cl_int opencl_answer(const void *value, size_t bytes, size_t room, void *answer, size_t *size)
{
	if (answer && room < bytes)
		return CL_INVALID_VALUE;
	if (answer)
		memcpy(answer, value, bytes);
	if (size)
		*size = bytes;
	return CL_SUCCESS;
}
