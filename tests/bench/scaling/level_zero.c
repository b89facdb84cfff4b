// SPDX-License-Identifier: MIT
/* Rows for Level Zero. */
#include "rows.h"
#include "tests/bench/level_zero/device.h"

#define PAGE 4096
#define FOREVER UINT64_MAX

static const ze_command_queue_desc_t queue_desc = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC };
static const ze_command_list_desc_t list_desc = { ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC };
static const ze_device_mem_alloc_desc_t memory_desc = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC };

static ze_device_handle_t ze_device;
static ze_context_handle_t ze_context;

/* Room for @count handles. The first call opens the device. */
static void *begin(int count)
{
	if (!ze_context)
		ze_context = open_level_zero_device(&ze_device);
	return calloc(count, sizeof(void *));
}

static ze_event_pool_handle_t make_events(ze_event_handle_t *events, int count)
{
	const ze_event_pool_desc_t desc = { ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = count };
	ze_event_pool_handle_t pool;

	CHECK(zeEventPoolCreate(ze_context, &desc, 0, NULL, &pool));
	for (int i = 0; i < count; i++)
		CHECK(zeEventCreate(pool,
				    &(ze_event_desc_t){ ZE_STRUCTURE_TYPE_EVENT_DESC, .index = i },
				    &events[i]));
	return pool;
}

static void destroy_events(ze_event_pool_handle_t pool, ze_event_handle_t *events, int count)
{
	for (int i = 0; i < count; i++)
		CHECK(zeEventDestroy(events[i]));
	CHECK(zeEventPoolDestroy(pool));
}

static void fill(ze_command_list_handle_t list, ze_event_handle_t signal, ze_event_handle_t wait)
{
	static int word;

	CHECK(zeCommandListAppendMemoryFill(list, &word, &(int){ 1 }, sizeof(word), sizeof(word),
					    signal, !!wait, &wait));
}

static void host_signals(int count)
{
	ze_event_handle_t *events = begin(count + 1);
	ze_event_pool_handle_t pool = make_events(events, count + 1);
	ze_command_list_handle_t list;

	CHECK(zeCommandListCreateImmediate(ze_context, ze_device, &queue_desc, &list));
	for (int i = count; i--;)
		fill(list, i ? NULL : events[count], events[i]);
	for (int i = 0; i < count; i++)
		CHECK(zeEventHostSignal(events[i]));
	CHECK(zeEventHostSynchronize(events[count], FOREVER) || zeCommandListDestroy(list));
	destroy_events(pool, events, count + 1);
	free(events);
}

static void blocked_immediate_lists(int count)
{
	ze_command_list_handle_t *lists = begin(count);
	ze_event_handle_t *events = begin(2 * count);
	ze_event_pool_handle_t pool = make_events(events, 2 * count);

	for (int i = 0; i < count; i++) {
		CHECK(zeCommandListCreateImmediate(ze_context, ze_device, &queue_desc, &lists[i]));
		fill(lists[i], events[count + i], events[i]);
	}
	for (int i = 0; i < count; i++)
		CHECK(zeEventHostSignal(events[i]) ||
		      zeEventHostSynchronize(events[count + i], FOREVER) ||
		      zeCommandListDestroy(lists[i]));
	destroy_events(pool, events, 2 * count);
	free(events);
	free(lists);
}

/* @count commands in all, each of which waits for the one before. */
static void run_lists(int count, int list_count)
{
	ze_command_list_handle_t *lists = begin(list_count);
	ze_event_handle_t *events = begin(count + 1);
	ze_event_pool_handle_t pool = make_events(events, count + 1);
	ze_command_queue_handle_t own;

	CHECK(zeCommandQueueCreate(ze_context, ze_device, &queue_desc, &own));
	for (int i = 0, at = 0; i < list_count; i++) {
		CHECK(zeCommandListCreate(ze_context, ze_device, &list_desc, &lists[i]));
		for (int j = 0; j < count / list_count; j++, at++)
			fill(lists[i], events[at + 1], events[at]);
		CHECK(zeCommandListClose(lists[i]) ||
		      zeCommandQueueExecuteCommandLists(own, 1, &lists[i], NULL));
	}
	CHECK(zeEventHostSignal(events[0]) || zeCommandQueueSynchronize(own, FOREVER) ||
	      zeCommandQueueDestroy(own));
	for (int i = 0; i < list_count; i++)
		CHECK(zeCommandListDestroy(lists[i]));
	destroy_events(pool, events, count + 1);
	free(events);
	free(lists);
}

static void long_list(int count)
{
	run_lists(count, 1);
}

static void many_lists(int count)
{
	run_lists(count, count);
}

static void event_pools(int count)
{
	ze_event_pool_handle_t *pools = begin(count);
	ze_event_handle_t *events = begin(count);

	for (int i = 0; i < count; i++)
		pools[i] = make_events(&events[i], 1);
	for (int i = 0; i < count; i++)
		destroy_events(pools[i], &events[i], 1);
	free(events);
	free(pools);
}

static void allocations(int count)
{
	void **all = begin(count);

	for (int i = 0; i < count; i++)
		CHECK(zeMemAllocDevice(ze_context, &memory_desc, PAGE, 0, ze_device, &all[i]));
	for (int i = 0; i < count; i++)
		CHECK(zeMemFree(ze_context, all[i]));
	free(all);
}

static void reservations(int count)
{
	void **all = begin(count);

	for (int i = 0; i < count; i++)
		CHECK(zeVirtualMemReserve(ze_context, NULL, PAGE, &all[i]));
	for (int i = 0; i < count; i++)
		CHECK(zeVirtualMemFree(ze_context, all[i], PAGE));
	free(all);
}

const struct row level_zero_rows[] = {
	{ "Level Zero: commands with a host signal each", host_signals, 10000 },
	{ "Level Zero: blocked immediate lists", blocked_immediate_lists, 300 },
	{ "Level Zero: commands in a list", long_list, 10000 },
	{ "Level Zero: pending lists", many_lists, 1000 },
	{ "Level Zero: event pools", event_pools, 1000 },
	{ "Level Zero: allocations", allocations, 2000 },
	{ "Level Zero: reserved ranges", reservations, 2000 },
	{},
};
