// SPDX-License-Identifier: MIT
/* Device times need a queue with profiling. Turn it on behind the program's back. */
#include <string.h>

#include "trace/record/opencl_internal.h"

#define MOST_PROPERTIES 32

/* A queue that has profiling only for our sake. It is forgotten when its handle is used again. */
struct forced_queue {
	cl_command_queue handle;
	/* As the program gave them, with the terminator. */
	cl_queue_properties properties[MOST_PROPERTIES + 1];
	size_t count;
};

static void *forced_queues;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* In a forked child. Another thread may have been changing the tree at the fork. */
static void forget_queues(void)
{
	pthread_mutex_init(&lock, NULL);
	forced_queues = NULL;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
	pthread_atfork(NULL, NULL, forget_queues);
}

/* Copy what is known of @handle to @found, if that is given. */
static bool has_forced_profiling(cl_command_queue handle, struct forced_queue *found)
{
	const struct forced_queue *queue;

	guard(mutex, &lock);
	queue = find_handle(&forced_queues, (uintptr_t)handle);
	if (queue && found)
		*found = *queue;
	return queue;
}

/* Take over @queue, which is NULL if @handle has the profiling that the program chose. */
static void remember(cl_command_queue handle, struct forced_queue *queue)
{
	struct forced_queue *old;

	guard(mutex, &lock);
	old = find_handle(&forced_queues, (uintptr_t)handle);
	tdelete(&handle, &forced_queues, compare_handles);
	free(old);
	if (queue) {
		queue->handle = handle;
		if (!tsearch(queue, &forced_queues, compare_handles))
			free(queue);
	}
}

/* Copy @given to @queue, and with profiling added to @extended. Return the flags in @given. */
static cl_bitfield extend_properties(const cl_queue_properties *given, struct forced_queue *queue,
				     cl_queue_properties *extended)
{
	cl_bitfield flags = 0;
	size_t count = 0;

	for (; given && given[queue->count]; queue->count += 2) {
		const cl_queue_properties *pair = &given[queue->count];

		if (queue->count == MOST_PROPERTIES)
			return CL_QUEUE_PROFILING_ENABLE;
		memcpy(&queue->properties[queue->count], pair, 2 * sizeof(*pair));
		if (pair[0] == CL_QUEUE_PROPERTIES && !flags) {
			flags = pair[1];
		} else {
			extended[count++] = pair[0];
			extended[count++] = pair[1];
		}
	}
	queue->count += given != NULL;
	extended[count++] = CL_QUEUE_PROPERTIES;
	extended[count] = flags | CL_QUEUE_PROFILING_ENABLE;
	return flags;
}

void opencl_create_queue(void *target, struct traced_call *call)
{
	bool has_list = trace_parameter(&trace_functions[call->id], 'P') >= 0;
	cl_queue_properties extended[MOST_PROPERTIES + 3] = {};
	struct forced_queue *queue = calloc(1, sizeof(*queue));
	uintptr_t *properties = &call->arguments[2], given = *properties;
	cl_bitfield flags = given;

	if (queue && has_list)
		flags = extend_properties((const cl_queue_properties *)given, queue, extended);
	if (queue && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) &&
	    call->id != ID_clCreatePerfCountersCommandQueueINTEL) {
		*properties = has_list ? (uintptr_t)extended : given | CL_QUEUE_PROFILING_ENABLE;
		opencl_forward(target, call);
		*properties = given;
	}
	if (!call->returned) {
		free(queue);
		queue = NULL;
		opencl_forward(target, call);
	}
	if (call->returned)
		remember((cl_command_queue)call->returned, queue);
}

void opencl_query_queue(void *target, struct traced_call *call)
{
	cl_command_queue handle = (cl_command_queue)call->arguments[0];
	cl_command_queue_info name = call->arguments[1];
	void *answer = (void *)call->arguments[3];
	struct forced_queue queue;
	size_t size;

	if (name == CL_QUEUE_PROPERTIES_ARRAY && has_forced_profiling(handle, &queue) &&
	    !opencl_below.clGetCommandQueueInfo(handle, name, 0, NULL, &size)) {
		call->result =
			opencl_answer(queue.properties, queue.count * sizeof(*queue.properties),
				      call->arguments[2], answer, (size_t *)call->arguments[4]);
		return;
	}
	opencl_forward(target, call);
	if (name == CL_QUEUE_PROPERTIES && answer && !call->result &&
	    has_forced_profiling(handle, NULL))
		*(cl_bitfield *)answer &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
}

void opencl_query_profiling(void *target, struct traced_call *call)
{
	cl_command_queue queue;

	if (!opencl_below.clGetEventInfo((cl_event)call->arguments[0], CL_EVENT_COMMAND_QUEUE,
					 sizeof(queue), &queue, NULL) &&
	    has_forced_profiling(queue, NULL))
		call->result = CL_PROFILING_INFO_NOT_AVAILABLE;
	else
		opencl_forward(target, call);
}
