// SPDX-License-Identifier: MIT
/* Allocating, finding and sharing application memory and event pools. */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "runtime/memory/memory.h"
#include "runtime_fixture.h"
#include "uapi/mica_timestamp.h"

static void random_allocations_are_aligned_apart_found_and_zeros_if_small(void **state)
{
	struct mica_memory *live[32] = { 0 };
	uint64_t used = mica_memory_used(mica_host_device());
	unsigned int seed = 1;

	for (int round = 0; round < 600; round++) {
		unsigned int slot = rand_r(&seed) % ARRAY_SIZE(live);
		const struct mica_memory_desc desc = {
			.kind = MICA_MEMORY_SHARED,
			.size = ((size_t)1 << rand_r(&seed) % 23) + rand_r(&seed) % 2,
			.alignment = rand_r(&seed) % 2 ? (size_t)1 << rand_r(&seed) % 23 : 0,
			.exportable = round % 3 == 0,
			.owner = live,
		};
		unsigned char *start;

		if (live[slot]) {
			start = live[slot]->address;
			assert_true(start[0] == slot && start[live[slot]->desc.size - 1] == slot);
			mica_memory_free(live[slot]);
			assert_null(mica_memory_find(start));
		}
		assert_ok(mica_memory_allocate(&desc, &live[slot]));
		start = live[slot]->address;
		if (desc.size < 128 << 10)
			assert_true(!start[0] && !start[desc.size - 1]);
		start[0] = start[desc.size - 1] = slot;
		assert_int_equal((uintptr_t)start % MAX(desc.alignment, MICA_KERNEL_ALIGNMENT), 0);
		assert_ptr_equal(mica_memory_find(start), live[slot]);
		assert_ptr_equal(mica_memory_find(start + desc.size - 1), live[slot]);
		assert_ptr_not_equal(mica_memory_find(start + desc.size), live[slot]);
		assert_ptr_not_equal(mica_memory_find(start - 1), live[slot]);
	}
	mica_memory_free_owned(live);
	assert_int_equal(mica_memory_used(mica_host_device()), used);
}

static void absurd_size_is_refused(void **state)
{
	struct mica_memory *memory;

	assert_int_equal(
		mica_memory_allocate(&(struct mica_memory_desc){ .size = SIZE_MAX }, &memory),
		MICA_ERROR_DEVICE_MEMORY);
	assert_int_equal(mica_memory_allocate(&(struct mica_memory_desc){ .size = (size_t)1 << 60 },
					      &memory),
			 MICA_ERROR_DEVICE_MEMORY);
}

/* Copy the first word to the second, between two events of a shared pool. */
static bool serve(int memory_fd, int pool_fd)
{
	struct mica_event *request, *reply;
	struct mica_event_pool *pool;
	struct mica_memory *memory;
	struct mica_command command;
	struct mica_queue *queue;

	if (mica_memory_import(&(struct mica_memory_desc){ 0 }, memory_fd, &memory) ||
	    mica_event_pool_import(pool_fd, 2, &pool) ||
	    mica_event_create_in_pool(pool, 0, &request) ||
	    mica_event_create_in_pool(pool, 1, &reply) ||
	    mica_queue_create(&(struct mica_queue_desc){ .dev = mica_host_device() }, &queue))
		return false;
	command = mica_command_copy((int *)memory->address + 1, memory->address, sizeof(int));
	return !mica_queue_submit(queue,
				  &(struct mica_submission){ &command, 1, &request, 1, reply,
							     .flags = MICA_SUBMIT_BLOCKING });
}

static void another_process_shares_memory_and_events(void **state)
{
	const struct mica_memory_desc desc = { .kind = MICA_MEMORY_DEVICE,
					       .size = 300000,
					       .exportable = true };
	struct mica_event *request, *reply;
	struct mica_event_pool *pool;
	struct mica_memory *memory;
	int memory_fd, pool_fd, end, *words;

	assert_ok(mica_memory_allocate(&desc, &memory));
	words = memory->address;
	words[70000] = 7;
	assert_ok(mica_memory_export(memory, &memory_fd));
	assert_int_equal(words[70000], 7);
	assert_ok(mica_event_pool_create(2, true, &pool));
	assert_ok(mica_event_pool_export(pool, &pool_fd));
	assert_ok(mica_event_create_in_pool(pool, 0, &request));
	assert_ok(mica_event_create_in_pool(pool, 1, &reply));
	assert_int_equal(mica_event_pool_import(memory_fd, 2, &pool), MICA_ERROR_INVALID);

	if (!fork()) {
		alarm(PATIENCE_NS / NS_PER_SECOND);
		_exit(!serve(memory_fd, pool_fd));
	}
	words[0] = 42;
	mica_event_signal(request, false);
	assert_ok(mica_event_wait(reply, PATIENCE_NS));
	assert_int_equal(words[1], 42);
	assert_true(wait(&end) > 0);
	assert_int_equal(end, 0);

	mica_event_put(request);
	mica_event_put(reply);
	mica_event_pool_destroy(pool);
	mica_memory_free(memory);
}

static void wrong_packet_count_in_a_shared_pool_stays_inside_its_tag(void **state)
{
	static const uint32_t counts[] = { 0, MICA_MAX_TILES + 1, 1000, UINT32_MAX };
	struct mica_queue *queue = new_queue((struct mica_queue_desc){ 0 });
	struct mica_timestamp_tag *tags, before[3];
	struct mica_event_pool *pool, *imported;
	struct mica_event *event;
	atomic_int counter = 0;
	const struct mica_command call = call_of(increment, &counter);
	int fd;

	assert_ok(mica_event_pool_create(3, true, &pool));
	assert_ok(mica_event_pool_export(pool, &fd));
	assert_ok(mica_event_pool_import(fd, 3, &imported));
	assert_ok(mica_event_create_in_pool(imported, 1, &event));
	tags = mmap(NULL, sizeof(before), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_ptr_not_equal(tags, MAP_FAILED);
	memcpy(before, tags, sizeof(before));

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		const struct mica_command reset = { .kind = MICA_COMMAND_RESET_EVENT,
						    .reset = event };

		tags[1].packets_used = counts[i];
		mica_event_reset(event);
		assert_int_equal(mica_event_wait(event, 1), MICA_NOT_READY);
		submit(queue, call, event);
		mica_event_signal(event, false);
		submit(queue, reset, NULL);
		assert_ok(mica_queue_submit(
			queue, &(struct mica_submission){ &call, 1, .signal = event }));
		assert_ok(mica_queue_submit(queue, &(struct mica_submission){ .signal = event }));
		assert_ok(mica_queue_wait_idle(queue, PATIENCE_NS));
		assert_ok(mica_event_stamps(event, &(struct mica_event_stamps){ 0 }));

		assert_int_equal(counter, 2 * (i + 1));
		assert_int_equal(tags[1].packets_used, counts[i]);
		assert_memory_equal(&tags[0], &before[0], sizeof(*tags));
		assert_memory_equal(&tags[2], &before[2], sizeof(*tags));
	}
	munmap(tags, sizeof(before));
	finish_and_destroy(queue);
	mica_event_put(event);
	mica_event_pool_destroy(imported);
	mica_event_pool_destroy(pool);
}

#define SWEPT_BYTES ((size_t)4 << 20)

/* A command that counts up in every page of some memory, until it is told to stop. */
struct sweep {
	struct mica_memory *memory;
	atomic_uint rounds, last_round;
};

static void sweep_pages(void *data)
{
	struct sweep *sweep = data;

	for (; sweep->rounds < sweep->last_round; sweep->rounds++)
		for (size_t at = 0; at < SWEPT_BYTES; at += PAGE_BYTES)
			++*(volatile uint32_t *)((char *)sweep->memory->address + at);
}

static void export_loses_no_store_of_a_running_command(void **state)
{
	struct mica_queue *queue = new_queue((struct mica_queue_desc){ 0 });

	for (int announced = 0; announced < 2; announced++) {
		const struct mica_memory_desc desc = { .size = SWEPT_BYTES,
						       .exportable = true,
						       .will_be_exported = announced };
		struct sweep sweep = { .last_round = UINT32_MAX };
		struct mica_memory *imported;
		int fd;

		assert_ok(mica_memory_allocate(&desc, &sweep.memory));
		memset(sweep.memory->address, 0, SWEPT_BYTES);
		submit(queue, call_of(sweep_pages, &sweep), NULL);
		assert_eventually(sweep.rounds);
		assert_ok(mica_memory_export(sweep.memory, &fd));
		sweep.last_round = 0;
		assert_ok(mica_queue_wait_idle(queue, PATIENCE_NS));

		assert_ok(mica_memory_import(&(struct mica_memory_desc){ 0 }, fd, &imported));
		for (size_t at = 0; at < SWEPT_BYTES; at += PAGE_BYTES)
			assert_int_equal(*(uint32_t *)((char *)imported->address + at),
					 sweep.rounds);
		mica_memory_free(imported);
		mica_memory_free(sweep.memory);
	}
	finish_and_destroy(queue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(another_process_shares_memory_and_events),
		cmocka_unit_test(random_allocations_are_aligned_apart_found_and_zeros_if_small),
		cmocka_unit_test(absurd_size_is_refused),
		cmocka_unit_test(export_loses_no_store_of_a_running_command),
		cmocka_unit_test(wrong_packet_count_in_a_shared_pool_stays_inside_its_tag),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
