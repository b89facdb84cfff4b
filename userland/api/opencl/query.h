/* SPDX-License-Identifier: MIT */
/* The clGet*Info calls, each of which is a table of answers. */
#ifndef MICA_API_OPENCL_QUERY_H
#define MICA_API_OPENCL_QUERY_H

#include <stdint.h>

#include "base/macros.h"
#include "api/opencl/current_abi.h"

struct cl_answer {
	cl_uint name;
	size_t size; /* or CL_ANSWER_IS_TEXT */
	const void *value;
};

#define CL_ANSWER_IS_TEXT SIZE_MAX

#define ANSWER_BYTES(name, bytes, size) { name, size, bytes }
#define ANSWER_TEXT(name, text) ANSWER_BYTES(name, text, CL_ANSWER_IS_TEXT)
/* One value of @type, or several. */
#define ANSWER(name, type, ...) \
	ANSWER_BYTES(name, ((type[]){ __VA_ARGS__ }), sizeof((type[]){ __VA_ARGS__ }))
#define ANSWER_EMPTY(name) ANSWER_BYTES(name, NULL, 0)

/* The parameters that all of these calls end with, and the query that they make. */
#define CL_QUERY_PARAMETERS \
	cl_uint param_name, size_t param_value_size, void *param_value, size_t *param_value_size_ret
#define CL_THIS_QUERY                                                         \
	(&(const struct cl_query){ param_name, param_value_size, param_value, \
				   param_value_size_ret })

struct cl_query {
	cl_uint name;
	size_t size;
	void *value;
	size_t *size_ret;
};

const struct cl_answer *cl_find_answer(const struct cl_answer *answers, size_t count, cl_uint name);
/* @answer is NULL for an unknown name. A refusal is reported to @context, which may be NULL. */
cl_int cl_reply(cl_context context, const struct cl_query *query, const struct cl_answer *answer);

#define cl_answer_in(answers, query) cl_find_answer(answers, ARRAY_SIZE(answers), (query)->name)
#define cl_reply_from(context, query, answers) \
	cl_reply(context, query, cl_answer_in(answers, query))

#endif
