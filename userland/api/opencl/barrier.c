// SPDX-License-Identifier: MIT
/* Markers and barriers: commands that only order others. */
#include "api/opencl/command_buffer.h"
#include "api/opencl/error.h"
#include "api/opencl/event.h"

static cl_int enqueue_ordering(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
			       const cl_event *waits, cl_event *event)
{
	struct cl_request request;
	cl_int status = cl_request_open(&request, queue, type, CL_FALSE, wait_count, waits, event);

	if (status)
		return status;
	if (!wait_count)
		request.flags |= MICA_SUBMIT_AFTER_ALL;
	if (type == CL_COMMAND_BARRIER)
		request.flags |= MICA_SUBMIT_BEFORE_ALL;
	return cl_request_submit(&request, NULL);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, CL_ENQUEUE_ORDER)
{
	return enqueue_ordering(command_queue, CL_COMMAND_MARKER, num_events_in_wait_list,
				event_wait_list, event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, CL_ENQUEUE_ORDER)
{
	return enqueue_ordering(command_queue, CL_COMMAND_BARRIER, num_events_in_wait_list,
				event_wait_list, event);
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
	if (cl_is(command_queue, CL_KIND_QUEUE) && !event)
		return cl_refuse(command_queue->handle.context, CL_INVALID_VALUE, "event is NULL");
	return enqueue_ordering(command_queue, CL_COMMAND_MARKER, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
	return enqueue_ordering(command_queue, CL_COMMAND_BARRIER, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
			      const cl_event *event_list)
{
	if (!cl_is(command_queue, CL_KIND_QUEUE))
		return CL_INVALID_COMMAND_QUEUE;
	if (!num_events || !event_list)
		return cl_refuse(command_queue->handle.context, CL_INVALID_VALUE,
				 "event_list is NULL or num_events is 0");
	return first_error(
		cl_check_events(command_queue->handle.context, event_list, num_events,
				CL_INVALID_EVENT),
		enqueue_ordering(command_queue, CL_COMMAND_BARRIER, num_events, event_list, NULL));
}

/* A command-buffer runs in the order of its recording, so a barrier has only its sync-point to give. */
cl_int cl_record_barrier(CL_RECORD_TARGET, CL_RECORD_ORDER)
{
	return cl_record(cl_request_submit, NULL);
}
