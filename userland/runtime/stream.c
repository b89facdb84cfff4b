// SPDX-License-Identifier: MIT
#include "runtime/stream.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/futex.h"
#include "base/log.h"
#include "runtime/printf.h"

#define RETIRED_AT_ONCE 64
/* Borrowing one searches them all. */
#define MOST_STREAMS 8192
/*
 * An engine reports brief work only when it runs out. A busy submitter collects the completions
 * before that, so that the streamer's state stays in one core's cache.
 */
#define SUBMISSIONS_PER_COLLECTION (MICA_RING_SLOTS / 4)
/* A bounded wait may not help, but need not pay for sleeping when the work is brief. */
#define BOUNDED_SPIN_NS 20000
/* A sleep ends about this late: Linux's timer slack, and the wake-up. Long ones aim early. */
#define TIMER_LATENESS_NS (100 * NS_PER_US)

struct goal {
	const struct stream *stream;
	uint64_t sequence;
	const struct timestamp_tag *tag;
};

static void ring_changed(void *data)
{
	const struct stream *stream = data;
	const struct mica_work_ring *ring;

	if (stream->card_channel)
		card_channel_kick(stream->card_channel);
	if (!stream->channel)
		return;
	engine_channel_kick(stream->channel);
	ring = stream->context->ring;
	prefetch_for_writing(&ring->work[(__atomic_load_n(&ring->published, __ATOMIC_RELAXED) + 1) %
					 MICA_RING_SLOTS]);
}

static void collect_completions(void *data)
{
	const struct stream *stream = data;

	hw_context_complete(stream->context);
}

/* Work without a tag has nobody to tell, and what follows it must not run on missing results. */
static void give_up(void *data)
{
	const struct stream *stream = data;

	hw_context_cancel(stream->context);
}

static void report_fault(const struct stream *stream)
{
	struct mica_fault fault;
	char text[256];

	if (hw_context_fault(stream->context, &fault))
		return;
	fault_describe(&fault, text, sizeof(text));
	mica_log("a queue is lost: %s", text);
}

/* Whenever a stream stops, and whenever somebody lets go of a stopped one. */
static void ask_to_dismantle(const struct stream *stream)
{
	if (unlikely(stream->stopped) && !monitor_start(stream->instance))
		monitor_wake(stream->instance);
}

/* The streamer will stamp nothing more, so the host fails the tags that others may wait for. */
static void fail_outstanding_tags(void *data)
{
	struct stream *stream = data;
	uint64_t completed = hw_context_sequence(stream->context);

	report_fault(stream);
	mica_lock(&stream->lock);
	for (size_t i = 0; i < stream->recording.hold_count; i++) {
		const struct hold *hold = recording_hold_at(&stream->recording, i);
		struct timestamp_tag *tag;

		if (!(hold->signals || hold->waits) || hold->sequence <= completed)
			continue;
		tag = container_of(hold->object, struct timestamp_tag, object);
		if (hold->waits)
			tag->wait_abandoned = true;
		else if (!tag_is_complete(tag->memory))
			tag_signal(stream->instance->device, tag->memory, -EIO);
	}
	stream->stopped = true;
	mica_unlock(&stream->lock);
	mica_futex_wake(&stream->stopped, INT_MAX, false);
	ask_to_dismantle(stream);
}

static void *begin_printing(void *data)
{
	struct stream *stream = data;

	if (!stream->printf_buffer) {
		stream->printf_buffer = malloc(MICA_PRINTF_BUFFER_BYTES);
		if (stream->printf_buffer)
			mica_printf_init(stream->printf_buffer, MICA_PRINTF_BUFFER_BYTES);
	}
	return stream->printf_buffer;
}

static void end_printing(void *data)
{
	const struct stream *stream = data;

	mica_printf_flush(stream->printf_buffer, stdout);
}

static const struct engine_channel_ops channel_ops = {
	.completed = collect_completions,
	.failed = give_up,
	.cancelled = fail_outstanding_tags,
	.begin_printing = begin_printing,
	.end_printing = end_printing,
};

static int connect_stream(struct stream *stream)
{
	const struct stream_kind *kind = &stream->kind;
	struct hw_context_config config = {
		.engine = kind->engine,
		.priority = kind->priority,
		.tile_mask = kind->tile_mask,
		.ring_changed = ring_changed,
		.data = stream,
	};
	int error = hw_context_create(stream->instance->device, &config, &stream->context);

	if (error == -EACCES) {
		config.priority = MICA_PRIORITY_NORMAL;
		error = hw_context_create(stream->instance->device, &config, &stream->context);
	}
	if (error)
		return error;

	const struct engine_channel_config channel = { stream->context->ring, kind->engine,
						       kind->priority,	      kind->tile_mask,
						       &channel_ops,	      stream };

	if (kind->on_card) {
		error = card_channel_create(&channel, stream->instance->device->clock_offset,
					    &stream->card_channel);
	} else {
		stream->channel = engine_channel_create(stream->instance->engine, &channel);
		error = stream->channel ? 0 : -EAGAIN;
	}
	if (error)
		hw_context_destroy(stream->context);
	return error;
}

static bool try_to_borrow(struct stream *stream, const struct stream_kind *kind)
{
	if (stream->borrowed || stream->kind.engine != kind->engine ||
	    stream->kind.priority != kind->priority || stream->kind.tile_mask != kind->tile_mask ||
	    stream->kind.on_card != kind->on_card || atomic_exchange(&stream->borrowed, true))
		return false;
	if (stream_is_idle(stream) && !hw_context_banned(stream->context))
		return true;
	stream_give_back(stream);
	return false;
}

enum mica_status stream_borrow(struct instance *instance, const struct stream_kind *kind,
			       struct stream **result)
{
	unsigned int usable = 0;
	struct stream *stream;
	int error;

	for_each_stream(instance, stream) {
		if (try_to_borrow(stream, kind)) {
			*result = stream;
			return MICA_OK;
		}
		usable += !stream->stopped;
	}
	if (usable >= MOST_STREAMS)
		return MICA_ERROR_RESOURCES;

	stream = aligned_alloc(_Alignof(struct stream), sizeof(*stream));
	if (!stream)
		return MICA_ERROR_HOST_MEMORY;
	*stream = (struct stream){ .instance = instance, .kind = *kind, .borrowed = true };
	error = connect_stream(stream);
	if (error) {
		free(stream);
		return status_from_errno(error);
	}
	recording_init(&stream->recording, instance->batches);
	stream->recording.sequence = 1;
	list_init(&stream->watches);
	stream->next = instance->streams;
	while (!atomic_compare_exchange_weak(&instance->streams, &stream->next, stream))
		cpu_relax();
	*result = stream;
	return MICA_OK;
}

void stream_give_back(struct stream *stream)
{
	stream->borrowed = false;
	ask_to_dismantle(stream);
}

bool stream_enter(struct stream *stream)
{
	stream->visitors++;
	if (likely(!stream->stopped))
		return true;
	stream_leave(stream);
	return false;
}

void stream_leave(struct stream *stream)
{
	stream->visitors--;
	ask_to_dismantle(stream);
}

bool stream_dismantle(struct stream *stream)
{
	/* It stays borrowed from here on. */
	if (likely(!stream->stopped) || stream->visitors || stream->borrowed)
		return true;
	if (stream->channel ? !engine_channel_has_ended(stream->channel) :
			      !card_channel_has_ended(stream->card_channel))
		return false;
	if (atomic_exchange(&stream->borrowed, true))
		return true;

	/* The context can kick the channel for as long as it exists. */
	hw_context_destroy(stream->context);
	if (stream->channel)
		engine_channel_destroy(stream->channel);
	else
		card_channel_destroy(stream->card_channel);
	free(stream->printf_buffer);
	tuning_finish(&stream->tuning);
	stream_retire(stream);

	mica_lock(&stream->lock);
	stream->context = NULL;
	recording_finish(&stream->recording);
	recording_init(&stream->recording, stream->instance->batches);
	mica_unlock(&stream->lock);
	return true;
}

struct memory_fence stream_fence(const struct stream *stream, uint64_t sequence)
{
	return (struct memory_fence){ &stream->context->ring->sequence, sequence, sizeof(uint64_t),
				      MI_GREATER_OR_EQUAL, stream->context };
}

enum mica_status stream_submit(struct stream *stream, int wait_fd)
{
	struct submission submission = { .wait_fds = &wait_fd, .wait_count = wait_fd >= 0 };
	/* In a run of launches, the channel's thread issues each while this one encodes the next. */
	bool helps =
		unlikely(stream->card_channel) && stream_completed(stream) >= stream->submitted;
	int error;

	atomic_store_explicit(&stream->submitted, stream->recording.sequence++,
			      memory_order_release);
	if (helps)
		card_channel_expect_help(stream->card_channel);
	error = batch_submit(&stream->recording.batch, stream->context, &submission);
	/* The commands cannot be taken back, and later ones must not run without them. */
	if (error)
		hw_context_cancel(stream->context);
	else if (helps)
		card_channel_help(stream->card_channel);
	else if (submission.sequence % SUBMISSIONS_PER_COLLECTION == 0 &&
		 submission.sequence - hw_context_sequence(stream->context) > 1)
		hw_context_complete(stream->context);
	return status_from_errno(error);
}

static bool goal_reached(const void *data)
{
	const struct goal *goal = data;

	return (goal->tag && tag_is_complete(goal->tag->memory)) ||
	       stream_completed(goal->stream) >= goal->sequence;
}

enum mica_status fence_wait(struct device *device, const struct memory_fence *fence,
			    uint64_t deadline)
{
	uint64_t now = mica_clock_ns(), timeout = DEVICE_FOREVER;
	enum mica_status status;

	if (deadline != MICA_FOREVER)
		timeout = deadline - MIN(now, deadline);
	if (deadline == MICA_FOREVER || timeout < NS_PER_MS)
		return status_from_errno(device_wait(device, fence, 1, timeout));

	status = status_from_errno(device_wait(device, fence, 1, timeout - TIMER_LATENESS_NS));
	while (status == MICA_NOT_READY && mica_clock_ns() < deadline)
		if (memory_fence_signalled(fence))
			status = MICA_OK;
	return status;
}

static void spin_briefly(const struct goal *goal, uint64_t deadline)
{
	uint64_t end = mica_clock_ns() + BOUNDED_SPIN_NS;

	while (!goal_reached(goal) && mica_clock_ns() < MIN(end, deadline))
		cpu_relax();
}

void stream_help(struct stream *stream, uint64_t sequence, struct engine_thread *helper)
{
	engine_help(stream->channel, helper, goal_reached,
		    &(struct goal){ stream, sequence, NULL });
}

enum mica_status stream_wait(struct stream *stream, uint64_t sequence,
			     const struct timestamp_tag *tag, uint64_t deadline,
			     struct engine_thread *helper)
{
	const struct goal goal = { stream, sequence, tag };
	struct memory_fence fence;
	enum mica_status status;

	if (stream->card_channel) {
		card_channel_await(stream->card_channel, goal_reached, &goal, deadline);
	} else if (helper || !goal_reached(&goal)) {
		bool helped = (helper || deadline == MICA_FOREVER) &&
			      engine_help(stream->channel, helper, goal_reached, &goal);

		if (!helped && mica_topology()->threads > 1)
			spin_briefly(&goal, deadline);
	}
	if (tag ? tag_is_complete(tag->memory) : hw_context_sequence(stream->context) >= sequence)
		return MICA_OK;

	fence = tag ? tag_fence(tag->memory, NULL) : stream_fence(stream, sequence);
	status = fence_wait(stream->instance->device, &fence, deadline);
	/* The caller may free memory next, so the engine must have stopped. */
	while (status == MICA_ERROR_DEVICE_LOST && hw_context_banned(stream->context) &&
	       !stream->stopped)
		if (!mica_futex_wait(&stream->stopped, false, deadline, false))
			return MICA_NOT_READY;
	return status;
}

uint64_t stream_retire(struct stream *stream)
{
	struct recording *recording = &stream->recording;
	struct mica_object *objects[RETIRED_AT_ONCE];
	uint64_t oldest;
	size_t count;

	if (atomic_load_explicit(&stream->retired, memory_order_relaxed) >= stream->submitted)
		return 0;
	do {
		uint64_t completed;

		/* A stream cannot stop, and so lose its context, while this is held. */
		mica_lock(&stream->lock);
		completed = stream_completed(stream);
		count = recording_retire(recording, completed, objects, ARRAY_SIZE(objects));
		oldest = recording->hold_count ? recording_hold_at(recording, 0)->sequence : 0;
		if (!oldest)
			atomic_store_explicit(&stream->retired, completed, memory_order_relaxed);
		mica_unlock(&stream->lock);
		for (size_t i = 0; i < count; i++)
			mica_object_put(objects[i]);
	} while (count == ARRAY_SIZE(objects));
	return oldest;
}
