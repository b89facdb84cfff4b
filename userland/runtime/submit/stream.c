// SPDX-License-Identifier: MIT
#include "runtime/submit/stream.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/futex.h"

#define RETIRED_AT_ONCE 64
/*
 * An engine reports brief work only when it runs out. A busy submitter collects the completions
 * before that, so that the streamer's state stays in one core's cache.
 */
#define SUBMISSIONS_PER_COLLECTION (MICA_RING_SLOTS / 4)
/* A sleep ends about this late: Linux's timer slack, and the wake-up. Long ones aim early. */
#define TIMER_LATENESS_NS (100 * NS_PER_US)

struct goal {
	const struct stream *stream;
	uint64_t sequence;
	const struct timestamp_tag *tag;
};

/* Take @stream out of the pool for good. Return false if it is borrowed. */
static bool leave_pool(struct stream *stream)
{
	struct stream_pool *pool = &stream->instance->streams;
	bool is_free;

	guard(mica_lock, &pool->lock);
	is_free = !list_empty(&stream->pooled.link);
	list_del(&stream->pooled.link);
	return is_free;
}

bool stream_dismantle(struct stream *stream)
{
	if (!stream->context || stream->visitors)
		return true;
	if (!stream->kind.engine->has_ended(stream->channel))
		return false;
	if (!leave_pool(stream))
		return true;

	/* The context can kick the channel for as long as it exists. */
	hw_context_destroy(stream->context);
	stream->kind.engine->destroy_channel(stream->channel);
	free(stream->printf_buffer);
	tuning_finish(&stream->tuning);
	stream_retire(stream);

	guard(mica_lock, &stream->lock);
	stream->context = NULL;
	recording_finish(&stream->recording);
	recording_init(&stream->recording, stream->instance->batches);
	return true;
}

struct memory_fence stream_fence(const struct stream *stream, uint64_t sequence)
{
	return (struct memory_fence){ &stream->context->ring->sequence, sequence, sizeof(uint64_t),
				      MI_GREATER_OR_EQUAL, stream->context };
}

/*
 * Undo the submission that the device has just refused, and fail the tags that it would have
 * signalled. Its caller still has all that it holds, so no application code runs here.
 */
static void take_back(struct stream *stream, int error)
{
	struct recording *recording = &stream->recording;

	stream->submitted = --recording->sequence - 1;
	batch_discard(&recording->batch);
	for (; recording->hold_count; recording->hold_count--) {
		const struct hold *hold = recording_hold_at(recording, recording->hold_count - 1);
		struct timestamp_tag *tag =
			container_of(hold->object, struct timestamp_tag, object);

		if (hold->sequence != recording->sequence)
			break;
		if (hold->waits && !tag->resettable)
			tag->cpu_dependencies--;
		if (hold->signals)
			tag->stream = NULL;
		if (hold->signals && !tag->resettable)
			tag_signal(stream->instance->transport, tag->memory, error);
		mica_object_put(hold->object);
	}
}

enum mica_status stream_submit(struct stream *stream, int wait_fd)
{
	struct submission submission = { .wait_fds = &wait_fd, .wait_count = wait_fd >= 0 };
	const struct engine *engine = stream->kind.engine;
	/* In a run of launches, the channel's thread issues each while this one encodes the next. */
	bool helps =
		unlikely(engine->before_submit) && stream_completed(stream) >= stream->submitted;
	int error;

	atomic_store_explicit(&stream->submitted, stream->recording.sequence++,
			      memory_order_release);
	if (helps)
		engine->before_submit(stream->channel);
	error = batch_submit(&stream->recording.batch, stream->context, &submission);
	if (error)
		take_back(stream, error);
	else if (helps)
		engine->after_submit(stream->channel);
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

enum mica_status fence_wait(struct transport *transport, const struct memory_fence *fence,
			    uint64_t deadline)
{
	uint64_t now = mica_clock_ns(), timeout = TRANSPORT_FOREVER;
	enum mica_status status;

	if (deadline != MICA_FOREVER)
		timeout = deadline - MIN(now, deadline);
	if (deadline == MICA_FOREVER || timeout < NS_PER_MS)
		return status_from_errno(transport_wait(transport, fence, 1, timeout));

	status =
		status_from_errno(transport_wait(transport, fence, 1, timeout - TIMER_LATENESS_NS));
	while (status == MICA_NOT_READY && mica_clock_ns() < deadline)
		if (memory_fence_signalled(fence))
			status = MICA_OK;
	return status;
}

void stream_help(struct stream *stream, uint64_t sequence, void *helper)
{
	const struct goal goal = { stream, sequence, NULL };

	stream->kind.engine->wait(stream->channel, helper,
				  (struct engine_goal){ goal_reached, &goal }, MICA_FOREVER);
}

void stream_help_briefly(struct stream *stream, uint64_t sequence)
{
	const struct goal goal = { stream, sequence, NULL };
	const struct engine *engine = stream->kind.engine;

	if (engine->wait_briefly && !goal_reached(&goal))
		engine->wait_briefly(stream->channel, (struct engine_goal){ goal_reached, &goal });
}

enum mica_status stream_wait(struct stream *stream, uint64_t sequence,
			     const struct timestamp_tag *tag, uint64_t deadline, void *helper)
{
	const struct goal goal = { stream, sequence, tag };
	struct memory_fence fence;
	enum mica_status status;

	stream->kind.engine->wait(stream->channel, helper,
				  (struct engine_goal){ goal_reached, &goal }, deadline);
	if (tag ? tag_is_complete(tag->memory) : hw_context_sequence(stream->context) >= sequence)
		return MICA_OK;

	fence = tag ? tag_fence(tag->memory, NULL) : stream_fence(stream, sequence);
	status = fence_wait(stream->instance->transport, &fence, deadline);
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
