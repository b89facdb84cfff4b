// SPDX-License-Identifier: MIT
/* Commands that wait for user events: any graph of them, and more of them than there are contexts. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/opencl.h"

#define OUT_OF_ORDER CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
/* More than a process may have streams. */
#define MANY 9000

/* Each launch leaves its place in the order of execution, from 1. Slot 0 counts them. */
static const char source[] = "kernel void take_ticket(global int *tickets, int slot)\n"
			     "{ tickets[slot] = atomic_inc(tickets) + 1; }";

static cl_kernel take_ticket;
static cl_mem tickets;

static int make_tickets(void **state)
{
	take_ticket = build_kernel(source, NULL, "take_ticket");
	tickets = make_buffer((MANY + 1) * sizeof(cl_int), NULL);
	set_argument(take_ticket, 0, tickets);
	return 0;
}

static int release_tickets(void **state)
{
	return clReleaseKernel(take_ticket) || clReleaseMemObject(tickets);
}

static void launch(cl_command_queue queue, cl_int slot, cl_uint count, const cl_event *waits,
		   cl_event *event)
{
	set_argument(take_ticket, 1, slot);
	assert_cl(clEnqueueTask(queue, take_ticket, count, count ? waits : NULL, event));
}

static cl_event user_event(void)
{
	return create_checked(clCreateUserEvent, cl.context);
}

static void set_and_release(cl_event event)
{
	assert_cl(clSetUserEventStatus(event, CL_COMPLETE));
	assert_cl(clReleaseEvent(event));
}

static cl_int status_of(cl_event event)
{
	return query(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static void finish_and_release(cl_command_queue queue)
{
	assert_cl(clFinish(queue));
	assert_cl(clReleaseCommandQueue(queue));
}

static void tasks_behind_different_sets_of_user_events_all_run(void **state)
{
	cl_command_queue queue = open_queue(OUT_OF_ORDER);
	unsigned int seed = 1;
	cl_event gates[64];

	for (size_t i = 0; i < COUNT_OF(gates); i++)
		gates[i] = user_event();
	for (int i = 1; i <= MANY; i++) {
		cl_event waits[4];

		for (size_t j = 0; j < COUNT_OF(waits); j++)
			waits[j] = gates[rand_r(&seed) % COUNT_OF(gates)];
		launch(queue, i, COUNT_OF(waits), waits, NULL);
	}
	assert_int_equal(first_word(tickets), 0);
	for (size_t i = 0; i < COUNT_OF(gates); i++)
		set_and_release(gates[i]);
	finish_and_release(queue);
	assert_int_equal(first_word(tickets), MANY);
}

static void chain_with_a_user_event_for_each_link_runs_in_order(void **state)
{
	static cl_int seen[MANY + 1];
	static cl_event gates[MANY];
	cl_command_queue queue = open_queue(OUT_OF_ORDER);
	cl_event last = NULL;

	for (int i = 0; i < MANY; i++) {
		cl_event waits[] = { gates[i] = user_event(), last };

		launch(queue, i + 1, 1 + !!i, waits, &last);
		if (i)
			assert_cl(clReleaseEvent(waits[1]));
	}
	/* The last call lets all of them go. */
	for (int i = MANY; i--;)
		set_and_release(gates[i]);
	assert_cl(clWaitForEvents(1, &last));
	read_buffer(tickets, seen, sizeof(seen));
	for (int i = 1; i <= MANY; i++)
		assert_int_equal(seen[i], i);
	assert_cl(clReleaseEvent(last));
	finish_and_release(queue);
}

static void CL_CALLBACK set_flag(cl_mem memory, void *flag)
{
	*(atomic_bool *)flag = true;
}

static void CL_CALLBACK store_number(void *arguments)
{
	cl_int *const *to = arguments;

	**to = (cl_int)(intptr_t)to[1];
}

static void pending_command_needs_nothing_of_the_call_that_brought_it(void **state)
{
	cl_command_queue queue = open_queue(OUT_OF_ORDER);
	cl_mem own = make_buffer(2 * sizeof(cl_int), NULL), filled = make_buffer(4, NULL);
	cl_kernel kernel = create_checked(clCloneKernel, take_ticket);
	cl_event gate = user_event(), done[3];
	cl_int pattern = 7, stored = 0, ticket[2] = { 0 };
	void *arguments[] = { &stored, (void *)42 };
	static atomic_bool destroyed;

	assert_cl(clSetMemObjectDestructorCallback(own, set_flag, &destroyed));
	set_argument(kernel, 0, own);
	set_argument(kernel, 1, 1);
	assert_cl(clEnqueueTask(queue, kernel, 1, &gate, &done[0]));
	assert_cl(clEnqueueReadBuffer(queue, own, CL_FALSE, 0, sizeof(ticket), ticket, 1, &done[0],
				      &done[1]));
	assert_cl(clEnqueueFillBuffer(queue, filled, &pattern, 4, 0, 4, 1, &gate, &done[2]));
	if (!on_card())
		assert_cl(clEnqueueNativeKernel(queue, store_number, arguments, sizeof(arguments),
						0, NULL, NULL, 1, &gate, NULL));
	assert_cl(clReleaseEvent(done[0]));
	assert_cl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &done[0]));

	pattern = 8;
	memset(arguments, 0, sizeof(arguments));
	set_argument(kernel, 0, tickets);
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(own));
	assert_cl(clReleaseCommandQueue(queue));
	assert_false(destroyed);

	set_and_release(gate);
	assert_cl(clWaitForEvents(COUNT_OF(done), done));
	assert_int_equal(ticket[1], 1);
	assert_int_equal(first_word(filled), 7);
	assert_int_equal(stored, on_card() ? 0 : 42);
	while (!destroyed)
		usleep(100);
	for (size_t i = 0; i < COUNT_OF(done); i++)
		assert_cl(clReleaseEvent(done[i]));
	assert_cl(clReleaseMemObject(filled));
}

/* A random graph, and what the specification says of it. */
enum {
	GATES = 8,
	NODES = GATES + 120,
	QUEUES = 4,
	GRAPHS = 25,
};

enum kind {
	GATE,
	LAUNCH,
	MARKER,
	BARRIER
};

static struct node {
	enum kind kind;
	int queue;
	cl_event event;
	bool waits[NODES]; /* in its list: it fails if one of them does */
	bool follows[NODES]; /* for any reason */
	bool ended, failed; /* in the model */
	bool has_callback;
	atomic_int calls;
} nodes[NODES];

static void CL_CALLBACK count_call(cl_event event, cl_int status, void *node)
{
	((struct node *)node)->calls++;
}

static void add_command(int index, const cl_command_queue *queues, unsigned int *seed)
{
	static const enum kind kinds[] = { LAUNCH, LAUNCH, LAUNCH, LAUNCH, LAUNCH,
					   LAUNCH, LAUNCH, MARKER, MARKER, BARRIER };
	struct node *node = &nodes[index];
	cl_uint count = rand_r(seed) % 3;
	cl_event list[2], *waits = count ? list : NULL;
	bool in_order;

	node->kind = kinds[rand_r(seed) % COUNT_OF(kinds)];
	node->queue = rand_r(seed) % QUEUES;
	in_order = !node->queue;
	for (cl_uint i = 0; i < count; i++) {
		int other = rand_r(seed) % (rand_r(seed) % 4 ? index : GATES);

		node->waits[other] = node->follows[other] = true;
		list[i] = nodes[other].event;
	}
	for (int i = GATES; i < index; i++)
		if (nodes[i].queue == node->queue)
			node->follows[i] |= in_order || nodes[i].kind == BARRIER ||
					    (node->kind != LAUNCH && !count);

	if (node->kind == LAUNCH)
		launch(queues[node->queue], index, count, waits, &node->event);
	else if (node->kind == MARKER)
		assert_cl(clEnqueueMarkerWithWaitList(queues[node->queue], count, waits,
						      &node->event));
	else
		assert_cl(clEnqueueBarrierWithWaitList(queues[node->queue], count, waits,
						       &node->event));
	node->has_callback = rand_r(seed) % 2;
	if (node->has_callback)
		assert_cl(clSetEventCallback(node->event, CL_COMPLETE, count_call, node));
}

/* All that can end must end, whatever else is held up, and nothing else may. */
static void check_progress(int count)
{
	for (int i = GATES; i < count; i++) {
		struct node *node = &nodes[i];

		node->ended = true;
		for (int j = 0; j < i; j++) {
			node->ended &= !node->follows[j] || nodes[j].ended;
			node->failed |= node->waits[j] && nodes[j].failed;
		}
		if (node->ended)
			assert_int_equal(clWaitForEvents(1, &node->event) != CL_SUCCESS,
					 node->failed);
		while (node->ended && node->has_callback && !node->calls)
			usleep(100);
	}
	for (int i = GATES; i < count; i++) {
		if (!nodes[i].ended)
			assert_int_equal(status_of(nodes[i].event), CL_SUBMITTED);
		assert_int_equal(nodes[i].calls, nodes[i].ended && nodes[i].has_callback);
	}
}

static void check_order(void)
{
	cl_int seen[NODES], latest[NODES] = { 0 };

	read_buffer(tickets, seen, sizeof(seen));
	for (int i = GATES; i < NODES; i++) {
		for (int j = GATES; j < i; j++)
			if (nodes[i].follows[j] && latest[j] > latest[i])
				latest[i] = latest[j];
		if (nodes[i].kind != LAUNCH || nodes[i].failed) {
			assert_int_equal(seen[i], 0);
		} else {
			assert_true(seen[i] > latest[i]);
			latest[i] = seen[i];
		}
	}
}

static void run_graph(const cl_command_queue *queues, unsigned int seed)
{
	int count = GATES;

	memset(nodes, 0, sizeof(nodes));
	assert_cl(clEnqueueFillBuffer(cl.queue, tickets, &(cl_int){ 0 }, sizeof(cl_int), 0,
				      NODES * sizeof(cl_int), NO_EVENTS));
	assert_cl(clFinish(cl.queue));
	for (int i = 0; i < GATES; i++)
		nodes[i].event = user_event();
	/* Commands keep coming while the first half of the user events is set. */
	for (int gate = 0; gate < GATES; gate++) {
		while (count < NODES && count < GATES + (gate + 1) * 2 * (NODES - GATES) / GATES)
			add_command(count++, queues, &seed);
		check_progress(count);
		nodes[gate].ended = true;
		nodes[gate].failed = rand_r(&seed) % 6 == 0;
		assert_cl(clSetUserEventStatus(nodes[gate].event,
					       nodes[gate].failed ? -1 : CL_COMPLETE));
	}
	check_progress(count);
	check_order();
	for (int i = 0; i < NODES; i++)
		assert_cl(clReleaseEvent(nodes[i].event));
}

static void random_graphs_run_exactly_as_far_as_their_user_events_allow(void **state)
{
	cl_command_queue queues[QUEUES];

	for (int i = 0; i < QUEUES; i++)
		queues[i] = open_queue(i ? OUT_OF_ORDER : 0);
	for (unsigned int seed = 1; seed <= GRAPHS; seed++)
		run_graph(queues, seed);
	for (int i = 0; i < QUEUES; i++)
		finish_and_release(queues[i]);
}

static struct {
	atomic_int count;
	intptr_t numbers[2 * 50];
} calls;

static void CL_CALLBACK note_call(cl_event event, cl_int status, void *number)
{
	calls.numbers[calls.count] = (intptr_t)number;
	calls.count++;
}

static void callbacks_behind_a_user_event_come_in_the_order_of_their_commands(void **state)
{
	cl_event gate = user_event(), events[COUNT_OF(calls.numbers) / 2];

	for (size_t i = 0; i < COUNT_OF(events); i++)
		assert_cl(clEnqueueMarkerWithWaitList(cl.queue, 1, &gate, &events[i]));
	for (intptr_t i = COUNT_OF(events); i--;) {
		assert_cl(
			clSetEventCallback(events[i], CL_COMPLETE, note_call, (void *)(2 * i + 1)));
		assert_cl(clSetEventCallback(events[i], CL_RUNNING, note_call, (void *)(2 * i)));
		assert_cl(clReleaseEvent(events[i]));
	}
	set_and_release(gate);
	while (calls.count < (int)COUNT_OF(calls.numbers))
		usleep(100);
	for (size_t i = 0; i < COUNT_OF(calls.numbers); i++)
		assert_int_equal(calls.numbers[i], i);
}

#define ticket_test(name) cmocka_unit_test_setup_teardown(name, make_tickets, release_tickets)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ticket_test(random_graphs_run_exactly_as_far_as_their_user_events_allow),
		ticket_test(pending_command_needs_nothing_of_the_call_that_brought_it),
		cmocka_unit_test(callbacks_behind_a_user_event_come_in_the_order_of_their_commands),
		ticket_test(tasks_behind_different_sets_of_user_events_all_run),
		ticket_test(chain_with_a_user_event_for_each_link_runs_in_order),
	};

	return run_opencl_tests(tests, argc, argv);
}
