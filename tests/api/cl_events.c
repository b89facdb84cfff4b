// SPDX-License-Identifier: MIT
/* Events, callbacks and the order of commands. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "harness/opencl.h"

struct observer {
	sem_t called;
	cl_int status;
	cl_event other;
};

static cl_int status_of(cl_event event)
{
	return query(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static cl_event fill(cl_command_queue queue, cl_mem buffer, cl_int value, cl_event after)
{
	cl_event event;

	assert_cl(clEnqueueFillBuffer(queue, buffer, &value, sizeof(value), 0, sizeof(value),
				      after != NULL, after ? &after : NULL, &event));
	return event;
}

static void CL_CALLBACK observe(cl_event event, cl_int status, void *data)
{
	struct observer *observer = data;

	if (observer->other) {
		clSetUserEventStatus(observer->other, CL_COMPLETE);
		clReleaseEvent(observer->other);
		clReleaseEvent(event);
	}
	observer->status = status;
	sem_post(&observer->called);
}

static void watch(cl_event event, cl_int status, struct observer *observer)
{
	sem_init(&observer->called, 0, 0);
	assert_cl(clSetEventCallback(event, status, observe, observer));
}

static cl_int observed(struct observer *observer)
{
	sem_wait(&observer->called);
	return observer->status;
}

static void failed_user_event_reaches_its_callback_and_fails_dependants(void **state)
{
	cl_command_queue queue = open_queue(0);
	cl_event gate = create_checked(clCreateUserEvent, cl.context);
	cl_mem buffer = make_buffer(4, NULL);
	cl_event dependant = fill(queue, buffer, 7, gate);
	struct observer on_gate = { 0 }, on_dependant = { 0 };

	(void)state;
	watch(gate, CL_COMPLETE, &on_gate);
	watch(dependant, CL_COMPLETE, &on_dependant);
	assert_cl(clSetUserEventStatus(gate, -42));
	assert_int_equal(observed(&on_gate), -42);
	assert_true(observed(&on_dependant) < 0);
	assert_cl_error(clWaitForEvents(1, &dependant),
			CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
	assert_int_equal(status_of(gate), -42);
	assert_int_equal(first_word(buffer), 0);
	assert_cl_error(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);

	/* The queue itself is not harmed. */
	assert_cl(clReleaseEvent(fill(queue, buffer, 9, NULL)));
	assert_cl(clFinish(queue));
	assert_int_equal(first_word(buffer), 9);
	clReleaseEvent(dependant);
	clReleaseEvent(gate);
	clReleaseMemObject(buffer);
	clReleaseCommandQueue(queue);
}

static void callback_may_complete_another_event_and_release_both(void **state)
{
	cl_event first = create_checked(clCreateUserEvent, cl.context);
	cl_event second = create_checked(clCreateUserEvent, cl.context);
	struct observer on_first = { .other = second }, on_second = { 0 };

	(void)state;
	watch(first, CL_COMPLETE, &on_first);
	watch(second, CL_COMPLETE, &on_second);
	assert_cl(clSetUserEventStatus(first, CL_COMPLETE));
	assert_int_equal(observed(&on_first), CL_COMPLETE);
	assert_int_equal(observed(&on_second), CL_COMPLETE);
}

static void callback_gets_the_status_that_it_asked_for(void **state)
{
	cl_mem buffer = make_buffer(4, NULL);
	cl_event event = fill(cl.queue, buffer, 1, NULL);

	(void)state;
	for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++) {
		struct observer observer = { 0 };

		watch(event, status, &observer);
		assert_int_equal(observed(&observer), status);
	}
	assert_cl_error(clSetEventCallback(event, CL_QUEUED, observe, NULL), CL_INVALID_VALUE);
	clReleaseEvent(event);
	clReleaseMemObject(buffer);
}

static void blocked_command_holds_up_only_what_follows_a_barrier(void **state)
{
	cl_command_queue queue = open_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	cl_event gate = create_checked(clCreateUserEvent, cl.context);
	cl_mem held = make_buffer(4, NULL), other = make_buffer(4, NULL);
	cl_event events[3] = { fill(queue, held, 1, gate), fill(queue, other, 2, NULL) };

	(void)state;
	assert_cl(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
	events[2] = fill(queue, held, 3, NULL);
	assert_cl(clWaitForEvents(1, &events[1]));
	assert_int_equal(first_word(other), 2);
	assert_true(status_of(events[0]) > CL_RUNNING);
	assert_true(status_of(events[2]) > CL_RUNNING);
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_cl(clFinish(queue));
	assert_int_equal(first_word(held), 3);
	for (size_t i = 0; i < COUNT_OF(events); i++)
		clReleaseEvent(events[i]);
	clReleaseEvent(gate);
	clReleaseMemObject(held);
	clReleaseMemObject(other);
	clReleaseCommandQueue(queue);
}

static void profile_is_ordered_and_on_the_device_timer(void **state)
{
	cl_command_queue queue = open_queue(CL_QUEUE_PROFILING_ENABLE);
	cl_event gate = create_checked(clCreateUserEvent, cl.context), event;
	cl_mem buffer = make_buffer(4, NULL);
	cl_ulong previous, now, host;

	(void)state;
	assert_cl(clGetDeviceAndHostTimer(cl.device, &previous, &host));
	event = fill(queue, buffer, 1, gate);
	assert_cl_error(
		clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(now), &now, NULL),
		CL_PROFILING_INFO_NOT_AVAILABLE);
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_cl(clWaitForEvents(1, &event));
	assert_cl(clGetDeviceAndHostTimer(cl.device, &now, &host));
	for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE;
	     name++) {
		cl_ulong time = query(cl_ulong, clGetEventProfilingInfo, event, name);

		assert_in_range(time, previous, now);
		previous = time;
	}
	clReleaseEvent(event);
	clReleaseEvent(gate);
	clReleaseMemObject(buffer);
	clReleaseCommandQueue(queue);
}

static void CL_CALLBACK post_for_buffer(cl_mem buffer, void *semaphore)
{
	(void)buffer;
	sem_post(semaphore);
}

static void CL_CALLBACK post_for_context(cl_context context, void *semaphore)
{
	(void)context;
	sem_post(semaphore);
}

static void released_objects_last_until_their_work_ends_and_no_longer(void **state)
{
	cl_context context = create_checked(clCreateContext, NULL, 1, &cl.device, NULL, NULL);
	cl_command_queue queue = create_checked(clCreateCommandQueue, context, cl.device, 0);
	cl_event gate = create_checked(clCreateUserEvent, context);
	cl_int word = 0;
	cl_mem buffer = create_checked(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, &word);
	sem_t destroyed;

	(void)state;
	need_cpu();
	sem_init(&destroyed, 0, 0);
	assert_cl(clSetMemObjectDestructorCallback(buffer, post_for_buffer, &destroyed));
	assert_cl(clSetContextDestructorCallback(context, post_for_context, &destroyed));
	assert_cl(clReleaseEvent(fill(queue, buffer, 5, gate)));
	assert_cl(clReleaseMemObject(buffer));
	assert_cl(clReleaseCommandQueue(queue));
	assert_cl(clReleaseContext(context));
	assert_int_equal(sem_trywait(&destroyed), -1);
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_cl(clReleaseEvent(gate));
	sem_wait(&destroyed);
	sem_wait(&destroyed);
	assert_int_equal(word, 5);
}

static void CL_CALLBACK increment(void *arguments)
{
	++**(cl_int **)arguments;
}

enum {
	THREADS = 4,
	ROUNDS = 100
};

/* Each round goes to the shared queue and waits for the one before. Returns non-NULL on failure. */
static void *enqueue_increments(void *buffer)
{
	cl_event previous = NULL, event;
	cl_int failed = 0;

	for (int i = 0; i < ROUNDS && !failed; i++) {
		cl_mem arguments = buffer;
		const void *location = &arguments;

		failed = clEnqueueNativeKernel(cl.queue, increment, &arguments, sizeof(cl_mem), 1,
					       &arguments, &location, previous != NULL,
					       previous ? &previous : NULL, &event);
		if (previous)
			clReleaseEvent(previous);
		previous = event;
	}
	return failed || clWaitForEvents(1, &event) || clReleaseEvent(event) ? buffer : NULL;
}

static void threads_share_an_in_order_queue(void **state)
{
	cl_mem buffer = make_buffer(4, NULL);
	pthread_t threads[THREADS];
	void *failure;

	(void)state;
	need_cpu();
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, enqueue_increments, buffer), 0);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &failure);
		assert_null(failure);
	}
	assert_int_equal(first_word(buffer), THREADS * ROUNDS);
	clReleaseMemObject(buffer);
}

static void launch_is_running_only_while_an_engine_has_it(void **state)
{
	cl_kernel kernel = build_kernel("kernel void hold(volatile global int *flag) {"
					"	while (!atomic_or(flag, 0)) ;"
					"}",
					"", "hold");
	cl_event gate = create_checked(clCreateUserEvent, cl.context), launches[2];
	static atomic_int flag;

	(void)state;
	need_cpu();
	assert_cl(clSetKernelArgSVMPointer(kernel, 0, &flag));
	assert_cl(clEnqueueTask(cl.queue, kernel, 1, &gate, &launches[0]));
	assert_cl(clEnqueueTask(cl.queue, kernel, 0, NULL, &launches[1]));
	assert_int_equal(status_of(launches[0]), CL_SUBMITTED);
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	while (status_of(launches[0]) == CL_SUBMITTED)
		sched_yield();
	assert_int_equal(status_of(launches[0]), CL_RUNNING);
	assert_int_equal(status_of(launches[1]), CL_SUBMITTED);
	flag = 1;
	assert_cl(clWaitForEvents(2, launches));
	for (size_t i = 0; i < COUNT_OF(launches); i++)
		assert_cl(clReleaseEvent(launches[i]));
	assert_cl(clReleaseEvent(gate));
	assert_cl(clReleaseKernel(kernel));
}

static void long_wait_list_is_honoured_to_its_end(void **state)
{
	cl_event gates[100], marker;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(gates); i++)
		gates[i] = create_checked(clCreateUserEvent, cl.context);
	assert_cl(clEnqueueMarkerWithWaitList(cl.queue, COUNT_OF(gates), gates, &marker));
	for (size_t i = 0; i < COUNT_OF(gates); i++) {
		assert_true(status_of(marker) > CL_COMPLETE);
		assert_cl(clSetUserEventStatus(gates[i], CL_COMPLETE));
		clReleaseEvent(gates[i]);
	}
	assert_cl(clWaitForEvents(1, &marker));
	clReleaseEvent(marker);
}

struct chain {
	cl_kernel kernel; /* NULL for a chain of markers */
	int steps_left;
	sem_t ended;
};

static void CL_CALLBACK take_step(cl_event previous, cl_int status, void *data)
{
	struct chain *chain = data;
	cl_event event;

	if (status || !chain->steps_left ||
	    (chain->kernel ? clEnqueueTask(cl.queue, chain->kernel, 0, NULL, &event) :
			     clEnqueueMarkerWithWaitList(cl.queue, 0, NULL, &event))) {
		sem_post(&chain->ended);
		return;
	}
	chain->steps_left--;
	clSetEventCallback(event, CL_COMPLETE, take_step, chain);
	clReleaseEvent(event);
}

static void run_chain(cl_kernel kernel, int steps)
{
	struct chain chain = { kernel, steps };

	sem_init(&chain.ended, 0, 0);
	take_step(NULL, CL_COMPLETE, &chain);
	sem_wait(&chain.ended);
	assert_int_equal(chain.steps_left, 0);
}

/* A marker on an idle queue has ended by the time that its callback is set. */
static void chain_of_callbacks_can_have_any_length(void **state)
{
	cl_kernel kernel = build_kernel("kernel void k(global int *p) { ++*p; }", "", "k");
	cl_mem count = make_buffer(sizeof(cl_int), NULL);

	run_chain(NULL, 100000);
	set_argument(kernel, 0, count);
	run_chain(kernel, 2000);
	assert_int_equal(first_word(count), 2000);
	clReleaseMemObject(count);
	clReleaseKernel(kernel);
}

struct waiting_launch {
	cl_kernel kernel;
	struct observer enqueued, ended;
};

static void CL_CALLBACK start_waiting_launch(cl_event previous, cl_int status, void *data)
{
	struct waiting_launch *launch = data;
	cl_event event;

	launch->enqueued.status =
		clEnqueueTask(cl.queue, launch->kernel, 0, NULL, &event)		?:
			clSetEventCallback(event, CL_COMPLETE, observe, &launch->ended) ?:
			clReleaseEvent(event);
	sem_post(&launch->enqueued.called);
}

static void CL_CALLBACK raise_flag(cl_event event, cl_int status, void *flag)
{
	atomic_store((atomic_int *)flag, 1);
}

static void launch_from_a_callback_may_wait_for_a_later_callback(void **state)
{
	struct waiting_launch launch = {};
	atomic_int flag;

	need_cpu();
	launch.kernel =
		build_kernel("kernel void k(volatile global int *p) { while (!*p); }", "", "k");
	assert_cl(clSetKernelArgSVMPointer(launch.kernel, 0, &flag));
	sem_init(&launch.enqueued.called, 0, 0);
	sem_init(&launch.ended.called, 0, 0);
	for (int round = 0; round < 20; round++) {
		cl_event first = create_checked(clCreateUserEvent, cl.context);
		cl_event second = create_checked(clCreateUserEvent, cl.context);

		flag = 0;
		assert_cl(clSetEventCallback(first, CL_COMPLETE, start_waiting_launch, &launch));
		assert_cl(clSetEventCallback(second, CL_COMPLETE, raise_flag, &flag));
		assert_cl(clSetUserEventStatus(first, CL_COMPLETE));
		assert_cl(observed(&launch.enqueued));
		assert_cl(clSetUserEventStatus(second, CL_COMPLETE));
		assert_cl(observed(&launch.ended));
		clReleaseEvent(first);
		clReleaseEvent(second);
	}
	clReleaseKernel(launch.kernel);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(failed_user_event_reaches_its_callback_and_fails_dependants),
		cmocka_unit_test(callback_may_complete_another_event_and_release_both),
		cmocka_unit_test(callback_gets_the_status_that_it_asked_for),
		cmocka_unit_test(blocked_command_holds_up_only_what_follows_a_barrier),
		cmocka_unit_test(profile_is_ordered_and_on_the_device_timer),
		cmocka_unit_test(released_objects_last_until_their_work_ends_and_no_longer),
		cmocka_unit_test(threads_share_an_in_order_queue),
		cmocka_unit_test(launch_is_running_only_while_an_engine_has_it),
		cmocka_unit_test(long_wait_list_is_honoured_to_its_end),
		cmocka_unit_test(chain_of_callbacks_can_have_any_length),
		cmocka_unit_test(launch_from_a_callback_may_wait_for_a_later_callback),
	};

	return run_opencl_tests(tests, argc, argv);
}
