/* SPDX-License-Identifier: MIT */
/* Events. */
#ifndef MICA_API_OPENCL_EVENT_H
#define MICA_API_OPENCL_EVENT_H

#include "api/opencl/handle.h"
#include "runtime/sync/event.h"

struct _cl_event {
	struct cl_handle handle;
	struct mica_event *base;
	cl_command_queue queue; /* held; NULL for a user event */
	cl_command_type type;
	struct mica_query *counters; /* held; NULL unless the queue has them */
	_Atomic cl_int user_status; /* CL_SUBMITTED until the application sets it */
};

/* The event of a command on @queue. It is a view of @base, or of a new event if that is NULL. */
enum mica_status cl_event_create(cl_command_queue queue, cl_command_type type,
				 struct mica_event *base, cl_event *result);
/* Its CL_EVENT_COMMAND_EXECUTION_STATUS. */
cl_int cl_event_status(cl_event event);

/* Refuse an entry that is no event with @error, and one of another context as such. */
cl_int cl_check_events(cl_context context, const cl_event *events, cl_uint count, cl_int error);

#endif
