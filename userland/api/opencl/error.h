/* SPDX-License-Identifier: MIT */
/* Error codes, and the reasons that go with them. */
#ifndef MICA_API_OPENCL_ERROR_H
#define MICA_API_OPENCL_ERROR_H

#include <stdbool.h>

#include "api/opencl/current_abi.h"
#include "runtime/status.h"

/* It calls the application's callback, if the context has one. Set with the first context. */
extern void (*_Atomic cl_notify_context)(cl_context context, const char *message);

/* Tell the callback of @context, which may be NULL. No lock may be held: this runs application code. */
void cl_report(cl_context context, const char *code, const char *format, ...)
	__attribute__((cold, format(printf, 3, 4)));
const char *cl_error_name(cl_int code);

/* Evaluate to @code, after saying which argument is wrong and why. */
#define cl_refuse(context, code, ...) (cl_report(context, cl_error_name(code), __VA_ARGS__), (code))

/* Evaluate from two to four steps in order, up to the first whose code is not CL_SUCCESS. */
#define first_error(...) FIRST_ERROR(__VA_ARGS__, CL_SUCCESS, CL_SUCCESS, CL_SUCCESS)
#define FIRST_ERROR(a, b, c, d, end, ...) ((a) ?: (b) ?: (c) ?: (d) ?: (end))

/* The code for a status of the runtime. cl_status() also reports a failure. */
cl_int cl_error_code(enum mica_status status);
cl_int cl_status(cl_context context, enum mica_status status);

/* Check that the array argument @name is NULL exactly when its @count is 0. */
cl_int cl_check_array(cl_context context, const void *array, size_t count, cl_int code,
		      const char *name);
/* Check that pfn_notify is given if its user_data is. */
cl_int cl_check_callback(cl_context context, bool has_callback, const void *user_data);

#endif
