/* SPDX-License-Identifier: MIT */
/* Command-queues. */
#ifndef MICA_API_OPENCL_QUEUE_H
#define MICA_API_OPENCL_QUEUE_H

#include "api/opencl/context.h"
#include "api/opencl/query.h"
#include "runtime/submit/queue.h"

/* What perf_counters.c does for a queue that has counters. */
struct cl_counter_ops {
	/* As mica_queue_submit(). @event, which may be NULL, gets the report. */
	enum mica_status (*submit)(cl_command_queue queue, const struct mica_submission *submission,
				   cl_event event);
	/* Answer CL_PROFILING_COMMAND_PERFCOUNTERS_INTEL for a complete event that has a report. */
	cl_int (*reply)(cl_event event, const struct cl_query *query);
	void (*close)(cl_command_queue queue);
};

struct _cl_command_queue {
	struct cl_handle handle;
	struct mica_queue *base;
	cl_device_id device; /* held */
	cl_command_queue_properties flags;
	struct cl_property_list properties;
	struct cl_queue_link *link;
	struct cl_perf_counters *counters; /* or NULL */
	const struct cl_counter_ops *counter_ops; /* with those */
};

/* Wait for all that has been enqueued in @context, on queues that have been released too. */
cl_int cl_finish_context(cl_context context);
/* Keep @object alive until all of that has ended, without waiting. */
void cl_context_hold_until_idle(cl_context context, struct mica_object *object);

#endif
