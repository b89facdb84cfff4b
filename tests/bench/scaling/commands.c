// SPDX-License-Identifier: MIT
/* Rows for OpenCL commands that are pending, in graphs of many shapes. */
#include <sched.h>
#include <stdatomic.h>

#include "rows.h"

#define OUT_OF_ORDER CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
#define SHARED_GATES 64

static atomic_int calls;

static cl_event *user_events(int count)
{
	cl_event *events = calloc(count, sizeof(cl_event));

	for (int i = 0; i < count; i++)
		events[i] = CREATE(clCreateUserEvent, device.context);
	return events;
}

static void set_and_free(cl_event *events, int count, cl_int status)
{
	for (int i = 0; i < count; i++)
		CHECK(clSetUserEventStatus(events[i], status) || clReleaseEvent(events[i]));
	free(events);
}

static void task(cl_command_queue on, int count, const cl_event *waits, cl_event *event)
{
	CHECK(clEnqueueTask(on, touch, count, waits, event));
}

static cl_command_queue open_queue(cl_command_queue_properties properties)
{
	return CREATE(clCreateCommandQueue, device.context, device.id, properties);
}

static void finish_and_release(cl_command_queue own)
{
	CHECK(clFinish(own) || clReleaseCommandQueue(own));
}

static void CL_CALLBACK count_call(cl_event event, cl_int status, void *data)
{
	calls++;
}

static void await_calls(int count)
{
	while (calls < count)
		sched_yield();
}

static void wait_list(int count)
{
	cl_event *gates = user_events(count);

	CHECK(clEnqueueMarkerWithWaitList(device.queue, count, gates, NULL));
	set_and_free(gates, count, CL_COMPLETE);
	CHECK(clFinish(device.queue));
}

static void blocked_in_order(int count)
{
	cl_event *gate = user_events(1);

	CHECK(clEnqueueMarkerWithWaitList(device.queue, 1, gate, NULL));
	for (int i = 0; i < count; i++)
		task(device.queue, 0, NULL, NULL);
	set_and_free(gate, 1, CL_COMPLETE);
	CHECK(clFinish(device.queue));
}

static void sharing_gates(int count)
{
	cl_command_queue own = open_queue(OUT_OF_ORDER);
	cl_event *gates = user_events(SHARED_GATES), waits[3];
	unsigned int seed = 1;

	for (int i = 0; i < count; i++) {
		for (int j = 0; j < 3; j++)
			waits[j] = gates[rand_r(&seed) % SHARED_GATES];
		task(own, 3, waits, NULL);
	}
	set_and_free(gates, SHARED_GATES, CL_COMPLETE);
	finish_and_release(own);
}

static void own_gates(int count, cl_command_queue_properties properties)
{
	cl_command_queue own = open_queue(properties);
	cl_event *gates = user_events(count);

	for (int i = count; i--;)
		task(own, 1, &gates[i], NULL);
	set_and_free(gates, count, CL_COMPLETE);
	finish_and_release(own);
}

static void own_gates_in_order(int count)
{
	own_gates(count, 0);
}

static void own_gates_out_of_order(int count)
{
	own_gates(count, OUT_OF_ORDER);
}

/* It goes round an in-order queue and two others. */
static void chain_ending(int count, cl_int status)
{
	cl_command_queue own[] = { open_queue(0), open_queue(OUT_OF_ORDER),
				   open_queue(OUT_OF_ORDER) };
	cl_event *gate = user_events(1), last = *gate;

	CHECK(clRetainEvent(last));
	for (int i = 0; i < count; i++) {
		cl_event before = last;

		task(own[i % 3], 1, &before, &last);
		CHECK(clReleaseEvent(before));
	}
	set_and_free(gate, 1, status);
	CHECK(clReleaseEvent(last));
	for (int i = 0; i < 3; i++)
		finish_and_release(own[i]);
}

static void chain(int count)
{
	chain_ending(count, CL_COMPLETE);
}

static void failed_chain(int count)
{
	chain_ending(count, -1);
}

static void fan(int count)
{
	cl_command_queue own = open_queue(OUT_OF_ORDER);
	cl_event *gate = user_events(1), *blades = calloc(count, sizeof(cl_event));

	for (int i = 0; i < count; i++)
		task(own, 1, gate, &blades[i]);
	task(own, count, blades, NULL);
	set_and_free(gate, 1, CL_COMPLETE);
	finish_and_release(own);
	for (int i = 0; i < count; i++)
		CHECK(clReleaseEvent(blades[i]));
	free(blades);
}

static void markers_and_barriers(int count)
{
	cl_command_queue own = open_queue(OUT_OF_ORDER);
	cl_event *gates = user_events(count);

	for (int i = count; i--;) {
		task(own, 1, &gates[i], NULL);
		CHECK(i < count / 2 ? clEnqueueBarrierWithWaitList(own, 0, NULL, NULL) :
				      clEnqueueMarkerWithWaitList(own, 0, NULL, NULL));
	}
	set_and_free(gates, count, CL_COMPLETE);
	finish_and_release(own);
}

static void callbacks_set_backwards(int count)
{
	cl_event *gate = user_events(1), *events = calloc(count, sizeof(cl_event));

	calls = 0;
	for (int i = 0; i < count; i++)
		task(device.queue, 1, gate, &events[i]);
	for (int i = count; i--;)
		CHECK(clSetEventCallback(events[i], CL_COMPLETE, count_call, NULL) ||
		      clReleaseEvent(events[i]));
	set_and_free(gate, 1, CL_COMPLETE);
	await_calls(count);
	free(events);
}

static void callbacks_of_one_event(int count)
{
	cl_event *gate = user_events(1);

	calls = 0;
	for (int i = 0; i < count; i++)
		CHECK(clSetEventCallback(*gate, i % 2 ? CL_COMPLETE : CL_RUNNING, count_call,
					 NULL));
	set_and_free(gate, 1, CL_COMPLETE);
	await_calls(count);
}

static void queues(int count)
{
	cl_command_queue *all = calloc(count, sizeof(cl_command_queue));

	for (int i = 0; i < count; i++)
		task(all[i] = open_queue(0), 0, NULL, NULL);
	for (int i = 0; i < count; i++)
		finish_and_release(all[i]);
	free(all);
}

/* They are released while blocked, and end one at a time. */
static void blocked_queues(int count)
{
	cl_event *gates = user_events(count), event;

	calls = 0;
	for (int i = 0; i < count; i++) {
		cl_command_queue own = open_queue(0);

		task(own, 1, &gates[i], &event);
		CHECK(clSetEventCallback(event, CL_COMPLETE, count_call, NULL) ||
		      clReleaseEvent(event) || clReleaseCommandQueue(own));
	}
	for (int i = 0; i < count; i++) {
		CHECK(clSetUserEventStatus(gates[i], CL_COMPLETE) || clReleaseEvent(gates[i]));
		await_calls(i + 1);
	}
	free(gates);
}

static void queues_behind_one_gate(int count)
{
	cl_command_queue *all = calloc(count, sizeof(cl_command_queue));
	cl_event *gate = user_events(1);

	for (int i = 0; i < count; i++)
		task(all[i] = open_queue(i % 2 ? OUT_OF_ORDER : 0), 1, gate, NULL);
	set_and_free(gate, 1, CL_COMPLETE);
	for (int i = 0; i < count; i++)
		finish_and_release(all[i]);
	free(all);
}

const struct row command_rows[] = {
	{ "events in a wait list", wait_list, 1000 },
	{ "tasks in a blocked in-order queue", blocked_in_order, 10000 },
	{ "tasks behind 3 of 64 user events", sharing_gates, 10000 },
	{ "tasks with a user event each, in order", own_gates_in_order, 10000 },
	{ "tasks with a user event each, out of order", own_gates_out_of_order, 10000 },
	{ "tasks in a chain across queues", chain, 10000 },
	{ "tasks in a chain that fails", failed_chain, 10000 },
	{ "tasks in a fan", fan, 10000 },
	{ "pending markers and barriers", markers_and_barriers, 10000 },
	{ "callbacks, set backwards", callbacks_set_backwards, 10000 },
	{ "callbacks of one event", callbacks_of_one_event, 10000 },
	{ "queues", queues, 300 },
	{ "queues, blocked and released, with callbacks", blocked_queues, 300 },
	{ "queues behind one user event", queues_behind_one_gate, 300 },
	{},
};
