// SPDX-License-Identifier: MIT
/* A group may wait for any lower group of its launch, whatever else the engine's threads are doing. */
#include <pthread.h>

#include "engine/cpu/pool.h"
#include "engine/cpu/slices.h"
#include "runtime/sync/event.h"
#include "runtime/submit/stream.h"
#include "runtime_fixture.h"

#define THREADS 5
#define MOST_GROUPS 512

/* The groups of one launch. Each waits for the one before it, and counts on from there. */
struct chain {
	atomic_uint counts[MOST_GROUPS];
	atomic_bool hold_first, later_has_begun, gave_up;
	uint64_t groups;
	struct c_kernel *c;
};

static void add_to_chain(const void *arguments, const struct mica_dispatch *dispatch,
			 const struct mica_group *group, void *local, void *scratch)
{
	struct chain *chain = c_argument(arguments);
	const uint64_t *count = dispatch->group_count;
	uint64_t id = (group->id[2] * count[1] + group->id[1]) * count[0] + group->id[0];
	uint64_t deadline = mica_deadline(PATIENCE_NS / 4);

	if (id)
		chain->later_has_begun = true;
	while (id ? !chain->counts[id - 1] : chain->hold_first) {
		if (chain->gave_up || mica_clock_ns() > deadline) {
			chain->gave_up = true;
			return;
		}
		usleep(10);
	}
	chain->counts[id] = id ? chain->counts[id - 1] + 1 : 1;
}

/* A range of one to three dimensions, whose last groups are often smaller. */
static struct mica_command random_chain(struct chain *chain, unsigned int *seed)
{
	struct mica_command command;
	struct mica_range *range = &command.launch.range;

	*chain = (struct chain){ .groups = 1, .c = c_kernel_create(add_to_chain, chain) };
	command = launch_of(chain->c, 1);
	range->dimensions = 1 + rand_r(seed) % 3;
	for (unsigned int i = 0; i < range->dimensions; i++) {
		range->local[i] = 1 + rand_r(seed) % 3;
		range->global[i] = 6 + rand_r(seed) % 3;
		chain->groups *= DIV_ROUND_UP(range->global[i], range->local[i]);
	}
	if (rand_r(seed) % 4 == 0)
		chain->c->info.scratch_bytes = WORKSPACE_STEP_BYTES;
	return command;
}

static void assert_whole(struct chain *chain)
{
	assert_false(chain->gave_up);
	assert_int_equal(chain->counts[chain->groups - 1], chain->groups);
	c_kernel_destroy(chain->c);
}

/* A wait with a timeout leaves the work to the workers. One without takes part in it. */
static void run_on(struct mica_device *dev, struct mica_command command, bool takes_part)
{
	struct mica_queue *queue = new_queue((struct mica_queue_desc){ .dev = dev });

	submit(queue, command, NULL);
	assert_ok(mica_queue_wait_idle(queue, takes_part ? MICA_FOREVER : PATIENCE_NS));
	mica_queue_destroy(queue);
}

/* A host function that keeps one worker of a tile to itself. */
struct blocker {
	struct mica_device *tile;
	struct mica_queue *queue;
	atomic_bool blocks;
};

static void block(void *data)
{
	struct blocker *blocker = data;

	for (blocker->blocks = true; blocker->blocks;)
		usleep(200);
}

static void begin_blocking(struct blocker *blocker)
{
	blocker->queue = new_queue((struct mica_queue_desc){ .dev = blocker->tile });
	submit(blocker->queue, call_of(block, blocker), NULL);
	assert_eventually(blocker->blocks);
}

static void end_blocking(struct blocker *blocker)
{
	blocker->blocks = false;
	finish_and_destroy(blocker->queue);
}

static void meet(const void *arguments, const struct mica_dispatch *dispatch,
		 const struct mica_group *group, void *local, void *scratch)
{
	atomic_uint *arrived = c_argument(arguments);

	for (++*arrived; *arrived < dispatch->group_count[0];)
		usleep(10);
}

/* Every thread takes one group, and remembers that as its slice. */
static void run_cooperative(struct mica_device *dev, bool takes_part)
{
	atomic_uint arrived = 0;
	struct c_kernel *c = c_kernel_create(meet, &arrived);
	struct mica_command command = launch_of(c, dev->caps.compute_units);

	command.launch.cooperative = true;
	run_on(dev, command, takes_part);
	assert_int_equal(arrived, dev->caps.compute_units);
	c_kernel_destroy(c);
}

/* With no worker left, the waiting thread runs the launch alone. */
static void chain_ends_on_every_subset_of_the_workers(void **state)
{
	struct mica_device *dev = mica_host_device();
	struct blocker blockers[THREADS] = { 0 };
	unsigned int seed = 1, count = 0;

	for (unsigned int i = 0; i < dev->tile_count; i++)
		for (unsigned int thread = 0; thread < dev->tiles[i].caps.compute_units; thread++)
			blockers[count++].tile = &dev->tiles[i];
	for (unsigned int round = 0; round < 2u << THREADS; round++) {
		unsigned int spared = round / 2;
		bool on_a_tile = spared && round % 2;
		struct chain chain;

		run_cooperative(dev, false);
		for (unsigned int i = 0; i < THREADS; i++)
			begin_blocking(&blockers[i]);
		for (unsigned int i = 0; i < THREADS; i++)
			if (spared & 1u << i)
				end_blocking(&blockers[i]);
		run_on(on_a_tile ? blockers[__builtin_ctz(spared)].tile : dev,
		       random_chain(&chain, &seed), !spared);
		for (unsigned int i = 0; i < THREADS; i++)
			if (!(spared & 1u << i))
				end_blocking(&blockers[i]);
		assert_whole(&chain);
	}
}

static void note_completion(void *completed)
{
	*(atomic_bool *)completed = true;
}

/* Tuning narrows launches by their timing, so this one is put on a ring by hand. */
static void launch_narrowed_to_a_busy_tile_runs_on_the_others(void **state)
{
	static const struct engine_channel_ops ops = { .completed = note_completion };
	static void *channel;
	static struct mica_work_ring ring;
	static atomic_bool completed;
	struct blocker blocker = { &mica_host_device()->tiles[0] };
	struct chain chain = { .groups = 8, .c = c_kernel_create(add_to_chain, &chain) };
	const struct engine_kernel kernel = { add_to_chain, &chain.c->info };
	const struct mica_dispatch dispatch = { .global_size = { 8, 1, 1 },
						.group_count = { 8, 1, 1 },
						.local_size = { 1, 1, 1 } };
	const struct engine_channel_config config = { .ring = &ring,
						      .tile_mask = mica_host_device()->tile_mask,
						      .ops = &ops,
						      .data = &completed };

	begin_blocking(&blocker);
	assert_int_equal(mica_host_device()->engine->create_channel(&config, &channel), 0);
	ring.work[1] = (struct mica_work){ .command = MICA_WALKER,
					   .walker = { .kernel = (uintptr_t)&kernel,
						       .arguments = (uintptr_t)&chain.c->argument,
						       .dispatch = (uintptr_t)&dispatch,
						       .tile_mask = blocker.tile->tile_mask } };
	ring.published = 1;
	mica_host_device()->engine->kick(channel);
	assert_eventually(completed);
	end_blocking(&blocker);
	assert_whole(&chain);
}

static void *keep_busy(void *first_seed)
{
	unsigned int seed = (uintptr_t)first_seed;
	struct mica_device *whole = mica_host_device();

	for (int round = 0; round < 40; round++) {
		struct mica_device *dev = rand_r(&seed) % 2 ?
						  whole :
						  &whole->tiles[rand_r(&seed) % whole->tile_count];
		bool takes_part = rand_r(&seed) % 2;
		struct chain chain;

		if (rand_r(&seed) % 3 == 0) {
			run_cooperative(dev, takes_part);
			continue;
		}
		run_on(dev, random_chain(&chain, &seed), takes_part);
		assert_whole(&chain);
	}
	return NULL;
}

static void chains_and_cooperative_launches_end_on_more_queues_than_threads(void **state)
{
	pthread_t threads[THREADS + 2];

	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, keep_busy, (void *)i), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

static void ban_leaves_no_group_waiting_for_one_that_never_runs(void **state)
{
	struct mica_queue *queue = new_queue((struct mica_queue_desc){ 0 });
	struct chain chain = { .hold_first = true };
	struct c_kernel *c = c_kernel_create(add_to_chain, &chain);
	struct mica_event *event = submit_with_event(queue, launch_of(c, MOST_GROUPS), NULL);

	assert_eventually(chain.later_has_begun);
	hw_context_cancel(event->tag->stream->context);
	chain.hold_first = false;
	assert_int_equal(mica_event_wait(event, PATIENCE_NS), MICA_ERROR_DEVICE_LOST);
	assert_false(chain.gave_up);
	mica_event_put(event);
	mica_queue_destroy(queue);
	c_kernel_destroy(c);
}

struct ranked_offer {
	struct offer offer;
	atomic_int *accepted, rank;
};

static void note_rank(struct offer *offer, struct pool_thread *thread)
{
	struct ranked_offer *ranked = container_of(offer, struct ranked_offer, offer);

	pool_release_worker(offer);
	list_del(&offer->link);
	ranked->rank = ++*ranked->accepted;
}

static void reserved_worker_is_not_taken_by_a_more_urgent_offer(void **state)
{
	static struct mica_topology one_thread;
	static struct pool *pool;
	atomic_int accepted = 0;
	struct ranked_offer first = { { .accept = note_rank, .tile_mask = 1, .wanted = 1 },
				      &accepted };
	struct ranked_offer urgent = first;
	bool reserved[2];

	mica_topology_detect(&one_thread, "", &mica_topology()->tiles[0].cpus, 1, 1);
	pool = pool_create(&one_thread, 0);
	first.offer.priority = MICA_PRIORITY_LOW;
	urgent.offer.priority = MICA_PRIORITY_HIGH;
	pool_lock(pool);
	pool_offer(pool, &first.offer);
	reserved[0] = pool_reserve_worker(pool, &first.offer);
	pool_offer(pool, &urgent.offer);
	reserved[1] = pool_reserve_worker(pool, &urgent.offer);
	pool_unlock(pool);

	assert_eventually(first.rank && urgent.rank);
	assert_true(reserved[0] && !reserved[1]);
	assert_int_equal(first.rank, 1);
}

struct model_thread {
	struct slice_cursor cursor;
	uint64_t first, end;
};

/* Return false if the thread waits, or has nothing left to do. */
static bool step(struct slices *slices, struct model_thread *thread, const unsigned int *awaited,
		 unsigned char *runs)
{
	if (thread->first >= thread->end)
		return slices_claim(slices, &thread->cursor, &thread->first, &thread->end);
	if (thread->first && !runs[awaited[thread->first]])
		return false;
	runs[thread->first++]++;
	return true;
}

static void slices_with_a_leader_end_under_any_schedule(void **state)
{
	for (unsigned int round = 0; round < 2000; round++) {
		unsigned int seed = round, units = 1 + rand_r(&seed) % MOST_GROUPS;
		unsigned int count = 1 + rand_r(&seed) % 8, present = 1 + rand_r(&seed) % count;
		unsigned int awaited[MOST_GROUPS], stalled = 0;
		unsigned char runs[MOST_GROUPS] = { 0 };
		struct model_thread threads[8] = { 0 };
		struct slice slice[8];
		struct slices slices = { slice };

		for (unsigned int i = 1; i < units; i++)
			awaited[i] = round % 2 ? i - 1 : rand_r(&seed) % i;
		slices_cut(&slices, units, count, 1 + rand_r(&seed) % 5);
		for (unsigned int i = 0; i < present; i++)
			threads[i].cursor = slices_enter(&slices, i ? rand_r(&seed) : 0);
		while (stalled != (1u << present) - 1) {
			unsigned int i = rand_r(&seed) % present;

			stalled |= 1u << i;
			for (int burst = 1 + rand_r(&seed) % 40;
			     burst-- && step(&slices, &threads[i], awaited, runs);)
				stalled = 0;
		}
		for (unsigned int i = 0; i < units; i++)
			if (runs[i] != 1)
				fail_msg("round %u: unit %u ran %d times", round, i, runs[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slices_with_a_leader_end_under_any_schedule),
		cmocka_unit_test(reserved_worker_is_not_taken_by_a_more_urgent_offer),
		cmocka_unit_test(chain_ends_on_every_subset_of_the_workers),
		cmocka_unit_test(launch_narrowed_to_a_busy_tile_runs_on_the_others),
		cmocka_unit_test(ban_leaves_no_group_waiting_for_one_that_never_runs),
		cmocka_unit_test(chains_and_cooperative_launches_end_on_more_queues_than_threads),
	};

	/* Tiles of one, two and two threads. */
	setenv("MICA_THREADS", "5", true);
	setenv("MICA_TILES", "3", true);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
