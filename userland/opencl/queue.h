/* SPDX-License-Identifier: MIT */
/* Command-queues. */
#ifndef MICA_OPENCL_QUEUE_H
#define MICA_OPENCL_QUEUE_H

#include "opencl/context.h"
#include "runtime/queue.h"

struct _cl_command_queue {
	struct cl_handle handle;
	struct mica_queue *base;
	cl_device_id device; /* held */
	cl_command_queue_properties flags;
	struct cl_property_list properties;
	struct cl_queue_link *link;
	struct cl_perf_counters *counters; /* or NULL */
};

/* Wait for all that has been enqueued in @context, on queues that have been released too. */
cl_int cl_finish_context(cl_context context);

#endif
