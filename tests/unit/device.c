// SPDX-License-Identifier: MIT
/* The device interface and batch memory, with real threads, on the transport MICA_DEVICE names. */
#include <errno.h>
#include <pthread.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/settings.h"
#include "batch/tag.h"
#include "encoders.h"

/* Only a broken device takes this long. */
#define PATIENCE (60 * NS_PER_SECOND)

struct stream {
	struct hw_context *context;
	struct batch batch;
	unsigned int ring_changes;
};

static struct transport *transport;
static struct batch_pool *pool;
static struct bo *data;
static uint32_t *words;

static void open_device(void)
{
	char error[200];

	transport = transport_open(mica_setting(MICA_SETTING_DEVICE), NULL, error, sizeof(error));
	if (!transport)
		fail_msg("%s", error);
	pool = batch_pool_create(transport);
	assert_int_equal(bo_create(transport, 4000, BO_SHAREABLE, &data), 0);
	words = data->map;
}

static int set_up(void **state)
{
	open_device();
	return 0;
}

static int tear_down(void **state)
{
	bo_destroy(data);
	batch_pool_destroy(pool);
	transport_close(transport);
	return 0;
}

static void count_ring_change(void *stream)
{
	__atomic_add_fetch(&((struct stream *)stream)->ring_changes, 1, __ATOMIC_RELAXED);
}

static void open_stream(struct stream *stream)
{
	const struct hw_context_config config = {
		.priority = MICA_PRIORITY_NORMAL,
		.ring_changed = count_ring_change,
		.data = stream,
	};

	stream->ring_changes = 0;
	assert_int_equal(hw_context_create(transport, &config, &stream->context), 0);
	batch_init(&stream->batch, pool);
}

static void close_stream(struct stream *stream)
{
	hw_context_destroy(stream->context);
	batch_finish(&stream->batch);
}

/* Return a fence for the end of the submission. */
static struct memory_fence submit(struct stream *stream)
{
	struct submission submission = {};

	assert_int_equal(batch_submit(&stream->batch, stream->context, &submission), 0);
	return (struct memory_fence){ &stream->context->ring->sequence, submission.sequence, 8,
				      MI_GREATER_OR_EQUAL, stream->context };
}

static int finish(struct memory_fence fence)
{
	return transport_wait(transport, &fence, 1, PATIENCE);
}

static struct memory_fence word_is(unsigned int index, uint32_t value)
{
	return (struct memory_fence){ &words[index], value, 4, MI_EQUAL };
}

static void store_and_ring(unsigned int index, uint32_t value)
{
	__atomic_store_n(&words[index], value, __ATOMIC_RELEASE);
	assert_int_equal(transport_doorbell(transport, &words[index], 4), 0);
}

static void a_walker_goes_round_the_ring_to_its_tag(void **state)
{
	struct mica_timestamp_tag *tag = data->map;
	uint64_t before = transport_time(transport);
	struct mica_work_ring *ring;
	struct memory_fence fence;
	struct stream stream;

	open_stream(&stream);
	ring = stream.context->ring;
	tag_init(tag);
	emit_walker(&stream.batch, &(struct mica_walker){ .kernel = 3 }, 0, tag);
	submit(&stream);
	assert_true(stream.ring_changes);
	assert_int_equal(ring->published, 1);
	assert_int_equal(ring->work[1].walker.kernel, 3);
	fence = tag_fence(tag, stream.context);
	assert_int_equal(transport_wait(transport, &fence, 1, NS_PER_MS), -ETIME);

	ring->completions[1].status = -9;
	__atomic_store_n(&ring->completions[1].number, 1, __ATOMIC_RELEASE);
	assert_int_equal(hw_context_complete(stream.context), 0);
	assert_int_equal(finish(fence), 0);
	assert_int_equal(tag->status, -9);
	assert_in_range(tag_times(tag).global_end, before, transport_time(transport) + NS_PER_MS);
	assert_int_equal(hw_context_sequence(stream.context), 1);
	close_stream(&stream);
}

static void a_batch_of_any_length_chains_behind_a_blocked_one(void **state)
{
	struct memory_fence fence;
	struct stream stream;

	open_stream(&stream);
	mi_semaphore_wait(&stream.batch, &words[0], MI_EQUAL, 1);
	for (unsigned int round = 0; round < 300; round++) {
		for (unsigned int i = 0; i < round; i++)
			mi_atomic(&stream.batch, &words[1], MI_ATOMIC_INCREMENT);
		fence = submit(&stream);
	}
	assert_int_equal(words[1], 0);
	store_and_ring(0, 1);
	assert_int_equal(finish(fence), 0);
	assert_int_equal(words[1], 299 * 300 / 2);
	close_stream(&stream);
}

static void a_stream_reuses_its_chunks_wherever_a_batch_ends(void **state)
{
	uintptr_t lowest = UINTPTR_MAX, highest = 0;
	struct stream stream;

	open_stream(&stream);
	for (unsigned int round = 0; round < 2100; round++) {
		for (unsigned int i = 0; i < round % 1050; i++)
			mi_noop(&stream.batch);
		if (round % 3)
			mi_atomic(&stream.batch, &words[0], MI_ATOMIC_INCREMENT);
		assert_int_equal(finish(submit(&stream)), 0);
		assert_true(batch_is_empty(&stream.batch));
		lowest = MIN(lowest, batch_start(&stream.batch));
		highest = MAX(highest, batch_start(&stream.batch));
	}
	assert_int_equal(words[0], 1400);
	assert_true(highest - lowest < 8 * PAGE_BYTES);
	close_stream(&stream);
}

static void reserved_room_needs_no_more_chunks(void **state)
{
	static const uint32_t instructions[256];
	struct batch_pool *own_pool;
	struct stream stream;

	open_stream(&stream);
	own_pool = stream.batch.pool;
	for (unsigned int count = 1; count <= ARRAY_SIZE(instructions); count += 15) {
		assert_int_equal(batch_reserve(&stream.batch, 40 * (1 + count)), 0);
		stream.batch.pool = NULL;
		for (unsigned int i = 0; i < 40; i++)
			mi_math(&stream.batch, instructions, count);
		stream.batch.pool = own_pool;
		assert_int_equal(finish(submit(&stream)), 0);
	}
	close_stream(&stream);
}

static void a_recording_is_replayed_and_can_be_extended(void **state)
{
	struct batch recording;
	struct stream stream;

	open_stream(&stream);
	batch_init(&recording, pool);
	for (unsigned int length = 0; length <= 2000; length += 1000) {
		words[0] = 0;
		assert_int_equal(batch_end(&recording), 0);
		mi_batch_buffer_call(&stream.batch, batch_start(&recording));
		mi_batch_buffer_call(&stream.batch, batch_start(&recording));
		assert_int_equal(finish(submit(&stream)), 0);
		assert_int_equal(words[0], 2 * length);
		for (unsigned int i = 0; i < 1000; i++)
			mi_atomic(&recording, &words[0], MI_ATOMIC_INCREMENT);
	}
	batch_finish(&recording);
	close_stream(&stream);
}

static void a_store_without_a_doorbell_is_found(void **state)
{
	struct memory_fence fence;
	struct stream stream;

	open_stream(&stream);
	mi_semaphore_wait(&stream.batch, &words[0], MI_EQUAL, 1);
	fence = submit(&stream);
	__atomic_store_n(&words[0], 1, __ATOMIC_RELEASE);
	assert_int_equal(finish(fence), 0);
	close_stream(&stream);
}

static void a_wait_names_the_fence_that_signalled(void **state)
{
	struct memory_fence fences[TRANSPORT_FENCES_PER_CALL];
	uint32_t unbound = 0;
	struct stream stream;

	for (unsigned int i = 0; i < ARRAY_SIZE(fences); i++)
		fences[i] = word_is(i, 20000);
	open_stream(&stream);
	for (unsigned int i = 0; i < 20000; i++)
		mi_atomic(&stream.batch, &words[40], MI_ATOMIC_INCREMENT);
	submit(&stream);
	assert_int_equal(transport_wait(transport, fences, TRANSPORT_FENCES_PER_CALL, PATIENCE),
			 40);
	assert_int_equal(transport_wait(transport, fences, 40, 0), -ETIME);
	assert_int_equal(transport_wait(transport, fences, 0, 0), -EINVAL);
	fences[1].address = &unbound;
	assert_int_equal(transport_wait(transport, fences, 2, PATIENCE), -EFAULT);
	close_stream(&stream);
}

static void a_wait_takes_any_number_of_fences(void **state)
{
	static struct memory_fence fences[3000];
	const unsigned int counts[] = { TRANSPORT_FENCES_PER_CALL + 1, 200, ARRAY_SIZE(fences) };
	struct stream stream;

	open_stream(&stream);
	for (unsigned int i = 0; i < ARRAY_SIZE(counts); i++) {
		unsigned int last = counts[i] - 1;

		for (unsigned int j = 0; j <= last; j++)
			fences[j] = word_is(j == last ? 1 + i : 0, 20000);
		assert_int_equal(transport_wait(transport, fences, counts[i], 5 * NS_PER_MS),
				 -ETIME);
		for (unsigned int j = 0; j < 20000; j++)
			mi_atomic(&stream.batch, &words[1 + i], MI_ATOMIC_INCREMENT);
		submit(&stream);
		assert_int_equal(transport_wait(transport, fences, counts[i], PATIENCE), last);
	}
	close_stream(&stream);
}

static void an_endless_batch_starves_nobody_and_can_be_cancelled(void **state)
{
	struct stream endless, other;
	struct memory_fence fence;
	struct mica_fault fault;

	open_stream(&endless);
	open_stream(&other);
	mi_noop(&endless.batch);
	mi_batch_buffer_jump(&endless.batch, batch_start(&endless.batch));
	fence = submit(&endless);
	for (unsigned int i = 0; i < 100; i++)
		assert_int_equal(finish(submit(&other)), 0);

	assert_int_equal(hw_context_cancel(endless.context), 0);
	assert_int_equal(finish(fence), -EIO);
	assert_int_equal(hw_context_fault(endless.context, &fault), 0);
	assert_int_equal(fault.cause, MICA_FAULT_CANCELLED);
	close_stream(&endless);
	close_stream(&other);
}

static void assert_banned_for(struct stream *stream, struct memory_fence end,
			      enum mica_fault_cause cause, const void *address)
{
	struct mica_fault fault;

	assert_int_equal(finish(end), -EIO);
	assert_true(hw_context_banned(stream->context));
	assert_int_equal(hw_context_fault(stream->context, &fault), 0);
	assert_int_equal(fault.cause, cause);
	assert_int_equal(fault.detail, (uintptr_t)address);
	assert_int_equal(batch_submit(&stream->batch, stream->context, &(struct submission){}),
			 -EIO);
	close_stream(stream);
}

static void a_semaphore_out_of_reach_bans_only_its_context(void **state)
{
	struct stream stream, bystander;
	struct memory_fence waiting, end;
	struct bo *unbound, *doomed;
	uint32_t on_stack = 0;
	void *gone;

	assert_int_equal(bo_create(transport, 1, BO_UNBOUND, &unbound), 0);
	open_stream(&bystander);
	mi_semaphore_wait(&bystander.batch, &words[0], MI_EQUAL, 1);
	waiting = submit(&bystander);

	const void *addresses[] = { unbound->map, &on_stack, NULL, (void *)-4 };

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		open_stream(&stream);
		mi_semaphore_wait(&stream.batch, addresses[i], MI_EQUAL, 1);
		assert_banned_for(&stream, submit(&stream), MICA_FAULT_UNBOUND, addresses[i]);
	}

	open_stream(&stream);
	mi_semaphore_wait(&stream.batch, (char *)words + 2, MI_EQUAL, 1);
	assert_banned_for(&stream, submit(&stream), MICA_FAULT_ALIGNMENT, (char *)words + 2);

	/* Memory that goes while the context waits for it. */
	open_stream(&stream);
	assert_int_equal(bo_create(transport, 1, 0, &doomed), 0);
	gone = doomed->map;
	mi_semaphore_wait(&stream.batch, gone, MI_EQUAL, 1);
	end = submit(&stream);
	bo_destroy(doomed);
	assert_banned_for(&stream, end, MICA_FAULT_UNBOUND, gone);

	store_and_ring(0, 1);
	assert_int_equal(finish(waiting), 0);
	close_stream(&bystander);
	bo_destroy(unbound);
}

#define PLAYERS 4
#define TURNS 500

/* Take every @players-th turn of a count that only goes on when each player does its part. */
static void play(unsigned int player, unsigned int players, unsigned int turns)
{
	struct stream stream;

	open_stream(&stream);
	for (unsigned int turn = player; turn < turns * players; turn += players) {
		mi_semaphore_wait(&stream.batch, &words[0], MI_EQUAL, turn);
		mi_atomic(&stream.batch, &words[0], MI_ATOMIC_INCREMENT);
		assert_int_equal(finish(submit(&stream)), 0);
	}
	close_stream(&stream);
}

static void *player_main(void *player)
{
	play((uintptr_t)player, PLAYERS, TURNS);
	return NULL;
}

static void threads_take_turns_through_semaphores(void **state)
{
	pthread_t threads[PLAYERS];

	for (uintptr_t i = 0; i < PLAYERS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, player_main, (void *)i), 0);
	for (unsigned int i = 0; i < PLAYERS; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(words[0], PLAYERS * TURNS);
}

static void processes_take_turns_through_a_shared_buffer(void **state)
{
	int status, fd = bo_export(data);
	struct bo *imported;
	pid_t child;

	assert_true(fd >= 0);
	child = fork();
	if (!child) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		open_device();
		assert_int_equal(bo_import(transport, fd, 0, &imported), 0);
		assert_int_equal(imported->size, 4096);
		words = imported->map;
		play(1, 2, TURNS);
		bo_destroy(imported);
		_exit(0);
	}
	play(0, 2, TURNS);
	assert_int_equal(finish(word_is(0, 2 * TURNS)), 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	close(fd);
}

static void what_is_no_buffer_is_refused(void **state)
{
	int fd = memfd_create("other", 0);
	struct bo *bo;

	assert_int_equal(ftruncate(fd, 8192), 0);
	assert_true(bo_import(transport, fd, 0, &bo) < 0);
	close(fd);
	/* Not the descriptor just closed: a thread of the transport may have opened it again. */
	assert_int_equal(bo_import(transport, INT_MAX, 0, &bo), -EBADF);
	assert_int_equal(bo_create(transport, 0, 0, &bo), -EINVAL);
	assert_int_equal(bo_create(transport, SIZE_MAX, 0, &bo), -ENOMEM);
	assert_int_equal(bo_create(transport, 1, 0, &bo), 0);
	assert_int_equal(bo_export(bo), -EINVAL);
	bo_destroy(bo);
}

static void correlated_times_lie_within_the_call(void **state)
{
	uint64_t ticks, host, host_before = mica_clock_ns(),
			      ticks_before = transport_time(transport);

	assert_int_equal(transport_correlate(transport, CLOCK_MONOTONIC, &ticks, &host), 0);
	assert_in_range(ticks, ticks_before, transport_time(transport));
	assert_in_range(host, host_before, mica_clock_ns());
	assert_int_equal(transport_correlate(transport, CLOCK_MONOTONIC_RAW, &ticks, &host), 0);
	assert_in_range(ticks, ticks_before, transport_time(transport));
	assert_int_equal(transport_correlate(transport, CLOCK_REALTIME, &ticks, &host), -EINVAL);
}

#define device_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		device_test(a_walker_goes_round_the_ring_to_its_tag),
		device_test(a_batch_of_any_length_chains_behind_a_blocked_one),
		device_test(a_stream_reuses_its_chunks_wherever_a_batch_ends),
		device_test(reserved_room_needs_no_more_chunks),
		device_test(a_recording_is_replayed_and_can_be_extended),
		device_test(a_store_without_a_doorbell_is_found),
		device_test(a_wait_names_the_fence_that_signalled),
		device_test(a_wait_takes_any_number_of_fences),
		device_test(an_endless_batch_starves_nobody_and_can_be_cancelled),
		device_test(a_semaphore_out_of_reach_bans_only_its_context),
		device_test(threads_take_turns_through_semaphores),
		device_test(processes_take_turns_through_a_shared_buffer),
		device_test(what_is_no_buffer_is_refused),
		device_test(correlated_times_lie_within_the_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
