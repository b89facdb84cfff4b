// SPDX-License-Identifier: MIT
/* Queues, lists, fences, events and timestamps. */
#include <sys/wait.h>
#include <unistd.h>

#include "harness/level_zero.h"

#define ITEMS 256

static void append_add(ze_command_list_handle_t list, int *values, int amount,
		       ze_event_handle_t signal, ze_event_handle_t wait)
{
	ze_kernel_handle_t kernel = make_kernel("add");

	set_ze_argument(kernel, 0, values);
	set_ze_argument(kernel, 1, amount);
	assert_ze(zeKernelSetGroupSize(kernel, ITEMS / 4, 1, 1));
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(4), signal, !!wait, &wait));
}

static void submit(ze_command_queue_handle_t queue, ze_command_list_handle_t list,
		   ze_fence_handle_t fence)
{
	assert_ze(zeCommandListClose(list));
	assert_ze(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
}

static ze_fence_handle_t make_fence(ze_command_queue_handle_t queue, ze_fence_flags_t flags)
{
	ze_fence_handle_t fence;

	assert_ze(zeFenceCreate(
		queue, &(ze_fence_desc_t){ ZE_STRUCTURE_TYPE_FENCE_DESC, NULL, flags }, &fence));
	return destroy_later(fence, zeFenceDestroy);
}

static void lists_run_again_with_the_arguments_they_recorded(void **state)
{
	ze_command_queue_handle_t queue = make_queue(COMPUTE_GROUP);
	ze_command_list_handle_t lists[] = { make_list(COMPUTE_GROUP), make_list(COMPUTE_GROUP) };
	int *values = shared_memory(ITEMS * sizeof(int));

	append_add(lists[0], values, 1, NULL, NULL);
	append_add(lists[1], values, 100, NULL, NULL);
	assert_ze(zeCommandListClose(lists[0]));
	assert_ze(zeCommandListClose(lists[1]));
	for (int i = 0; i < 5; i++)
		assert_ze(zeCommandQueueExecuteCommandLists(queue, 2, lists, NULL));
	assert_ze(zeCommandQueueSynchronize(queue, FOREVER));
	assert_int_equal(values[ITEMS - 1], 505);

	assert_ze(zeCommandListReset(lists[0]));
	append_add(lists[0], values, -500, NULL, NULL);
	run_list(lists[0], COMPUTE_GROUP);
	assert_int_equal(values[0], 5);
}

static void list_of_only_a_signal_or_a_barrier_signals(void **state)
{
	for (uint32_t group = COMPUTE_GROUP; group <= COPY_GROUP; group++) {
		ze_command_list_handle_t signal = make_list(group), barrier = make_list(group);
		ze_event_handle_t events[] = { make_event(), make_event() };

		assert_ze(zeCommandListAppendSignalEvent(signal, events[0]));
		assert_ze(zeCommandListAppendBarrier(barrier, events[1], 0, NULL));
		assert_ze_result(zeEventQueryStatus(events[0]), NOT_READY);
		run_list(signal, group);
		run_list(barrier, group);
		assert_ze(zeEventQueryStatus(events[0]));
		assert_ze(zeEventQueryStatus(events[1]));
	}
}

static void append_that_waits_for_the_same_threads_next_signal_returns(void **state)
{
	ze_command_list_handle_t list = make_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
	ze_event_handle_t gate = make_event(), done = make_event();
	int *values = shared_memory(ITEMS * sizeof(int));

	append_add(list, values, 7, done, gate);
	assert_ze_result(zeEventHostSynchronize(done, A_MOMENT), NOT_READY);
	assert_int_equal(values[0], 0);
	assert_ze(zeEventHostSignal(gate));
	assert_ze(zeEventHostSynchronize(done, FOREVER));
	assert_int_equal(values[ITEMS - 1], 7);
}

static void wait_may_be_submitted_before_its_signaller(void **state)
{
	ze_command_list_handle_t copy = make_list(COPY_GROUP), compute = make_list(COMPUTE_GROUP);
	int *values = shared_memory(ITEMS * sizeof(int)), *copied = shared_memory(sizeof(int));
	ze_command_queue_handle_t queue = make_queue(COPY_GROUP);
	ze_event_handle_t added = make_event();

	assert_ze(zeCommandListAppendWaitOnEvents(copy, 1, &added));
	assert_ze(zeCommandListAppendMemoryCopy(copy, copied, values + ITEMS - 1, sizeof(int),
						ZE_NO_EVENTS));
	assert_ze(zeCommandListAppendEventReset(copy, added));
	submit(queue, copy, NULL);
	assert_ze_result(zeCommandQueueSynchronize(queue, A_MOMENT), NOT_READY);
	append_add(compute, values, 9, added, NULL);
	run_list(compute, COMPUTE_GROUP);
	assert_ze(zeCommandQueueSynchronize(queue, FOREVER));
	assert_int_equal(*copied, 9);
	assert_ze_result(zeEventQueryStatus(added), NOT_READY);
}

static void long_wait_list_holds_until_its_last_event(void **state)
{
	ze_command_list_handle_t list = make_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
	ze_event_handle_t gates[40], done = make_event();
	ze_event_pool_handle_t pool = make_pool(0, COUNT_OF(gates));

	for (uint32_t i = 0; i < COUNT_OF(gates); i++)
		gates[i] = event_in(pool, i);
	assert_ze(zeCommandListAppendBarrier(list, done, COUNT_OF(gates), gates));
	for (uint32_t i = 0; i < COUNT_OF(gates); i++) {
		assert_ze_result(zeEventQueryStatus(done), NOT_READY);
		assert_ze(zeEventHostSignal(gates[i]));
	}
	assert_ze(zeEventHostSynchronize(done, FOREVER));
}

static void fence_is_ready_only_between_its_work_and_its_reset(void **state)
{
	ze_command_queue_handle_t queue = make_queue(COMPUTE_GROUP);
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP);
	ze_fence_handle_t fence = make_fence(queue, 0);
	ze_event_handle_t gate = make_event();

	assert_ze(zeFenceQueryStatus(make_fence(queue, ZE_FENCE_FLAG_SIGNALED)));
	assert_ze(zeCommandListAppendWaitOnEvents(list, 1, &gate));
	for (int round = 0; round < 2; round++) {
		assert_ze_result(zeFenceQueryStatus(fence), NOT_READY);
		submit(queue, list, fence);
		assert_ze_result(zeFenceHostSynchronize(fence, A_MOMENT), NOT_READY);
		assert_ze(zeEventHostSignal(gate));
		assert_ze(zeFenceHostSynchronize(fence, FOREVER));
		assert_ze(zeFenceReset(fence));
		assert_ze(zeEventHostReset(gate));
	}
	assert_ze_error(
		zeCommandQueueExecuteCommandLists(make_queue(COMPUTE_GROUP), 1, &list, fence),
		INVALID_SYNCHRONIZATION_OBJECT);
}

static uint64_t ticks_now(void)
{
	uint64_t host, ticks;

	assert_ze(zeDeviceGetGlobalTimestamps(ze.device, &host, &ticks));
	return ticks;
}

static void assert_ran_between(const ze_kernel_timestamp_data_t *stamps, uint64_t before,
			       uint64_t after)
{
	assert_in_range(stamps->kernelStart, before, stamps->kernelEnd);
	assert_in_range(stamps->kernelEnd, before, after + 1);
}

static void reused_event_is_not_ready_and_then_has_only_the_new_times(void **state)
{
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP);
	ze_event_handle_t event = make_event();
	ze_kernel_timestamp_result_t result;

	append_add(list, shared_memory(ITEMS * sizeof(int)), 1, event, NULL);
	for (int round = 0; round < 3; round++) {
		uint64_t before = ticks_now();

		assert_ze_result(zeEventQueryStatus(event), NOT_READY);
		assert_ze_result(zeEventQueryKernelTimestamp(event, &result), NOT_READY);
		run_list(list, COMPUTE_GROUP);
		assert_ze(zeEventQueryKernelTimestamp(event, &result));
		assert_ran_between(&result.global, before, ticks_now());
		assert_ze(zeEventHostReset(event));
	}
}

static void device_writes_the_timestamps_that_the_host_reads(void **state)
{
	ze_kernel_timestamp_result_t *results = shared_memory(2 * sizeof(*results)), expected;
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP);
	ze_event_handle_t events[] = { make_event(), make_event() };
	uint64_t *ticks = shared_memory(2 * sizeof(*ticks)), before = ticks_now();
	int *values = shared_memory(ITEMS * sizeof(int));

	assert_ze(zeCommandListAppendWriteGlobalTimestamp(list, &ticks[0], ZE_NO_EVENTS));
	append_add(list, values, 1, events[0], NULL);
	assert_ze(zeCommandListAppendMemoryFill(list, values, "", 1, ITEMS, events[1], 0, NULL));
	assert_ze(zeCommandListAppendQueryKernelTimestamps(
		list, 2, events, results, (size_t[]){ sizeof(*results), 0 }, NULL, 2, events));
	assert_ze(zeCommandListAppendWriteGlobalTimestamp(list, &ticks[1], ZE_NO_EVENTS));
	run_list(list, COMPUTE_GROUP);
	assert_in_range(ticks[0], before, ticks[1]);
	assert_true(ticks[1] <= ticks_now());
	for (int i = 0; i < 2; i++) {
		assert_ze(zeEventQueryKernelTimestamp(events[i], &expected));
		assert_memory_equal(&results[1 - i], &expected, sizeof(expected));
		assert_ran_between(&expected.global, ticks[0], ticks[1]);
	}
}

static void misused_lists_are_refused(void **state)
{
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP), immediate = synchronous_list();
	ze_command_queue_handle_t copier = make_queue(COPY_GROUP);
	ze_event_desc_t outside = { ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 2 };
	ze_event_handle_t event;

	assert_ze_error(zeCommandQueueExecuteCommandLists(copier, 1, &list, NULL),
			INVALID_ARGUMENT);
	assert_ze_error(zeCommandQueueExecuteCommandLists(copier, 1, &immediate, NULL),
			INVALID_COMMAND_LIST_TYPE);
	append_add(list, shared_memory(ITEMS * sizeof(int)), 1, NULL, NULL);
	assert_ze(zeCommandListClose(list));
	assert_ze_error(zeCommandListAppendBarrier(list, ZE_NO_EVENTS), INVALID_ARGUMENT);
	assert_ze_error(zeCommandQueueExecuteCommandLists(copier, 1, &list, NULL),
			INVALID_COMMAND_LIST_TYPE);
	assert_ze_error(zeEventCreate(make_pool(0, 2), &outside, &event), INVALID_ARGUMENT);
}

/* The driver must not leave this to the validation layer, whose setting it does not see here. */
static void closed_list_refuses_every_append_and_keeps_its_commands(void **state)
{
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP);
	ze_kernel_handle_t kernel = make_kernel("add_to_total");
	char *byte = shared_memory(1);
	ze_result_t results[5];

	set_ze_argument(kernel, 0, 1);
	assert_ze(zeCommandListAppendMemoryFill(list, byte, "a", 1, 1, ZE_NO_EVENTS));
	assert_ze(zeCommandListClose(list));
	setenv("ZE_ENABLE_VALIDATION_LAYER", "0", true);
	results[0] = zeCommandListAppendMemoryFill(list, byte, "b", 1, 1, ZE_NO_EVENTS);
	results[1] = zeCommandListAppendLaunchKernel(list, kernel, GROUPS(1), ZE_NO_EVENTS);
	results[2] = zeCommandListAppendBarrier(list, ZE_NO_EVENTS);
	results[3] = zeCommandListAppendSignalEvent(list, make_event());
	results[4] = zeCommandListAppendMemoryPrefetch(list, byte, 1);
	setenv("ZE_ENABLE_VALIDATION_LAYER", "1", true);
	for (size_t i = 0; i < COUNT_OF(results); i++)
		assert_ze_error(results[i], INVALID_ARGUMENT);
	run_list(list, COPY_GROUP);
	assert_int_equal(*byte, 'a');
}

/* Such sizes come from negative numbers. Rounded up, they would wrap to no work at all. */
static void copy_that_is_larger_than_any_memory_is_refused(void **state)
{
	const ze_copy_region_t vast = { .width = 1u << 22, .height = 1u << 21, .depth = 1u << 21 };
	ze_command_list_handle_t list = synchronous_list();
	char bytes[2];

	assert_ze_error(zeCommandListAppendMemoryCopy(list, bytes, bytes + 1, -1, ZE_NO_EVENTS),
			INVALID_SIZE);
	assert_ze_error(zeCommandListAppendMemoryFill(list, bytes, "a", 1, -1, ZE_NO_EVENTS),
			INVALID_SIZE);
	assert_ze_error(zeCommandListAppendMemoryCopyRegion(list, bytes, &vast, 0, 0, bytes + 1,
							    &vast, 0, 0, ZE_NO_EVENTS),
			INVALID_SIZE);
}

static void child_of_a_fork_cannot_signal_its_parents_event(void **state)
{
	ze_event_handle_t event = make_event();
	int status;

	if (!fork())
		_exit(zeEventHostSignal(event) != ZE_RESULT_ERROR_DEVICE_LOST ||
		      zeEventHostReset(event) != ZE_RESULT_ERROR_DEVICE_LOST);
	wait(&status);
	assert_int_equal(status, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ze_test(lists_run_again_with_the_arguments_they_recorded),
		ze_test(list_of_only_a_signal_or_a_barrier_signals),
		ze_test(append_that_waits_for_the_same_threads_next_signal_returns),
		ze_test(wait_may_be_submitted_before_its_signaller),
		ze_test(long_wait_list_holds_until_its_last_event),
		ze_test(fence_is_ready_only_between_its_work_and_its_reset),
		ze_test(reused_event_is_not_ready_and_then_has_only_the_new_times),
		ze_test(device_writes_the_timestamps_that_the_host_reads),
		ze_test(misused_lists_are_refused),
		ze_test(closed_list_refuses_every_append_and_keeps_its_commands),
		ze_test(copy_that_is_larger_than_any_memory_is_refused),
		ze_test(child_of_a_fork_cannot_signal_its_parents_event),
	};

	return run_level_zero_tests(tests, argc, argv);
}
