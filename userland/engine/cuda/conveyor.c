// SPDX-License-Identifier: MIT
/*
 * Work goes onto the stream without waiting for what is there already. Only work that needs the host
 * waits for the stream, and it holds up no other.
 */
#include "engine/cuda/conveyor.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "engine/cuda/card.h"
#include "engine/cuda/module.h"
#include "engine/cuda/work.h"
#include "uapi/mica_commands.h"

/* An event costs the stream time. This many keep the streamer refilling the ring. */
#define WORK_PER_MARK (MICA_RING_SLOTS / 4)
#define BUSY_SPIN_NS (5 * NS_PER_MS)
/* A nap is this part of the time waited, so that it adds little to that. */
#define NAP_DIVISOR 64
#define LONGEST_NAP_NS NS_PER_MS

static _Atomic uint64_t busy_ns[MICA_ENGINE_CLASSES];

static uint64_t global_time(const struct conveyor *conveyor)
{
	return mica_clock_ns() + conveyor->clock_offset;
}

static struct pending *pending_of(struct conveyor *conveyor, uint64_t number)
{
	return &conveyor->pending[number % MICA_RING_SLOTS];
}

static void begin_busy_time(struct conveyor *conveyor)
{
	if (conveyor->busy_since)
		return;
	conveyor->busy_since = global_time(conveyor);
	counters_begin_turn(&conveyor->turn, conveyor->config.ring, 0, conveyor->busy_since);
	/* The processor's events would be those of a thread that only polls. */
	conveyor->turn.uses_perf = false;
}

static void end_busy_time(struct conveyor *conveyor, uint64_t now)
{
	if (!conveyor->busy_since)
		return;
	counters_end_turn(&conveyor->turn, now);
	busy_ns[conveyor->config.engine_class] += now - conveyor->busy_since;
	conveyor->busy_since = 0;
}

static int mark(struct conveyor *conveyor, struct pending *pending, enum mark which)
{
	struct cuda_event **event = &pending->events[which];
	int result =
		*event ? 0 :
			 cuda.event_create(event, which == MARK_PASSED ? CUDA_EVENT_UNTIMED : 0);

	if (which != MARK_START)
		pending->last = *event;
	return cuda_check(result ?: cuda.event_record(*event, conveyor->stream),
			  "recording an event");
}

static int stamp(struct conveyor *conveyor, struct pending *pending, enum mark which)
{
	return pending->timed ? mark(conveyor, pending, which) : 0;
}

/* All work up to number @last has ended. */
static int complete(struct conveyor *conveyor, uint64_t last)
{
	struct mica_work_ring *ring = conveyor->config.ring;
	uint64_t now = global_time(conveyor);

	if (last == conveyor->issued)
		end_busy_time(conveyor, now);
	while (conveyor->completed < last) {
		uint64_t number = conveyor->completed + 1;
		struct mica_completion *completion = &ring->completions[number % MICA_RING_SLOTS];
		struct pending *pending = pending_of(conveyor, number);
		const struct job counts = { .units = 1,
					    .groups = pending->groups,
					    .items = pending->items,
					    .bytes = pending->bytes };
		int error = 0;

		if (pending->timed)
			error = stopwatch_read(&conveyor->stopwatch, pending->events[MARK_START],
					       &pending->events[MARK_END], now, completion->tiles);
		if (error)
			return error;
		counters_add_work(&ring->counters[0], &counts, 0, 1);
		completion->tile_count = pending->timed;
		completion->status = 0;
		__atomic_store_n(&completion->number, ++conveyor->completed, __ATOMIC_RELEASE);
	}
	conveyor->config.ops->completed(conveyor->config.data);
	return 0;
}

/* Look at the oldest mark, or at the whole stream if there is none. */
int conveyor_poll(struct conveyor *conveyor)
{
	uint64_t number = conveyor->completed + 1;
	struct cuda_event *event;
	int result;

	while (number < conveyor->issued && !pending_of(conveyor, number)->last)
		number++;
	event = pending_of(conveyor, number)->last;
	result = event ? cuda.event_query(event) : cuda.stream_query(conveyor->stream);
	if (!result)
		return complete(conveyor, number);
	return result == CUDA_NOT_READY ? -EAGAIN : cuda_check(result, "running a command");
}

uint64_t conveyor_nap_ns(uint64_t waited_ns)
{
	return waited_ns < BUSY_SPIN_NS ? 0 : MIN(waited_ns / NAP_DIVISOR, LONGEST_NAP_NS);
}

static int drain(struct conveyor *conveyor)
{
	uint64_t since = mica_clock_ns();

	while (conveyor_is_busy(conveyor)) {
		int error = conveyor_poll(conveyor);
		struct timespec nap = { .tv_nsec = (long)conveyor_nap_ns(mica_clock_ns() - since) };

		if (error == -EAGAIN && nap.tv_nsec)
			nanosleep(&nap, NULL);
		else if (error == -EAGAIN)
			sched_yield();
		else if (error)
			return error;
	}
	begin_busy_time(conveyor);
	return 0;
}

/* Run @launch to its end, and print what it left. The host's buffer serves as the model. */
static int launch_and_print(struct conveyor *conveyor, struct card_launch *launch,
			    const struct engine_kernel *kernel, struct pending *pending)
{
	struct mica_printf_buffer *buffer =
		conveyor->config.ops->begin_printing(conveyor->config.data);
	struct mica_printf_buffer *on_card = conveyor->printf_buffer;
	uint64_t capacity = buffer ? buffer->capacity : 0;
	int error = buffer ? 0 : -ENOMEM;

	if (!error && !on_card)
		error = cuda_check(cuda.allocate(&conveyor->printf_buffer,
						 sizeof(*buffer) + capacity * sizeof(uint64_t)),
				   "allocating printf's buffer");
	on_card = conveyor->printf_buffer;
	launch->grid.dispatch.printf_buffer = (uintptr_t)on_card;
	error = error ?: cuda_copy_now(on_card, buffer, sizeof(*buffer));
	error = error ?: card_launch_issue(launch, conveyor->stream);
	error = error ?: stamp(conveyor, pending, MARK_END);
	error = error ?: cuda_check(cuda.stream_wait(conveyor->stream), conveyor->kernel_name);
	error = error ?: cuda_copy_now(&buffer->used, &on_card->used, sizeof(buffer->used));
	if (error || !buffer->used)
		return error;
	error = cuda_copy_now(buffer->slots, on_card->slots,
			      MIN(buffer->used, capacity) * sizeof(uint64_t));
	if (error)
		return error;
	card_kernel_translate_strings(kernel->card, buffer);
	conveyor->config.ops->end_printing(conveyor->config.data);
	return 0;
}

static int issue_launch(struct conveyor *conveyor, const struct mica_walker *walker,
			struct pending *pending)
{
	const struct engine_kernel *kernel = (const void *)(uintptr_t)walker->kernel;
	bool prints = kernel->info->flags & MICA_KERNEL_PRINTS;
	struct card_launch launch;
	int error = prints || card_launch_is_indirect(walker) ? drain(conveyor) : 0;

	error = error ?: card_launch_prepare(&launch, walker);
	if (error)
		return error;
	*stpncpy(conveyor->kernel_name, card_kernel_name(kernel->card),
		 sizeof(conveyor->kernel_name) - 1) = '\0';
	pending->groups = launch.groups;
	pending->items = launch.items;
	error = stamp(conveyor, pending, MARK_START);
	if (error || prints)
		return error ?: launch_and_print(conveyor, &launch, kernel, pending);
	return card_launch_issue(&launch, conveyor->stream) ?: stamp(conveyor, pending, MARK_END);
}

static bool has_marks(struct conveyor *conveyor)
{
	for (uint64_t number = conveyor->completed + 1; number <= conveyor->issued; number++)
		if (pending_of(conveyor, number)->last)
			return true;
	return false;
}

static int issue_other(struct conveyor *conveyor, const struct mica_work *work,
		       struct pending *pending)
{
	struct job job;
	bool on_host;
	int error = 0;

	job_from_work(&job, work, 1);
	job.cancel = &conveyor->config.ring->cancel;
	pending->bytes = job.bytes;
	on_host = !job.units || work->command == MICA_WALKER || card_blit_suits_host(&job);
	pending->timed &= !on_host;
	if (!job.units)
		return 0;
	/* Somebody may be waiting for a mark, which nobody would look at during the copy. */
	if (on_host || (card_blit_may_block(&job) && has_marks(conveyor)))
		error = drain(conveyor);
	if (error)
		return error;
	if (on_host) {
		job.run(&job, NULL, 0, job.units);
		return card_is_lost() ? -EIO : 0;
	}
	error = stamp(conveyor, pending, MARK_START) ?: card_blit_issue(&job, conveyor->stream);
	return error ?: stamp(conveyor, pending, MARK_END);
}

static const struct mica_work *next_work(const struct conveyor *conveyor)
{
	return &conveyor->config.ring->work[(conveyor->issued + 1) % MICA_RING_SLOTS];
}

static bool is_launch(const struct mica_work *work)
{
	return work->command == MICA_WALKER && !(work->walker.flags & MICA_WALKER_NATIVE);
}

bool conveyor_next_is_prompt(const struct conveyor *conveyor)
{
	return is_launch(next_work(conveyor)) &&
	       card_launch_is_prompt(&next_work(conveyor)->walker);
}

int conveyor_issue(struct conveyor *conveyor)
{
	uint64_t number = conveyor->issued + 1;
	const struct mica_work *work = next_work(conveyor);
	struct pending *pending = pending_of(conveyor, number);
	struct pending *previous = pending_of(conveyor, conveyor->issued);
	int error = 0;

	/* A thread that waits for earlier work must not have to wait for this too. */
	if (conveyor->awaited == conveyor->issued && conveyor_is_busy(conveyor) && !previous->last)
		error = mark(conveyor, previous, MARK_PASSED);
	begin_busy_time(conveyor);
	pending->last = NULL;
	pending->timed = work->flags & MICA_WORK_TAGGED;
	pending->groups = pending->items = pending->bytes = 0;
	if (!error && is_launch(work))
		error = issue_launch(conveyor, &work->walker, pending);
	else if (!error)
		error = issue_other(conveyor, work, pending);
	if (!error && !pending->last && number % WORK_PER_MARK == 0 && conveyor_is_busy(conveyor))
		error = mark(conveyor, pending, MARK_PASSED);
	if (error)
		return error;
	conveyor->issued++;
	error = number % WORK_PER_MARK ? 0 : conveyor_poll(conveyor);
	return error == -EAGAIN ? 0 : error;
}

int conveyor_open(struct conveyor *conveyor, const struct engine_channel_config *config,
		  int64_t clock_offset)
{
	/* The driver's lowest priority is 0, and it clamps those that are too high. */
	int priority = MICA_PRIORITY_LOW - (int)config->priority;

	*conveyor = (struct conveyor){ .config = *config, .clock_offset = clock_offset };
	return cuda_check(cuda.stream_create(&conveyor->stream, CUDA_STREAM_NON_BLOCKING, priority),
			  "creating a queue");
}

void conveyor_close(struct conveyor *conveyor)
{
	end_busy_time(conveyor, global_time(conveyor));
	cuda.stream_wait(conveyor->stream);
	if (card_is_lost())
		return;
	for (unsigned int i = 0; i < MICA_RING_SLOTS; i++)
		for (int which = 0; which < MARKS; which++)
			if (conveyor->pending[i].events[which])
				cuda.event_destroy(conveyor->pending[i].events[which]);
	if (conveyor->stopwatch.anchor)
		cuda.event_destroy(conveyor->stopwatch.anchor);
	if (conveyor->printf_buffer)
		cuda.release(conveyor->printf_buffer);
	cuda.stream_destroy(conveyor->stream);
}

uint64_t card_busy_ns(enum mica_engine_class engine_class)
{
	return busy_ns[engine_class];
}
