// SPDX-License-Identifier: MIT
/*
 * An in-order queue is one stream. An out-of-order queue is a growing set of them: a submission
 * goes where nothing that it does not depend on can hold it up.
 */
#include "runtime/queue.h"

#include <stdlib.h>

#include "base/lock.h"
#include "runtime/encode.h"
#include "runtime/event_tag.h"
#include "runtime/inject.h"
#include "runtime/stream.h"

/* Looking for ended work reads a cache line that an engine writes, so it is not done every time. */
#define SUBMISSIONS_PER_RETIRE 32
/* Streams beyond the threads add no overlap, and are borrowed only to get round a gate. */
#define SPARE_STREAMS 2
#define MOST_WAITS (1u << 20)
/* NVIDIA's driver spreads a context's streams over this many queues of the hardware. */
#define CARD_STREAMS 8

struct mica_queue {
	struct instance *instance;
	struct stream_kind kind;
	bool out_of_order;
	unsigned int useful_streams;

	struct mica_lock lock; /* taken before a stream's */
	struct stream **streams; /* an in-order queue submits to the last */
	unsigned int stream_count;
	unsigned int next_shared;
	struct timestamp_tag *barrier; /* what later submissions wait for, or NULL */
};

/* A submission on its way to a stream. */
struct placement {
	const struct mica_submission *submission;
	struct encoder_room room;
	struct stream *stream;
	/* References to markers at the ends of other streams, which it must follow. */
	struct timestamp_tag **markers;
	unsigned int marker_count;
	bool one_tile;
	struct tuning_trial *trial;
	uint64_t sequence;
	struct engine_thread *helper;
};

static enum mica_status add_stream(struct mica_queue *queue, struct stream **stream)
{
	struct stream **streams =
		reallocarray(queue->streams, queue->stream_count + 1, sizeof(*streams));
	enum mica_status status;

	if (!streams)
		return MICA_ERROR_HOST_MEMORY;
	queue->streams = streams;
	status = stream_borrow(queue->instance, &queue->kind, stream);
	if (!status)
		streams[queue->stream_count++] = *stream;
	return status;
}

enum mica_status mica_queue_create(const struct mica_queue_desc *desc, struct mica_queue **result)
{
	static const enum mica_priority priorities[] = {
		[MICA_QUEUE_NORMAL] = MICA_PRIORITY_NORMAL,
		[MICA_QUEUE_LOW] = MICA_PRIORITY_LOW,
		[MICA_QUEUE_HIGH] = MICA_PRIORITY_HIGH,
	};
	struct instance *instance = instance_get();
	struct mica_queue *queue = instance ? malloc(sizeof(*queue)) : NULL;
	enum mica_status status;
	struct stream *stream;

	if (!queue)
		return instance ? MICA_ERROR_HOST_MEMORY : MICA_ERROR_DEVICE_LOST;
	*queue = (struct mica_queue){
		.instance = instance,
		.kind = { desc->copy_only ? MICA_ENGINE_COPY : MICA_ENGINE_COMPUTE,
			  priorities[desc->priority], desc->gpu->tile_mask, desc->gpu->card },
		.out_of_order = desc->out_of_order,
		.useful_streams =
			desc->gpu->card ? CARD_STREAMS : desc->gpu->threads + SPARE_STREAMS,
	};
	status = add_stream(queue, &stream);
	if (status) {
		free(queue->streams);
		free(queue);
		return status;
	}
	*result = queue;
	return MICA_OK;
}

void mica_queue_destroy(struct mica_queue *queue)
{
	if (queue->instance->inherited)
		return;
	for (unsigned int i = 0; i < queue->stream_count; i++) {
		monitor_retire(queue->streams[i]);
		stream_give_back(queue->streams[i]);
	}
	tag_put(queue->barrier);
	free(queue->streams);
	free(queue);
}

/* What the unfinished dependencies of a submission say about where it should go. */
struct dependencies {
	const struct mica_queue *queue;
	struct stream
		*ends_with_one; /* a stream of the queue whose last submission is among them */
	uint64_t gate;
};

static bool takes_work(const struct mica_queue *queue, const struct stream *stream)
{
	return stream->kind.engine == queue->kind.engine;
}

static void add_dependency(struct dependencies *dependencies, const struct timestamp_tag *tag)
{
	const struct mica_queue *queue = dependencies->queue;
	struct stream *stream;

	if (!tag || (!tag->resettable && tag_is_complete(tag->memory)))
		return;
	dependencies->gate = gate_join(dependencies->gate, tag->gate);
	stream = tag->stream;
	if (!stream || tag->resettable || tag->sequence != stream->submitted)
		return;
	for (unsigned int i = 0; i < queue->stream_count; i++)
		if (queue->streams[i] == stream && takes_work(queue, stream))
			dependencies->ends_with_one = stream;
}

/* A stream whose work is sure to end, or waits for nothing but @gate, delays only for a while. */
static struct stream *find_shareable(struct mica_queue *queue, uint64_t gate)
{
	struct stream *found = NULL;

	for (unsigned int tried = 0; tried < queue->stream_count; tried++) {
		struct stream *stream = queue->streams[queue->next_shared++ % queue->stream_count];
		uint64_t its_gate = stream_gate(stream);

		if (!takes_work(queue, stream) || its_gate == GATE_UNKNOWN)
			continue;
		if (its_gate == gate)
			return stream;
		if (its_gate == GATE_NONE)
			found = stream;
	}
	return found;
}

static enum mica_status choose_stream(struct mica_queue *queue, struct placement *placement)
{
	const struct mica_submission *submission = placement->submission;
	struct dependencies dependencies = { .queue = queue };

	add_dependency(&dependencies, queue->barrier);
	for (size_t i = 0; i < submission->wait_count; i++) {
		struct timestamp_tag *tag = event_get_tag(submission->waits[i]);

		add_dependency(&dependencies, tag);
		tag_put(tag);
	}
	placement->stream = dependencies.ends_with_one;
	for (unsigned int i = 0; !placement->stream && i < queue->stream_count; i++)
		if (takes_work(queue, queue->streams[i]) && stream_is_idle(queue->streams[i]))
			placement->stream = queue->streams[i];
	if (!placement->stream && queue->stream_count >= queue->useful_streams)
		placement->stream = find_shareable(queue, dependencies.gate);
	return placement->stream ? MICA_OK : add_stream(queue, &placement->stream);
}

/* Make the placed submission follow all that the queue's other streams have been given. */
static enum mica_status mark_other_streams(struct mica_queue *queue, struct placement *placement)
{
	enum mica_status status = MICA_OK;

	placement->markers = calloc(queue->stream_count, sizeof(*placement->markers));
	if (!placement->markers)
		return MICA_ERROR_HOST_MEMORY;
	for (unsigned int i = 0; i < queue->stream_count && !status; i++) {
		struct stream *stream = queue->streams[i];

		if (stream != placement->stream && !stream_is_idle(stream))
			status = submit_marker(stream, -1,
					       &placement->markers[placement->marker_count++]);
	}
	return status;
}

static enum mica_status place(struct mica_queue *queue, struct placement *placement)
{
	struct stream *last = queue->streams[queue->stream_count - 1];
	enum mica_status status = MICA_OK;
	bool after_all = false;

	/* The copy engine runs no host function, so a queue that needs one moves for good. */
	if (placement->room.needs_compute_engine)
		queue->kind.engine = MICA_ENGINE_COMPUTE;
	if (queue->barrier && tag_is_complete(queue->barrier->memory)) {
		tag_put(queue->barrier);
		queue->barrier = NULL;
	}

	if (queue->out_of_order) {
		after_all = placement->submission->flags & MICA_SUBMIT_AFTER_ALL;
		status = choose_stream(queue, placement);
	} else if (takes_work(queue, last)) {
		placement->stream = last;
	} else {
		after_all = true;
		status = add_stream(queue, &placement->stream);
	}
	return !status && after_all ? mark_other_streams(queue, placement) : status;
}

static bool is_one_launch(const struct mica_submission *submission)
{
	return submission->command_count == 1 && submission->commands->kind == MICA_COMMAND_LAUNCH;
}

/*
 * On the module, waking a worker and then waiting for it takes more system calls than a brief launch
 * is worth. One that has nothing to wait for runs on the thread that submits it.
 */
static bool runs_at_once(const struct mica_queue *queue, const struct placement *placement)
{
	const struct mica_submission *submission = placement->submission;
	const struct mica_command *command = submission->commands;

	if (!queue->instance->device->in_kernel || !is_one_launch(submission) ||
	    submission->wait_count || placement->marker_count || queue->barrier ||
	    command->launch.indirect || command->launch.cooperative)
		return false;
	return engine_launch_is_brief(command->launch.kernel->info, command->launch.range.global) &&
	       stream_is_idle(placement->stream);
}

static bool is_barrier(const struct mica_queue *queue, const struct mica_submission *submission)
{
	return queue->out_of_order && submission->flags & MICA_SUBMIT_BEFORE_ALL;
}

static void encode(struct mica_queue *queue, const struct placement *placement,
		   struct encoder *encoder)
{
	const struct mica_submission *submission = placement->submission;
	struct timestamp_tag *tag = NULL;

	if (queue->barrier)
		encode_wait(encoder, queue->barrier);
	for (unsigned int i = 0; i < placement->marker_count; i++)
		encode_wait(encoder, placement->markers[i]);
	for (size_t i = 0; i < submission->wait_count; i++)
		encode_wait_for_event(encoder, submission->waits[i]);
	if (placement->room.waits_unseen)
		encoder->gate = GATE_UNKNOWN;

	if (placement->one_tile)
		encoder->launch_tiles = 1u << mica_topology_current_tile(mica_topology());
	if (submission->signal || placement->trial)
		tag = encode_signal_tag(
			encoder, submission->signal,
			is_one_launch(submission) ? __builtin_popcount(encoder->launch_tiles) : 1);
	if (placement->trial)
		placement->trial->running = tag_get(tag);
	encode_submission(encoder, submission, tag);

	if (is_barrier(queue, submission)) {
		tag_put(queue->barrier);
		queue->barrier = encode_stamps(encoder);
	}
}

static enum mica_status submit_placed(struct mica_queue *queue, struct placement *placement)
{
	const struct mica_submission *submission = placement->submission;
	struct stream *stream = placement->stream;
	struct encoder encoder;
	enum mica_status status;

	room_for_waits(&placement->room,
		       submission->wait_count + placement->marker_count + !!queue->barrier);
	if (!IS_POWER_OF_2(stream->kind.tile_mask) && is_one_launch(submission))
		placement->one_tile = tuning_prefers_one_tile(&stream->tuning, submission->commands,
							      &placement->trial);
	if (submission->signal && submission->signal->kind != EVENT_COMMAND) {
		/* The application may reset this tag before tuning has read it. */
		placement->trial = NULL;
		room_for_stamps(&placement->room);
	} else if (submission->signal || placement->trial) {
		room_for_signal(&placement->room);
	}
	if (is_barrier(queue, submission))
		room_for_signal(&placement->room);

	status = encoder_begin(&encoder, stream, &placement->room);
	if (status)
		return status;
	encode(queue, placement, &encoder);
	placement->sequence = stream->recording.sequence;
	/* The engine wakes no worker for a channel that has a helper. */
	if (stream->channel &&
	    (submission->flags & MICA_SUBMIT_BLOCKING || runs_at_once(queue, placement)))
		placement->helper = engine_help_begin(stream->channel);
	return encoder_submit(&encoder, -1);
}

static enum mica_status check(const struct mica_queue *queue, const struct placement *placement)
{
	const struct mica_submission *submission = placement->submission;
	bool inherited = queue->instance->inherited || placement->room.inherited ||
			 (submission->signal && submission->signal->instance->inherited);

	for (size_t i = 0; i < submission->wait_count; i++)
		inherited |= submission->waits[i]->instance->inherited;
	if (mica_inject(MICA_INJECT_LOST))
		queue->instance->lost = true;
	if (inherited || queue->instance->lost || (queue->kind.on_card && card_is_lost()))
		return MICA_ERROR_DEVICE_LOST;
	if (submission->wait_count > MOST_WAITS)
		return MICA_ERROR_RESOURCES;
	return mica_inject(MICA_INJECT_SUBMISSION) ? MICA_ERROR_RESOURCES : MICA_OK;
}

static enum mica_status submit(struct mica_queue *queue, const struct mica_submission *submission)
{
	struct placement placement = { .submission = submission };
	bool blocking = submission->flags & MICA_SUBMIT_BLOCKING;
	enum mica_status status;

	room_for_commands(&placement.room, submission);
	status = check(queue, &placement);
	if (status)
		return status;

	mica_lock(&queue->lock);
	status = place(queue, &placement);
	if (!status)
		status = submit_placed(queue, &placement);
	mica_unlock(&queue->lock);

	while (placement.marker_count)
		tag_put(placement.markers[--placement.marker_count]);
	free(placement.markers);
	if (status) {
		if (placement.helper)
			engine_help_end(placement.helper);
		return status;
	}
	if (blocking)
		status = stream_wait(placement.stream, placement.sequence, NULL, MICA_FOREVER,
				     placement.helper);
	else if (placement.helper)
		stream_help(placement.stream, placement.sequence, placement.helper);
	if (blocking || placement.sequence % SUBMISSIONS_PER_RETIRE == 0)
		stream_retire(placement.stream);
	if (blocking && !status && submission->signal)
		mica_event_query(submission->signal, &status);
	return status;
}

enum mica_status mica_queue_submit(struct mica_queue *queue,
				   const struct mica_submission *submission)
{
	struct mica_submission with_event;
	enum mica_status status;

	if (!(submission->flags & MICA_SUBMIT_BLOCKING) || submission->signal ||
	    (!submission->wait_count && !queue->out_of_order))
		return submit(queue, submission);

	/* It may be skipped, and only a tag would tell. */
	with_event = *submission;
	status = mica_event_create(false, &with_event.signal);
	if (status)
		return status;
	status = submit(queue, &with_event);
	mica_event_put(with_event.signal);
	return status;
}

struct stream_end {
	struct stream *stream;
	uint64_t sequence;
};

enum mica_status mica_queue_wait_idle(struct mica_queue *queue, uint64_t timeout_ns)
{
	uint64_t deadline = timeout_ns ? mica_deadline(timeout_ns) : 0;
	struct stream_end few[16], *ends = few;
	enum mica_status status = MICA_OK;
	unsigned int count;

	if (queue->instance->inherited)
		return MICA_ERROR_DEVICE_LOST;
	mica_lock(&queue->lock);
	count = queue->stream_count;
	if (count > ARRAY_SIZE(few))
		ends = calloc(count, sizeof(*ends));
	for (unsigned int i = 0; ends && i < count; i++)
		ends[i] = (struct stream_end){ queue->streams[i], queue->streams[i]->submitted };
	mica_unlock(&queue->lock);
	if (!ends)
		return MICA_ERROR_HOST_MEMORY;

	for (unsigned int i = 0; i < count && status != MICA_NOT_READY; i++) {
		enum mica_status outcome =
			stream_wait(ends[i].stream, ends[i].sequence, NULL, deadline, NULL);

		stream_retire(ends[i].stream);
		if (outcome)
			status = outcome;
	}
	if (ends != few)
		free(ends);
	return !status && queue->instance->lost ? MICA_ERROR_DEVICE_LOST : status;
}

void mica_queues_retire_soon(void)
{
	struct instance *instance = instance_get();
	struct stream *stream;

	if (!instance)
		return;
	for_each_stream(instance, stream)
		monitor_retire(stream);
}
