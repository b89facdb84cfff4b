// SPDX-License-Identifier: MIT
/*
 * Running the work of one ring on the card. A channel is a CUDA stream and a thread. The thread puts
 * all that is published onto the stream without waiting for any of it, and meanwhile polls for what
 * has ended. Work that needs the host waits for the stream, and holds up no other channel.
 */
#include "engine/cuda/channel.h"

#include <errno.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/futex.h"
#include "base/log.h"
#include "base/thread.h"
#include "engine/counters.h"
#include "engine/cuda/card.h"
#include "engine/cuda/module.h"
#include "engine/cuda/stopwatch.h"
#include "engine/cuda/work.h"
#include "uapi/mica_commands.h"

/* An event costs the stream time. This many keep the streamer refilling the ring. */
#define WORK_PER_MARK (MICA_RING_SLOTS / 4)
/* How long a thread polls before it sleeps: while the card works, and while it has nothing. */
#define BUSY_SPIN_NS (5 * NS_PER_MS)
#define IDLE_SPIN_NS NS_PER_MS
/* From then on, a polling thread lets others have its core. */
#define YIELD_AFTER_NS (50 * NS_PER_US)
/* A nap is this part of the time waited, so that it adds little to that. */
#define NAP_DIVISOR 64
#define LONGEST_NAP_NS NS_PER_MS

enum mark {
	MARK_START,
	MARK_END,
	MARK_PASSED, /* which has no time, and is cheaper */
	MARKS,
};

/* Work that is on the stream. */
struct pending {
	struct cuda_event *events[MARKS]; /* made when first needed */
	struct cuda_event *last; /* the one that follows the work, or NULL */
	bool timed;
	uint64_t groups, items, bytes;
};

struct card_channel {
	struct engine_channel_config config;
	int64_t clock_offset;
	struct cuda_stream *stream;
	pthread_t thread;
	atomic_bool ended;
	atomic_uint sleeping; /* a futex */
	_Atomic uint64_t awaited; /* the last work that was published when a thread began to wait */

	/* The thread's. */
	alignas(CACHE_LINE_BYTES) uint64_t issued;
	uint64_t completed; /* these two are numbers of work */
	uint64_t busy_since;
	struct counted_turn turn;
	struct stopwatch stopwatch;
	void *printf_buffer; /* on the card */
	char kernel_name[64]; /* of the last launch, to name in a fault */
	struct pending pending[MICA_RING_SLOTS];
};

static _Atomic uint64_t busy_ns[MICA_ENGINE_CLASSES];

static uint64_t global_time(const struct card_channel *channel)
{
	return mica_clock_ns() + channel->clock_offset;
}

static struct pending *pending_of(struct card_channel *channel, uint64_t number)
{
	return &channel->pending[number % MICA_RING_SLOTS];
}

static bool is_cancelled(const struct card_channel *channel)
{
	return __atomic_load_n(&channel->config.ring->cancel, __ATOMIC_SEQ_CST);
}

static bool has_work(const struct card_channel *channel)
{
	return __atomic_load_n(&channel->config.ring->published, __ATOMIC_SEQ_CST) >
	       channel->issued;
}

static bool is_busy(const struct card_channel *channel)
{
	return channel->completed < channel->issued;
}

static void begin_busy_time(struct card_channel *channel)
{
	if (channel->busy_since)
		return;
	channel->busy_since = global_time(channel);
	counters_begin_turn(&channel->turn, channel->config.ring, 0, channel->busy_since);
	/* The processor's events would be those of a thread that only polls. */
	channel->turn.uses_perf = false;
}

static void end_busy_time(struct card_channel *channel, uint64_t now)
{
	if (!channel->busy_since)
		return;
	counters_end_turn(&channel->turn, now);
	busy_ns[channel->config.engine_class] += now - channel->busy_since;
	channel->busy_since = 0;
}

static int mark(struct card_channel *channel, struct pending *pending, enum mark which)
{
	struct cuda_event **event = &pending->events[which];
	int result =
		*event ? 0 :
			 cuda.event_create(event, which == MARK_PASSED ? CUDA_EVENT_UNTIMED : 0);

	if (which != MARK_START)
		pending->last = *event;
	return cuda_check(result ?: cuda.event_record(*event, channel->stream),
			  "recording an event");
}

static int stamp(struct card_channel *channel, struct pending *pending, enum mark which)
{
	return pending->timed ? mark(channel, pending, which) : 0;
}

/* All work up to number @last has ended. */
static int complete(struct card_channel *channel, uint64_t last)
{
	struct mica_work_ring *ring = channel->config.ring;
	uint64_t now = global_time(channel);

	if (last == channel->issued)
		end_busy_time(channel, now);
	while (channel->completed < last) {
		uint64_t number = channel->completed + 1;
		struct mica_completion *completion = &ring->completions[number % MICA_RING_SLOTS];
		struct pending *pending = pending_of(channel, number);
		const struct job counts = { .units = 1,
					    .groups = pending->groups,
					    .items = pending->items,
					    .bytes = pending->bytes };
		int error = 0;

		if (pending->timed)
			error = stopwatch_read(&channel->stopwatch, pending->events[MARK_START],
					       &pending->events[MARK_END], now, completion->tiles);
		if (error)
			return error;
		counters_add_work(&ring->counters[0], &counts, 0, 1);
		completion->tile_count = pending->timed;
		completion->status = 0;
		__atomic_store_n(&completion->number, ++channel->completed, __ATOMIC_RELEASE);
	}
	channel->config.ops->completed(channel->config.data);
	return 0;
}

/* Look at the oldest mark, or at the whole stream if there is none. Return -EAGAIN if it still runs. */
static int poll_stream(struct card_channel *channel)
{
	uint64_t number = channel->completed + 1;
	struct cuda_event *event;
	int result;

	while (number < channel->issued && !pending_of(channel, number)->last)
		number++;
	event = pending_of(channel, number)->last;
	result = event ? cuda.event_query(event) : cuda.stream_query(channel->stream);
	if (!result)
		return complete(channel, number);
	return result == CUDA_NOT_READY ? -EAGAIN : cuda_check(result, "running a command");
}

static void relax(uint64_t waited_ns)
{
	if (waited_ns > YIELD_AFTER_NS)
		sched_yield();
	else
		cpu_relax();
}

/* Pass a little time, when nothing has happened @since. New work ends a sleep unless @draining. */
static void pause_thread(struct card_channel *channel, uint64_t since, bool draining)
{
	uint64_t now = mica_clock_ns(), waited = now - since, deadline = MICA_FOREVER;

	if (waited < (is_busy(channel) ? BUSY_SPIN_NS : IDLE_SPIN_NS)) {
		relax(waited);
		return;
	}
	if (is_busy(channel))
		deadline = now + MIN(waited / NAP_DIVISOR, LONGEST_NAP_NS);
	channel->sleeping = true;
	if (draining || (!has_work(channel) && !is_cancelled(channel)))
		mica_futex_wait(&channel->sleeping, true, deadline, false);
	channel->sleeping = false;
}

static int drain(struct card_channel *channel)
{
	uint64_t since = mica_clock_ns();

	while (is_busy(channel)) {
		int error = poll_stream(channel);

		if (error == -EAGAIN)
			pause_thread(channel, since, true);
		else if (error)
			return error;
	}
	begin_busy_time(channel);
	return 0;
}

/* Run @launch to its end, and print what it left. The host's buffer serves as the model. */
static int launch_and_print(struct card_channel *channel, struct card_launch *launch,
			    const struct engine_kernel *kernel, struct pending *pending)
{
	struct mica_printf_buffer *buffer =
		channel->config.ops->begin_printing(channel->config.data);
	struct mica_printf_buffer *on_card = channel->printf_buffer;
	uint64_t capacity = buffer ? buffer->capacity : 0;
	int error = buffer ? 0 : -ENOMEM;

	if (!error && !on_card)
		error = cuda_check(cuda.allocate(&channel->printf_buffer,
						 sizeof(*buffer) + capacity * sizeof(uint64_t)),
				   "allocating printf's buffer");
	on_card = channel->printf_buffer;
	launch->grid.dispatch.printf_buffer = (uintptr_t)on_card;
	error = error ?: cuda_copy_now(on_card, buffer, sizeof(*buffer));
	error = error ?: card_launch_issue(launch, channel->stream);
	error = error ?: stamp(channel, pending, MARK_END);
	error = error ?: cuda_check(cuda.stream_wait(channel->stream), channel->kernel_name);
	error = error ?: cuda_copy_now(&buffer->used, &on_card->used, sizeof(buffer->used));
	if (error || !buffer->used)
		return error;
	error = cuda_copy_now(buffer->slots, on_card->slots,
			      MIN(buffer->used, capacity) * sizeof(uint64_t));
	if (error)
		return error;
	card_kernel_translate_strings(kernel->card, buffer);
	channel->config.ops->end_printing(channel->config.data);
	return 0;
}

static int issue_launch(struct card_channel *channel, const struct mica_walker *walker,
			struct pending *pending)
{
	const struct engine_kernel *kernel = (const void *)(uintptr_t)walker->kernel;
	bool prints = kernel->info->flags & MICA_KERNEL_PRINTS;
	struct card_launch launch;
	int error = prints || card_launch_is_indirect(walker) ? drain(channel) : 0;

	error = error ?: card_launch_prepare(&launch, walker);
	if (error)
		return error;
	*stpncpy(channel->kernel_name, card_kernel_name(kernel->card),
		 sizeof(channel->kernel_name) - 1) = '\0';
	pending->groups = launch.groups;
	pending->items = launch.items;
	error = stamp(channel, pending, MARK_START);
	if (error || prints)
		return error ?: launch_and_print(channel, &launch, kernel, pending);
	return card_launch_issue(&launch, channel->stream) ?: stamp(channel, pending, MARK_END);
}

static bool has_marks(struct card_channel *channel)
{
	for (uint64_t number = channel->completed + 1; number <= channel->issued; number++)
		if (pending_of(channel, number)->last)
			return true;
	return false;
}

static int issue_other(struct card_channel *channel, const struct mica_work *work,
		       struct pending *pending)
{
	struct job job;
	bool on_host;
	int error = 0;

	job_from_work(&job, work, 1);
	job.cancel = &channel->config.ring->cancel;
	pending->bytes = job.bytes;
	on_host = !job.units || work->command == MICA_WALKER || card_blit_suits_host(&job);
	pending->timed &= !on_host;
	if (!job.units)
		return 0;
	/* Somebody may be waiting for a mark, which nobody would look at during the copy. */
	if (on_host || (card_blit_may_block(&job) && has_marks(channel)))
		error = drain(channel);
	if (error || !on_host)
		return error					      ?:
			       stamp(channel, pending, MARK_START)    ?:
			       card_blit_issue(&job, channel->stream) ?:
			       stamp(channel, pending, MARK_END);
	job.run(&job, NULL, 0, job.units);
	return card_is_lost() ? -EIO : 0;
}

static int issue_next(struct card_channel *channel)
{
	uint64_t number = channel->issued + 1;
	const struct mica_work *work = &channel->config.ring->work[number % MICA_RING_SLOTS];
	struct pending *pending = pending_of(channel, number);
	struct pending *previous = pending_of(channel, channel->issued);
	int error = 0;

	/* A thread that waits for earlier work must not have to wait for this too. */
	if (channel->awaited == channel->issued && is_busy(channel) && !previous->last)
		error = mark(channel, previous, MARK_PASSED);
	begin_busy_time(channel);
	pending->last = NULL;
	pending->timed = work->flags & MICA_WORK_TAGGED;
	pending->groups = pending->items = pending->bytes = 0;
	if (!error && work->command == MICA_WALKER && !(work->walker.flags & MICA_WALKER_NATIVE))
		error = issue_launch(channel, &work->walker, pending);
	else if (!error)
		error = issue_other(channel, work, pending);
	if (!error && !pending->last && number % WORK_PER_MARK == 0 && is_busy(channel))
		error = mark(channel, pending, MARK_PASSED);
	channel->issued += !error;
	return error;
}

static int serve(struct card_channel *channel)
{
	uint64_t since = 0;

	while (!is_cancelled(channel)) {
		int error = -EAGAIN;

		if (has_work(channel))
			error = issue_next(channel);
		if (is_busy(channel) &&
		    (error == -EAGAIN || (!error && channel->issued % WORK_PER_MARK == 0))) {
			int outcome = poll_stream(channel);

			error = outcome == -EAGAIN ? error : outcome;
		}
		if (error != -EAGAIN && error)
			return error;
		if (!error)
			since = 0;
		else
			pause_thread(channel, since = since ?: mica_clock_ns(), false);
	}
	return 0;
}

static void release_resources(struct card_channel *channel)
{
	cuda.stream_wait(channel->stream);
	for (unsigned int i = 0; i < MICA_RING_SLOTS; i++)
		for (int which = 0; which < MARKS; which++)
			if (channel->pending[i].events[which])
				cuda.event_destroy(channel->pending[i].events[which]);
	if (channel->stopwatch.anchor)
		cuda.event_destroy(channel->stopwatch.anchor);
	if (channel->printf_buffer)
		cuda.release(channel->printf_buffer);
	cuda.stream_destroy(channel->stream);
}

static void *run_channel(void *data)
{
	struct card_channel *channel = data;
	const struct engine_channel_config *config = &channel->config;
	CUDA_SCOPE(error);

	mica_thread_wake_promptly();
	if (error || serve(channel)) {
		/* Any later call may be the one that learns of a fault. */
		if (card_is_lost() && channel->busy_since && *channel->kernel_name)
			mica_log("the last launch of a queue that was running then is kernel %s",
				 channel->kernel_name);
		config->ops->failed(config->data);
	}
	if (!error)
		release_resources(channel);
	end_busy_time(channel, global_time(channel));
	config->ops->cancelled(config->data);
	channel->ended = true;
	return NULL;
}

int card_channel_create(const struct engine_channel_config *config, int64_t clock_offset,
			struct card_channel **result)
{
	/* The driver's lowest priority is 0, and it clamps those that are too high. */
	int priority = MICA_PRIORITY_LOW - (int)config->priority;
	struct card_channel *channel;
	CUDA_SCOPE(scope_error);
	int error;

	if (scope_error)
		return scope_error;
	card_memory_start_pinning();
	channel = aligned_alloc(alignof(struct card_channel), sizeof(*channel));
	if (!channel)
		return -ENOMEM;
	*channel = (struct card_channel){ .config = *config, .clock_offset = clock_offset };
	error = cuda_check(cuda.stream_create(&channel->stream, CUDA_STREAM_NON_BLOCKING, priority),
			   "creating a queue");
	if (error)
		goto free_channel;
	error = mica_thread_start(&channel->thread, "mica-cuda", 0, run_channel, channel);
	if (error)
		goto destroy_stream;
	*result = channel;
	return 0;

destroy_stream:
	cuda.stream_destroy(channel->stream);
free_channel:
	free(channel);
	return error;
}

bool card_channel_has_ended(const struct card_channel *channel)
{
	return channel->ended;
}

void card_channel_destroy(struct card_channel *channel)
{
	pthread_join(channel->thread, NULL);
	free(channel);
}

void card_channel_kick(struct card_channel *channel)
{
	/* Either the thread sees the ring's change, or this sees that it sleeps. */
	atomic_thread_fence(memory_order_seq_cst);
	if (channel->sleeping && atomic_exchange(&channel->sleeping, false))
		mica_futex_wake(&channel->sleeping, 1, false);
}

void card_channel_await(struct card_channel *channel, bool (*done)(const void *data),
			const void *data, uint64_t deadline)
{
	uint64_t start = mica_clock_ns(), now = start;

	channel->awaited = __atomic_load_n(&channel->config.ring->published, __ATOMIC_RELAXED);
	for (; !done(data) && now < deadline && now - start < BUSY_SPIN_NS; now = mica_clock_ns())
		relax(now - start);
}

uint64_t card_busy_ns(enum mica_engine_class engine_class)
{
	return busy_ns[engine_class];
}
