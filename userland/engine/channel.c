// SPDX-License-Identifier: MIT
/*
 * Running the work of one ring. One thread at a time drives a channel: it takes the next work, runs
 * it alone if it is brief, and otherwise shares it with other threads. The last of those to finish
 * writes the completion and drives on, so no thread ever waits for another.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/futex.h"
#include "base/log.h"
#include "base/streamer_order.h"
#include "engine/counters.h"
#include "engine/cuda/work.h"
#include "engine/job.h"
#include "engine/pool.h"
#include "engine/slices.h"
#include "uapi/mica_commands.h"

/* Work this long is worth joining at once. */
#define URGENT_NS 8000
/* The least work worth an atomic operation. */
#define GRAIN_NS 500
/* With less brief work than this on the ring, a worker waits so long for more. */
#define GATHERED_WORK 12
#define GATHER_NS 6000

enum channel_state {
	CHANNEL_IDLE,
	CHANNEL_READY, /* it has work, and is on offer for a driver */
	CHANNEL_DRIVEN,
	CHANNEL_SHARED, /* its job has room for a helper */
};

struct engine_channel {
	/* Changed under the engine's lock. */
	alignas(CACHE_LINE_BYTES) atomic_int state;

	/* Under the engine's lock. */
	alignas(CACHE_LINE_BYTES) struct offer offer;
	atomic_uint helpers;
	unsigned int participants; /* in a shared job */
	uint32_t tiles_used;
	struct mica_tile_times tile_times[MICA_MAX_TILES];
	uint64_t tile_units[MICA_MAX_TILES];
	int status;

	/* The driver's; read-only while the job is shared. */
	alignas(CACHE_LINE_BYTES) struct engine *engine;
	struct engine_channel_config config;
	unsigned int threads;
	uint64_t next; /* the number of the next work */
	uint64_t published; /* as last read from the ring */
	bool unreported; /* there are completions that the streamer has not been told of */
	bool cancelled;
	struct job job;
	struct slices slices;
	struct slice slice[];
};

/* One thread's part in a job. */
struct turn {
	struct engine_channel *channel;
	struct engine_thread *thread;
	struct slice_cursor cursor;
	uint64_t first, end;
	uint64_t units; /* that it has run */
	bool shared;
	struct mica_tile_times times;
	int status;
};

static enum channel_state state_of(const struct engine_channel *channel)
{
	return atomic_load_explicit(&channel->state, memory_order_relaxed);
}

static void set_state(struct engine_channel *channel, enum channel_state state)
{
	atomic_store_explicit(&channel->state, state, memory_order_relaxed);
}

static bool is_cancelled(const struct engine_channel *channel)
{
	return streamer_load(&channel->config.ring->cancel);
}

/* This leaves the streamer's cache line alone. */
static bool has_known_work(const struct engine_channel *channel)
{
	return channel->published >= channel->next && !is_cancelled(channel);
}

static bool look_for_work(struct engine_channel *channel)
{
	channel->published = streamer_load(&channel->config.ring->published);
	return has_known_work(channel);
}

static bool needs_driver(struct engine_channel *channel)
{
	return look_for_work(channel) || (is_cancelled(channel) && !channel->cancelled);
}

static unsigned int threads_in(const struct engine *engine, uint32_t tile_mask)
{
	unsigned int threads = 0;

	for (; tile_mask; tile_mask &= tile_mask - 1)
		threads += engine->topology->tiles[__builtin_ctz(tile_mask)].threads;
	return threads;
}

static void run_units(void *data)
{
	struct turn *turn = data;
	struct engine_channel *channel = turn->channel;

	do {
		channel->job.run(&channel->job, &turn->thread->workspace, turn->first, turn->end);
		turn->units += turn->end - turn->first;
	} while (turn->shared && !job_cancelled(&channel->job) &&
		 slices_claim(&channel->slices, &turn->cursor, &turn->first, &turn->end));
}

/* Run the units in @turn and, if it is shared, all others that can be claimed. */
static void take_turn(struct turn *turn)
{
	struct engine_thread *thread = turn->thread;
	struct engine_channel *channel = turn->channel;
	_Atomic uint64_t *busy_ns = &thread->busy_ns[channel->config.engine_class];
	struct counted_turn counted;

	turn->times.start = mica_clock_ns() + thread->engine->clock_offset;
	counters_begin_turn(&counted, channel->config.ring, thread->tile, turn->times.start);
	if (!workspace_reserve(&thread->workspace, channel->job.workspace_bytes))
		turn->status = -ENOMEM;
	else if (turn->first < turn->end)
		workspace_call(&thread->workspace, run_units, turn);
	workspace_trim(&thread->workspace);
	turn->times.end = mica_clock_ns() + thread->engine->clock_offset;
	counters_end_turn(&counted, turn->times.end);
	atomic_store_explicit(busy_ns,
			      atomic_load_explicit(busy_ns, memory_order_relaxed) +
				      turn->times.end - turn->times.start,
			      memory_order_relaxed);
}

static void record_turn(struct engine_channel *channel, const struct turn *turn)
{
	struct mica_tile_times *times = &channel->tile_times[turn->thread->tile];
	uint32_t tile = 1u << turn->thread->tile;

	if (channel->tiles_used & tile)
		*times = (struct mica_tile_times){ MIN(times->start, turn->times.start),
						   MAX(times->end, turn->times.end) };
	else
		*times = turn->times;
	channel->tiles_used |= tile;
	channel->tile_units[turn->thread->tile] += turn->units;
	if (turn->status)
		channel->status = turn->status;
}

static void complete_job(struct engine_channel *channel)
{
	struct mica_work_ring *ring = channel->config.ring;
	struct mica_completion *completion = &ring->completions[channel->next % MICA_RING_SLOTS];
	const struct job *job = &channel->job;
	unsigned int tiles = 0;
	uint64_t counted = 0;

	if (job->prints)
		channel->config.ops->end_printing(channel->config.data);
	if (channel->status == -ENOMEM)
		mica_log("no memory is left for a kernel's local and private variables");
	if (channel->status)
		channel->config.ops->failed(channel->config.data);
	for (uint32_t mask = channel->tiles_used; mask; mask &= mask - 1) {
		unsigned int tile = __builtin_ctz(mask);

		completion->tiles[tiles++] = channel->tile_times[tile];
		counters_add_work(&ring->counters[tile], job, counted,
				  counted + channel->tile_units[tile]);
		counted += channel->tile_units[tile];
		channel->tile_units[tile] = 0;
	}
	completion->tile_count = tiles;
	completion->status = channel->status;
	streamer_release();
	__atomic_store_n(&completion->number, channel->next++, __ATOMIC_RELEASE);
	channel->unreported = true;
}

/* Called and returns with the lock. Return whether this thread was the last, and now drives. */
static bool join_job(struct engine_channel *channel, struct engine_thread *thread)
{
	struct turn turn = { .channel = channel, .thread = thread, .shared = true };
	bool claimed;

	channel->participants++;
	turn.cursor = slices_enter(&channel->slices, thread->slice);
	thread->slice = turn.cursor.index;
	pool_unlock(channel->engine);

	claimed = slices_claim(&channel->slices, &turn.cursor, &turn.first, &turn.end);
	if (claimed)
		take_turn(&turn);

	pool_lock(channel->engine);
	list_del(&channel->offer.link);
	set_state(channel, CHANNEL_DRIVEN);
	if (claimed)
		record_turn(channel, &turn);
	return !--channel->participants;
}

static void drive(struct engine_channel *channel, struct engine_thread *thread, bool job_ended);

static void accept_job(struct offer *offer, struct engine_thread *thread)
{
	struct engine_channel *channel = container_of(offer, struct engine_channel, offer);

	if (!--offer->wanted)
		set_state(channel, CHANNEL_DRIVEN);
	if (join_job(channel, thread))
		drive(channel, thread, true);
}

/* Called without the lock, and returns with it. Return whether this thread still drives. */
static bool share_job(struct engine_channel *channel, struct engine_thread *thread,
		      unsigned int width)
{
	const struct job *job = &channel->job;
	struct offer *offer = &channel->offer;
	bool cost_known = job->cost_ns != JOB_COST_UNKNOWN && !job->cooperative;
	/* Cooperative jobs get their workers strictly in turn, or two could each hold half. */
	bool takes_part = !job->cooperative && job->tile_mask & 1u << thread->tile;
	uint64_t grain = cost_known ? job->units / (job->cost_ns / GRAIN_NS + 1) + 1 : 1;

	slices_cut(&channel->slices, job->units, width, grain);
	pool_lock(channel->engine);
	offer->accept = accept_job;
	offer->tile_mask = job->tile_mask;
	offer->priority = job->cooperative ? MICA_PRIORITY_HIGH : channel->config.priority;
	offer->wanted = width - takes_part;
	offer->urgent = !takes_part || (cost_known && job->cost_ns >= URGENT_NS);
	pool_offer(channel->engine, offer);
	set_state(channel, takes_part ? CHANNEL_SHARED : CHANNEL_DRIVEN);
	return takes_part && join_job(channel, thread);
}

/* Another core wrote the slots, and the launches that they point to. */
static void prefetch_after(const struct engine_channel *channel)
{
	const struct mica_work *slots = channel->config.ring->work;
	const struct mica_work *next = &slots[(channel->next + 1) % MICA_RING_SLOTS];

	if (channel->published < channel->next + 2)
		return;
	__builtin_prefetch(&slots[(channel->next + 2) % MICA_RING_SLOTS]);
	if (next->command == MICA_WALKER) {
		__builtin_prefetch((const void *)(uintptr_t)next->walker.dispatch);
		__builtin_prefetch((const char *)(uintptr_t)next->walker.dispatch +
				   CACHE_LINE_BYTES);
		__builtin_prefetch((const void *)(uintptr_t)next->walker.kernel);
		__builtin_prefetch((const void *)(uintptr_t)next->walker.arguments);
	}
}

static void prepare_job(struct engine_channel *channel)
{
	const struct mica_work *work = &channel->config.ring->work[channel->next % MICA_RING_SLOTS];
	struct job *job = &channel->job;

	job_from_work(job, work, channel->threads);
	prefetch_after(channel);
	job->cancel = &channel->config.ring->cancel;
	job->tile_mask &= channel->config.tile_mask;
	if (!job->tile_mask)
		job->tile_mask = channel->config.tile_mask;
}

/* Return true if the job has ended; otherwise other threads have it, and the lock is held. */
static bool run_job(struct engine_channel *channel, struct engine_thread *thread)
{
	const struct mica_work *work = &channel->config.ring->work[channel->next % MICA_RING_SLOTS];
	struct job *job = &channel->job;
	bool card_failed = unlikely(card_memory_in_use) && card_lend_to_host(job, work);
	unsigned int width = MIN(job->units, threads_in(channel->engine, job->tile_mask));
	bool worth_sharing = width > 1 && (job->cost_ns > BRIEF_NS || job->cooperative);

	channel->tiles_used = 0;
	channel->status = card_failed ? -EIO : 0;
	if (card_failed) {
		job->prints = false;
		return true;
	}
	if (job->prints) {
		job->walker.dispatch.printf_buffer =
			(uintptr_t)channel->config.ops->begin_printing(channel->config.data);
		if (!job->walker.dispatch.printf_buffer) {
			job->prints = false;
			channel->status = -ENOMEM;
			return true;
		}
	}
	if (!width || (!worth_sharing && job->tile_mask & 1u << thread->tile)) {
		struct turn turn = { .channel = channel, .thread = thread, .end = job->units };

		take_turn(&turn);
		record_turn(channel, &turn);
		return true;
	}
	if (!share_job(channel, thread, width))
		return false;
	pool_unlock(channel->engine);
	return true;
}

static void accept_channel(struct offer *offer, struct engine_thread *thread)
{
	struct engine_channel *channel = container_of(offer, struct engine_channel, offer);

	list_del(&offer->link);
	set_state(channel, CHANNEL_DRIVEN);
	channel->engine->busy_channels++;
	drive(channel, thread, false);
}

/* With the lock, on an idle channel. */
static void offer_if_needed(struct engine_channel *channel)
{
	struct offer *offer = &channel->offer;

	if (!needs_driver(channel))
		return;
	offer->accept = accept_channel;
	offer->tile_mask = channel->config.tile_mask;
	offer->priority = channel->config.priority;
	offer->wanted = !channel->helpers;
	offer->urgent = false;
	pool_offer(channel->engine, offer);
	set_state(channel, CHANNEL_READY);
}

/* A helper leaves once it has what it waited for; a worker, to give other channels their turn. */
static bool should_leave(const struct engine_thread *thread)
{
	if (thread->channel)
		return thread->done(thread->done_data);
	return atomic_load_explicit(&thread->engine->oversubscribed, memory_order_relaxed);
}

/*
 * A worker that keeps up with a stream of brief work takes every cache line from the submitting
 * thread as soon as that has written it, which slows both. So it falls behind on purpose.
 */
static void let_work_gather(struct engine_channel *channel)
{
	uint64_t end;

	if (channel->published - channel->next >= GATHERED_WORK)
		return;
	end = mica_clock_ns() + GATHER_NS;
	while (!atomic_load_explicit(&channel->helpers, memory_order_relaxed) &&
	       mica_clock_ns() < end)
		cpu_relax();
	look_for_work(channel);
}

/* After a job, look at the ring again. Return whether a worker is following such a stream. */
static bool follow_stream(struct engine_channel *channel, const struct engine_thread *thread)
{
	const struct mica_tile_times *last = &channel->tile_times[thread->tile];

	if (thread->channel || last->end - last->start > BRIEF_NS || should_leave(thread) ||
	    !look_for_work(channel))
		return false;
	let_work_gather(channel);
	return has_known_work(channel);
}

/* Return whether this thread should drive on. */
static bool report_completions(struct engine_channel *channel, const struct engine_thread *thread)
{
	if (!channel->unreported)
		return true;
	channel->unreported = false;
	channel->config.ops->completed(channel->config.data);
	return !should_leave(thread);
}

/*
 * Prepare the next job, or return false to leave the channel. Completions may wait behind brief
 * work, of which the ring holds only so much, but not behind work that could be waiting for them.
 */
static bool next_job(struct engine_channel *channel, const struct engine_thread *thread)
{
	const struct job *job = &channel->job;

	if (!has_known_work(channel) && !(channel->unreported && follow_stream(channel, thread)) &&
	    !(report_completions(channel, thread) && look_for_work(channel)))
		return false;
	prepare_job(channel);
	return (job->cost_ns <= BRIEF_NS && !job->cooperative) ||
	       report_completions(channel, thread);
}

/* Called and returns with the lock. */
static void drive(struct engine_channel *channel, struct engine_thread *thread, bool job_ended)
{
	pool_unlock(channel->engine);
	if (job_ended)
		complete_job(channel);
	while (next_job(channel, thread)) {
		if (!run_job(channel, thread))
			return;
		complete_job(channel);
	}
	if (is_cancelled(channel) && !channel->cancelled) {
		channel->cancelled = true;
		channel->config.ops->cancelled(channel->config.data);
	}

	pool_lock(channel->engine);
	channel->engine->busy_channels--;
	/* An exchange, so that either this sees new work or engine_channel_kick() sees the state. */
	atomic_exchange(&channel->state, CHANNEL_IDLE);
	offer_if_needed(channel);
}

void engine_channel_kick(struct engine_channel *channel)
{
	if (atomic_fetch_add(&channel->state, 0) != CHANNEL_IDLE)
		return;
	pool_lock(channel->engine);
	if (state_of(channel) == CHANNEL_IDLE)
		offer_if_needed(channel);
	pool_unlock(channel->engine);
}

struct engine_channel *engine_channel_create(struct engine *engine,
					     const struct engine_channel_config *config)
{
	unsigned int threads = threads_in(engine, config->tile_mask);
	struct engine_channel *channel;
	bool started;

	pool_lock(engine);
	started = pool_start(engine, config->tile_mask);
	pool_unlock(engine);
	channel = started ? aligned_alloc(alignof(struct engine_channel),
					  sizeof(*channel) + threads * sizeof(struct slice)) :
			    NULL;
	if (!channel)
		return NULL;
	*channel = (struct engine_channel){
		.engine = engine, .config = *config, .threads = threads, .next = 1
	};
	channel->slices.slice = channel->slice;
	list_init(&channel->offer.link);
	return channel;
}

bool engine_channel_has_ended(struct engine_channel *channel)
{
	bool ended;

	pool_lock(channel->engine);
	ended = state_of(channel) == CHANNEL_IDLE && channel->cancelled;
	pool_unlock(channel->engine);
	return ended;
}

void engine_channel_destroy(struct engine_channel *channel)
{
	free(channel);
}

/* With the lock. A ready channel needs no worker while a helper is about to take it. */
static void count_helper(struct engine_channel *channel, int change)
{
	atomic_store_explicit(&channel->helpers, channel->helpers + change, memory_order_relaxed);
	if (state_of(channel) == CHANNEL_READY)
		channel->offer.wanted = !channel->helpers;
}

/* With the lock. */
static struct engine_thread *add_helper(struct engine_channel *channel)
{
	struct engine *engine = channel->engine;
	struct engine_thread *helper;

	/* An application's thread is tied to no tile, so it keeps out of a sub-device's work. */
	if (channel->threads < engine->topology->threads ||
	    (state_of(channel) > CHANNEL_READY && pool_is_full(engine)))
		return NULL;
	helper = pool_add_helper(engine);
	if (helper) {
		helper->channel = channel;
		count_helper(channel, 1);
	}
	return helper;
}

/* With the lock. */
static void remove_helper(struct engine_thread *helper)
{
	count_helper(helper->channel, -1);
	pool_remove_helper(helper);
}

struct engine_thread *engine_help_begin(struct engine_channel *channel)
{
	struct engine_thread *helper;

	pool_lock(channel->engine);
	helper = add_helper(channel);
	pool_unlock(channel->engine);
	return helper;
}

void engine_help_end(struct engine_thread *helper)
{
	struct engine *engine = helper->engine;

	pool_lock(engine);
	remove_helper(helper);
	pool_unlock(engine);
}

static bool has_room_for(const struct engine_channel *channel, const struct engine_thread *helper)
{
	return state_of(channel) == CHANNEL_READY ||
	       (state_of(channel) == CHANNEL_SHARED &&
		channel->offer.tile_mask & 1u << helper->tile);
}

/* Without the lock. Spin until there may be work, or return false: the helper should leave. */
static bool await_work(const struct engine_thread *helper, uint64_t deadline)
{
	enum channel_state state;

	do {
		/* Spinning would take a core from work that this wait may depend on. */
		if (helper->done(helper->done_data) || mica_clock_ns() > deadline ||
		    atomic_load_explicit(&helper->engine->oversubscribed, memory_order_relaxed))
			return false;
		cpu_relax();
		state = state_of(helper->channel);
	} while (state != CHANNEL_READY && state != CHANNEL_SHARED);
	return true;
}

/* Called and returns with the lock, so what is on offer cannot be later than what is awaited. */
static void help_until_done(struct engine_channel *channel, struct engine_thread *helper)
{
	uint64_t deadline = 0;

	for (bool hopeful = true; hopeful && !helper->done(helper->done_data);) {
		if (has_room_for(channel, helper)) {
			channel->offer.accept(&channel->offer, helper);
			deadline = 0;
			continue;
		}
		pool_unlock(channel->engine);
		deadline = deadline ?: mica_clock_ns() + POOL_SPIN_NS;
		hopeful = await_work(helper, deadline);
		pool_lock(channel->engine);
	}
}

bool engine_help(struct engine_channel *channel, struct engine_thread *helper,
		 bool (*done)(const void *data), const void *data)
{
	pool_lock(channel->engine);
	helper = helper ?: add_helper(channel);
	if (helper) {
		helper->done = done;
		helper->done_data = data;
		help_until_done(channel, helper);
		remove_helper(helper);
	}
	pool_unlock(channel->engine);
	return helper;
}
