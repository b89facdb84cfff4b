/* SPDX-License-Identifier: MIT */
/* Queues that put each command between two reports. */
#ifndef MICA_OPENCL_PERF_COUNTERS_H
#define MICA_OPENCL_PERF_COUNTERS_H

#include "opencl/query.h"
#include "opencl/queue.h"

#include "opencl/cl_perf_counters_mica.h"

cl_command_queue cl_create_perf_counters_queue(cl_context context, cl_device_id device,
					       cl_command_queue_properties properties,
					       cl_uint configuration, cl_int *errcode_ret);
cl_int cl_set_performance_configuration(cl_device_id device, cl_uint count, const cl_uint *offsets,
					const cl_uint *values);

/* For a queue that has counters, when it goes. */
void cl_perf_counters_close(cl_command_queue queue);
/* As mica_queue_submit(), on such a queue. @event, which may be NULL, gets the report. */
enum mica_status cl_perf_counters_submit(cl_command_queue queue,
					 const struct mica_submission *submission, cl_event event);
/* Answer CL_PROFILING_COMMAND_PERFCOUNTERS_INTEL for an event that has completed. */
cl_int cl_perf_counters_reply(cl_event event, const struct cl_query *query);

#endif
