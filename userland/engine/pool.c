// SPDX-License-Identifier: MIT
/*
 * An idle worker spins for a while, so that a submission needs no system call, and lets an offer
 * age for a microsecond before it accepts. A thread that submits a small launch and waits for it
 * therefore runs the launch itself, in its own cache.
 */
#include "engine/pool.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/futex.h"
#include "base/thread.h"

enum {
	POOL_SIGN_OFFER = 1 << 0,
	POOL_SIGN_URGENT = 1 << 1,
	POOL_SIGN_CROWDED = 1 << 2, /* one idle worker should go to sleep */
	POOL_SIGN_SERIAL_SHIFT = 3,
};

/* Each poll takes the sign's cache line away from whoever writes it next. */
#define POLL_NS 400
/* So polls are rarer once this many in a row have found a change: a thread runs its own work. */
#define RESTLESS_POLLS 8
#define RESTLESS_POLL_NS 6000
#define OFFER_AGE_NS 1100
/* The scheduler may have put the spinner on the core of the thread that it is waiting for. */
#define YIELD_NS 20000

#define for_each_tile(engine, tile)                                                               \
	for ((tile) = (engine)->tiles; (tile) < (engine)->tiles + (engine)->topology->tile_count; \
	     (tile)++)

static uint32_t tile_bit(const struct engine *engine, const struct pool_tile *tile)
{
	return 1u << (tile - engine->tiles);
}

struct engine *engine_create(const struct mica_topology *topology, int64_t clock_offset)
{
	struct engine *engine = aligned_alloc(alignof(struct engine), sizeof(*engine));
	unsigned int first_thread = 0;

	if (!engine)
		return NULL;
	*engine = (struct engine){ .topology = topology, .clock_offset = clock_offset };
	list_init(&engine->offers);
	list_init(&engine->threads);
	for (unsigned int i = 0; i < topology->tile_count; i++) {
		engine->tiles[i].threads = topology->tiles[i].threads;
		engine->tiles[i].first_thread = first_thread;
		first_thread += topology->tiles[i].threads;
	}
	return engine;
}

void pool_offer(struct engine *engine, struct offer *offer)
{
	struct list_head *before = engine->offers.prev;

	while (before != &engine->offers &&
	       container_of(before, struct offer, link)->priority < offer->priority)
		before = before->prev;
	offer->serial = ++engine->serial;
	list_add(&offer->link, before);
}

static struct offer *first_offer(struct engine *engine, const struct pool_tile *tile)
{
	struct offer *offer;

	list_for_each_entry(offer, &engine->offers, link)
		if (offer->wanted && offer->tile_mask & tile_bit(engine, tile))
			return offer;
	return NULL;
}

bool pool_is_full(const struct engine *engine)
{
	const struct pool_tile *tile;
	unsigned int running = 0;

	for_each_tile(engine, tile)
		running += tile->awake - tile->searching + tile->helpers;
	return running >= engine->topology->threads;
}

static bool is_crowded(const struct engine *engine, const struct pool_tile *tile)
{
	const struct pool_tile *other;
	unsigned int awake = 0;

	if (tile->awake + tile->helpers > tile->threads)
		return true;
	/* Between commands, leave one core to the application. */
	for_each_tile(engine, other)
		awake += other->awake;
	return !engine->busy_channels && awake >= engine->topology->threads;
}

static void update_sign(struct engine *engine, struct pool_tile *tile)
{
	const struct offer *offer = first_offer(engine, tile);
	unsigned int sign = (offer ? offer->serial : engine->serial) << POOL_SIGN_SERIAL_SHIFT;

	if (offer)
		sign |= POOL_SIGN_OFFER | (offer->urgent ? POOL_SIGN_URGENT : 0);
	else if (is_crowded(engine, tile))
		sign |= POOL_SIGN_CROWDED;
	if (sign != tile->shown)
		atomic_store_explicit(&tile->sign, tile->shown = sign, memory_order_relaxed);
}

/* Poll until there is a reason to take the lock. Return false if nothing happened for too long. */
static bool spin(const struct pool_tile *tile)
{
	unsigned int seen = atomic_load_explicit(&tile->sign, memory_order_relaxed);
	uint64_t now = mica_clock_ns(), changed = now, yielded = now;
	unsigned int changes = 0;

	while (!(seen & (POOL_SIGN_URGENT | POOL_SIGN_CROWDED))) {
		uint64_t poll = now + (changes < RESTLESS_POLLS ? POLL_NS : RESTLESS_POLL_NS);
		unsigned int sign;

		if (now - yielded > YIELD_NS) {
			sched_yield();
			yielded = now;
		}
		for (; now < poll; now = mica_clock_ns())
			cpu_relax();

		sign = atomic_load_explicit(&tile->sign, memory_order_relaxed);
		changes = sign != seen ? changes + 1 : 0;
		if (changes) {
			seen = sign;
			changed = yielded = now;
		} else if (now - changed > (seen & POOL_SIGN_OFFER ? OFFER_AGE_NS : POOL_SPIN_NS)) {
			return seen & POOL_SIGN_OFFER;
		}
	}
	return true;
}

static void sleep_until_wanted(struct engine *engine, struct pool_tile *tile)
{
	tile->awake--;
	tile->searching--;
	while (!tile->wakeups) {
		pool_unlock(engine);
		mica_futex_wait(&tile->wakeups, 0, MICA_FOREVER, false);
		pool_lock(engine);
	}
	tile->wakeups--;
}

static unsigned int current_cpu(void)
{
	return (unsigned int)sched_getcpu() % CPU_SETSIZE;
}

static void occupy_cpu(struct engine_thread *thread)
{
	thread->cpu = current_cpu();
	thread->engine->occupants[thread->cpu]++;
}

/*
 * The scheduler often wakes a thread on the core of its waker, and takes longer to part the two than
 * most launches last. So a worker that finds its core in use moves to one that is not.
 */
static bool step_aside(struct engine_thread *thread)
{
	struct engine *engine = thread->engine;
	const cpu_set_t *home = &engine->topology->tiles[thread->tile].cpus;
	cpu_set_t vacant = *home;

	if (!engine->occupants[current_cpu()])
		return false;
	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (engine->occupants[cpu])
			CPU_CLR(cpu, &vacant);
	if (!CPU_COUNT(&vacant))
		return false;
	pool_unlock(engine);
	sched_setaffinity(0, sizeof(vacant), &vacant);
	sched_setaffinity(0, sizeof(*home), home);
	pool_lock(engine);
	return true;
}

static void *work(void *argument)
{
	struct engine_thread *thread = argument;
	struct engine *engine = thread->engine;
	struct pool_tile *tile = &engine->tiles[thread->tile];
	bool hopeful = true;

	/* A new thread has its creator's mask, which may be a single core. */
	sched_setaffinity(0, sizeof(cpu_set_t), &engine->topology->tiles[thread->tile].cpus);
	pool_lock(engine);
	for (;;) {
		struct offer *offer = first_offer(engine, tile);

		/* The offer may go while the thread moves. */
		if (offer && step_aside(thread))
			offer = first_offer(engine, tile);
		if (offer) {
			tile->searching--;
			occupy_cpu(thread);
			offer->accept(offer, thread);
			engine->occupants[thread->cpu]--;
			tile->searching++;
			hopeful = true;
		} else if (hopeful && !is_crowded(engine, tile)) {
			pool_unlock(engine);
			hopeful = spin(tile);
			pool_lock(engine);
		} else {
			sleep_until_wanted(engine, tile);
			hopeful = true;
		}
	}
	return NULL;
}

static struct engine_thread *create_thread(struct engine *engine)
{
	size_t size = ROUND_UP(sizeof(struct engine_thread), CACHE_LINE_BYTES);
	struct engine_thread *thread = aligned_alloc(CACHE_LINE_BYTES, size);

	if (thread)
		*thread = (struct engine_thread){ .engine = engine };
	return thread;
}

static bool start_worker(struct engine *engine, struct pool_tile *tile)
{
	struct engine_thread *thread = create_thread(engine);
	pthread_t handle;

	if (!thread)
		return false;
	thread->tile = tile - engine->tiles;
	thread->slice = tile->first_thread + tile->started;
	if (mica_thread_start(&handle, "mica-engine", WORKSPACE_STACK_BYTES, work, thread)) {
		free(thread);
		return false;
	}
	pthread_detach(handle);
	list_add(&thread->link, &engine->threads);
	tile->started++;
	tile->awake++;
	tile->searching++;
	return true;
}

bool pool_start(struct engine *engine, uint32_t tile_mask)
{
	struct pool_tile *tile;

	for_each_tile(engine, tile)
		if (tile_mask & tile_bit(engine, tile) && !tile->started &&
		    !start_worker(engine, tile))
			return false;
	return true;
}

/* Set up to @wanted more workers searching. Return how many, and count those to wake in @woken. */
static unsigned int rouse(struct engine *engine, struct pool_tile *tile, unsigned int wanted,
			  unsigned int *woken)
{
	unsigned int roused = 0;

	for (; roused < wanted && tile->awake + tile->helpers < tile->threads; roused++) {
		if (tile->awake < tile->started) {
			tile->awake++;
			tile->searching++;
			tile->wakeups++;
			++*woken;
		} else if (!start_worker(engine, tile)) {
			break;
		}
	}
	return roused;
}

/* Match offers with searching workers, then with sleeping ones. Return whether all got one. */
static bool staff_offers(struct engine *engine, unsigned int woken[])
{
	unsigned int tile_count = engine->topology->tile_count;
	unsigned int spare[TOPOLOGY_MAX_TILES];
	uint32_t open_tiles = (1u << tile_count) - 1;
	const struct offer *offer;
	bool staffed = true;

	for (unsigned int i = 0; i < tile_count; i++)
		spare[i] = engine->tiles[i].searching;
	list_for_each_entry(offer, &engine->offers, link) {
		unsigned int wanted = offer->wanted;

		for (uint32_t mask = offer->tile_mask & open_tiles; mask && wanted;
		     mask &= mask - 1) {
			unsigned int i = __builtin_ctz(mask), taken = MIN(wanted, spare[i]);

			spare[i] -= taken;
			wanted -= taken;
		}
		for (uint32_t mask = offer->tile_mask & open_tiles; mask && wanted;
		     mask &= mask - 1) {
			unsigned int i = __builtin_ctz(mask);

			wanted -= rouse(engine, &engine->tiles[i], wanted, &woken[i]);
			if (wanted)
				open_tiles &= ~(1u << i);
		}
		staffed &= !wanted || wanted < offer->wanted;
		if (!staffed && !open_tiles)
			break;
	}
	return staffed;
}

void pool_unlock(struct engine *engine)
{
	unsigned int woken[TOPOLOGY_MAX_TILES] = { 0 };
	bool oversubscribed = !list_empty(&engine->offers) && !staff_offers(engine, woken);
	struct pool_tile *tile;

	if (oversubscribed != atomic_load_explicit(&engine->oversubscribed, memory_order_relaxed))
		atomic_store_explicit(&engine->oversubscribed, oversubscribed,
				      memory_order_relaxed);
	for_each_tile(engine, tile)
		if (tile->searching)
			update_sign(engine, tile);
	mica_unlock(&engine->lock);

	for_each_tile(engine, tile)
		if (woken[tile - engine->tiles])
			mica_futex_wake(&tile->wakeups, (int)woken[tile - engine->tiles], false);
}

struct engine_thread *pool_add_helper(struct engine *engine)
{
	unsigned int index = mica_topology_current_tile(engine->topology);
	struct pool_tile *tile = &engine->tiles[index];
	struct engine_thread *helper = tile->spare_helpers;

	if (helper) {
		tile->spare_helpers = helper->next_spare;
	} else {
		helper = create_thread(engine);
		if (!helper || !workspace_add_stack(&helper->workspace)) {
			free(helper);
			return NULL;
		}
		helper->tile = index;
		helper->slice = tile->first_thread + tile->threads - 1;
		list_add(&helper->link, &engine->threads);
	}
	tile->helpers++;
	occupy_cpu(helper);
	return helper;
}

void pool_remove_helper(struct engine_thread *helper)
{
	struct pool_tile *tile = &helper->engine->tiles[helper->tile];

	tile->helpers--;
	helper->engine->occupants[helper->cpu]--;
	helper->next_spare = tile->spare_helpers;
	tile->spare_helpers = helper;
}

bool engine_pause(struct engine *engine, uint64_t deadline)
{
	const struct timespec nap = { .tv_nsec = 100 * NS_PER_US };

	for (pool_lock(engine); engine->busy_channels; pool_lock(engine)) {
		pool_unlock(engine);
		if (mica_clock_ns() >= deadline)
			return false;
		nanosleep(&nap, NULL);
	}
	return true;
}

void engine_resume(struct engine *engine)
{
	pool_unlock(engine);
}

uint64_t engine_busy_ns(struct engine *engine, uint32_t tile_mask,
			enum mica_engine_class engine_class)
{
	const struct engine_thread *thread;
	uint64_t total = 0;

	pool_lock(engine);
	list_for_each_entry(thread, &engine->threads, link)
		if (tile_mask & 1u << thread->tile)
			total += atomic_load_explicit(&thread->busy_ns[engine_class],
						      memory_order_relaxed);
	pool_unlock(engine);
	return total;
}
