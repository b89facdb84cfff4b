// SPDX-License-Identifier: MIT
/* Mutable command lists. */
#include "tests/level_zero/current.h"

static ze_command_list_handle_t mutable_list(void)
{
	struct current_value mutable = { CURRENT_STYPE_MUTABLE_LIST };
	ze_command_list_desc_t desc = { ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, &mutable };
	ze_command_list_handle_t list;

	assert_ze(zeCommandListCreate(ze.context, ze.device, &desc, &list));
	return destroy_later(list, zeCommandListDestroy);
}

static uint64_t next_id(ze_command_list_handle_t list, uint32_t flags)
{
	struct current_value desc = { CURRENT_STYPE_MUTABLE_ID, NULL, flags };
	uint64_t id;

	assert_ze(CALL(zeCommandListGetNextCommandIdExp, list, &desc, &id));
	return id;
}

static ze_result_t update(ze_command_list_handle_t list, struct current_mutation change)
{
	return CALL(zeCommandListUpdateMutableCommandsExp, list,
		    &(struct current_value){ CURRENT_STYPE_MUTABLE_COMMANDS, &change });
}

#define UPDATE(list, id, part, ...) \
	update(list,                \
	       (struct current_mutation){ CURRENT_STYPE_MUTABLE_##part, NULL, id, __VA_ARGS__ })

static void update_changes_only_its_own_launch(void **state)
{
	int *first = shared_memory(sizeof(int)), *second = shared_memory(sizeof(int)), seen;
	ze_command_list_handle_t list = mutable_list();
	ze_kernel_handle_t kernel = adder(first, 1);
	uint64_t id = next_id(list, 0);

	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(1), ZE_NO_EVENTS));
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(1), ZE_NO_EVENTS));
	assert_ze(zeCommandListAppendMemoryCopy(list, &seen, first, sizeof(seen), ZE_NO_EVENTS));
	set_ze_argument(kernel, 1, 1000);
	run_list(list, COMPUTE_GROUP);
	assert_int_equal(seen, 2);

	assert_ze(UPDATE(list, id, ARGUMENT, .argument = { 0, sizeof(second), &second }));
	run_list(list, COMPUTE_GROUP);
	assert_ze(UPDATE(list, id, ARGUMENT, .argument = { 1, sizeof(int), &(int){ 20 } }));
	run_list(list, COMPUTE_GROUP);
	assert_int_equal(seen, 4);
	assert_int_equal(*second, 21);
}

/* The first launch's code may rely on its group size, its multiple of 64 items and its offset of 0. */
static void updated_range_gets_code_that_is_right_for_it(void **state)
{
	int *values = shared_memory(128 * sizeof(int));
	ze_command_list_handle_t list = mutable_list();
	ze_kernel_handle_t kernel = adder(values, 1);
	uint64_t id = next_id(list, 0);

	assert_ze(zeKernelSetGroupSize(kernel, 64, 1, 1));
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(1), ZE_NO_EVENTS));
	run_list(list, COMPUTE_GROUP);
	assert_ze(UPDATE(list, id, GROUP_COUNT, .groups = GROUPS(0)));
	run_list(list, COMPUTE_GROUP);
	assert_ze(UPDATE(list, id, GROUP_SIZE, .size = { 3, 1, 1 }));
	assert_ze(UPDATE(list, id, GROUP_COUNT, .groups = GROUPS(5)));
	assert_ze(UPDATE(list, id, OFFSET, .offset = { 60, 0, 0 }));
	run_list(list, COMPUTE_GROUP);
	for (int i = 0; i < 128; i++)
		assert_int_equal(values[i], (i < 64) + (i >= 60 && i < 75));
}

static void launch_switches_to_a_kernel_that_was_named(void **state)
{
	int *values = memcpy(shared_memory(16), (int[]){ 1, 2, 3, 4 }, 16);
	ze_kernel_handle_t kernels[] = { adder(values, 10), make_kernel("reverse") };
	struct current_value desc = { CURRENT_STYPE_MUTABLE_ID, NULL, CURRENT_MUTABLE_ALL };
	ze_kernel_handle_t stranger = make_kernel("locate");
	ze_command_list_handle_t list = mutable_list();
	uint64_t id;

	assert_ze(CALL(zeCommandListGetNextCommandIdWithKernelsExp, list, &desc, 2, kernels, &id));
	assert_ze(zeKernelSetGroupSize(kernels[0], 4, 1, 1));
	assert_ze(zeCommandListAppendLaunchKernel(list, kernels[0], GROUPS(1), ZE_NO_EVENTS));
	run_list(list, COMPUTE_GROUP);
	assert_int_equal(CALL(zeCommandListUpdateMutableCommandKernelsExp, list, 1, &id, &stranger),
			 CURRENT_ERROR_INVALID_KERNEL);
	assert_ze(CALL(zeCommandListUpdateMutableCommandKernelsExp, list, 1, &id, &kernels[1]));
	assert_ze(UPDATE(list, id, ARGUMENT, .argument = { 0, sizeof(values), &values }));
	assert_ze_error(zeCommandListClose(list), INVALID_ARGUMENT);
	assert_ze(UPDATE(list, id, ARGUMENT, .argument = { 1, 16, NULL }));
	run_list(list, COMPUTE_GROUP);
	assert_memory_equal(values, ((int[]){ 14, 13, 12, 11 }), 16);
}

static void launch_takes_other_events(void **state)
{
	ze_event_handle_t never = make_event(), gate = make_event(), old = make_event(),
			  done = make_event();
	ze_command_queue_handle_t queue = make_queue(COMPUTE_GROUP);
	ze_command_list_handle_t list = mutable_list();
	int *value = shared_memory(sizeof(int));
	uint64_t id = next_id(list, 0);

	assert_ze(zeCommandListAppendLaunchKernel(list, adder(value, 1), GROUPS(1), old, 2,
						  (ze_event_handle_t[]){ never, never }));
	assert_ze(zeCommandListClose(list));
	assert_ze_error(CALL(zeCommandListUpdateMutableCommandWaitEventsExp, list, id, 1, &gate),
			INVALID_SIZE);
	assert_ze(CALL(zeCommandListUpdateMutableCommandWaitEventsExp, list, id, 2,
		       (ze_event_handle_t[]){ NULL, gate }));
	assert_ze(CALL(zeCommandListUpdateMutableCommandSignalEventExp, list, id, done));
	assert_ze_error(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL), INVALID_ARGUMENT);
	assert_ze(zeCommandListClose(list));
	assert_ze(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
	assert_ze_result(zeEventHostSynchronize(done, A_MOMENT), NOT_READY);

	/* The run that is in flight keeps its commands. */
	assert_ze(UPDATE(list, id, ARGUMENT, .argument = { 1, sizeof(int), &(int){ 20 } }));
	assert_ze(zeCommandListClose(list));
	assert_ze(zeEventHostSignal(gate));
	assert_ze(zeEventHostSynchronize(done, FOREVER));
	assert_ze_result(zeEventQueryStatus(old), NOT_READY);
	assert_int_equal(*value, 1);
}

static void wrong_updates_are_refused(void **state)
{
	ze_command_list_handle_t list = mutable_list();
	uint64_t id = next_id(list, CURRENT_MUTABLE_GROUP_SIZE);
	ze_kernel_handle_t kernel = adder(shared_memory(sizeof(int)), 1);

	assert_ze_error(UPDATE(list, id, GROUP_SIZE, .size = { 1, 1, 1 }), INVALID_ARGUMENT);
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(1), ZE_NO_EVENTS));
	assert_ze(UPDATE(list, id, GROUP_SIZE, .size = { 1, 1, 1 }));
	assert_ze_error(UPDATE(list, id, GROUP_SIZE, .size = { 0, 1, 1 }),
			INVALID_GROUP_SIZE_DIMENSION);
	assert_ze_error(UPDATE(list, id, GROUP_COUNT, .groups = GROUPS(1)), INVALID_ARGUMENT);
	assert_ze_error(UPDATE(list, 0, GROUP_SIZE, .size = { 1, 1, 1 }), INVALID_ARGUMENT);
	assert_ze_error(UPDATE(make_list(COMPUTE_GROUP), id, GROUP_SIZE, .size = { 1, 1, 1 }),
			INVALID_ARGUMENT);
	assert_ze(zeCommandListReset(list));
	assert_ze_error(UPDATE(list, id, GROUP_SIZE, .size = { 1, 1, 1 }), INVALID_ARGUMENT);
}

static void refused_update_leaves_the_list_ready_to_run(void **state)
{
	ze_command_queue_handle_t queue = make_queue(COMPUTE_GROUP);
	ze_command_list_handle_t list = mutable_list();
	int *value = shared_memory(sizeof(int));
	ze_event_handle_t event = make_event();
	uint64_t id = next_id(list, 0);

	assert_ze(zeCommandListAppendLaunchKernel(list, adder(value, 1), GROUPS(1), ZE_NO_EVENTS));
	assert_ze(zeCommandListClose(list));
	assert_ze_error(UPDATE(list, id, ARGUMENT, .argument = { 2, sizeof(int), value }),
			INVALID_KERNEL_ARGUMENT_INDEX);
	assert_ze_error(CALL(zeCommandListUpdateMutableCommandWaitEventsExp, list, id, 1, &event),
			INVALID_SIZE);
	assert_ze(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
	assert_ze(zeCommandQueueSynchronize(queue, FOREVER));
	assert_int_equal(*value, 1);
}

/* The id would pass on to the launch after it, and updates would change that one. */
static void launch_of_several_kernels_cannot_take_an_id(void **state)
{
	ze_kernel_handle_t kernel = adder(shared_memory(sizeof(int)), 1);
	ze_group_count_t *groups = shared_memory(sizeof(*groups));
	uint32_t *count = shared_memory(sizeof(*count));
	ze_command_list_handle_t list = mutable_list();

	assert_ze(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 1, &kernel, count, groups,
								   ZE_NO_EVENTS));
	next_id(list, 0);
	assert_ze_error(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 1, &kernel, count,
									 groups, ZE_NO_EVENTS),
			UNSUPPORTED_FEATURE);
}

/* Each value stays long enough to be compiled into a version, which the next must not get. */
static void updated_argument_leaves_the_code_that_was_made_for_the_old_one(void **state)
{
	ze_command_list_handle_t list;
	int *values, sum = 0;
	uint64_t id;

	if (!in_child()) {
		run_in_child(__func__, (const char *[]){ "MICA_SPECIALISE=always", NULL });
		return;
	}
	values = shared_memory(64 * sizeof(int));
	list = mutable_list();
	id = next_id(list, 0);
	assert_ze(
		zeCommandListAppendLaunchKernel(list, adder(values, 0), GROUPS(64), ZE_NO_EVENTS));
	for (int i = 0; i < 36; i++) {
		int amount = 1 + i / 12;

		assert_ze(UPDATE(list, id, ARGUMENT, .argument = { 1, sizeof(int), &amount }));
		run_list(list, COMPUTE_GROUP);
		sum += amount;
		assert_int_equal(values[63], sum);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ze_test(update_changes_only_its_own_launch),
		ze_test(updated_range_gets_code_that_is_right_for_it),
		ze_test(launch_switches_to_a_kernel_that_was_named),
		ze_test(launch_takes_other_events),
		ze_test(wrong_updates_are_refused),
		ze_test(refused_update_leaves_the_list_ready_to_run),
		ze_test(launch_of_several_kernels_cannot_take_an_id),
		ze_test(updated_argument_leaves_the_code_that_was_made_for_the_old_one),
	};

	return run_level_zero_tests(tests, argc, argv);
}
