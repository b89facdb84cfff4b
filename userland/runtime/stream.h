/* SPDX-License-Identifier: MIT */
/*
 * A stream is one hardware context with its batch and its channel to the engine. Queues borrow
 * streams and give them back. The structure is never freed, so events can point to it freely, but
 * a banned stream is dismantled: only its borrower, a visitor or the monitor may use the context.
 */
#ifndef MICA_RUNTIME_STREAM_H
#define MICA_RUNTIME_STREAM_H

#include "base/lock.h"
#include "engine/cuda/channel.h"
#include "runtime/instance.h"
#include "runtime/recording.h"
#include "runtime/tuning.h"

struct stream_kind {
	enum mica_engine_class engine;
	enum mica_priority priority;
	uint32_t tile_mask;
	bool on_card;
};

struct stream {
	struct instance *instance;
	struct stream *next;
	struct stream_kind kind;
	struct hw_context *context;
	/* One of these is NULL. */
	struct engine_channel *channel;
	struct card_channel *card_channel;
	atomic_bool borrowed;
	atomic_uint stopped; /* its context is banned and the engine has left it; a futex */

	/* Engines read the fields above, and the submitter writes those below. */
	_Alignas(CACHE_LINE_BYTES) struct mica_lock
		lock; /* for the recording and for changes to @submitted */
	struct recording recording;
	_Atomic uint64_t submitted;
	_Atomic uint64_t retired; /* submissions up to this one hold nothing any more */
	atomic_uint visitors;

	/* The borrower's. Until the submission @gated_until has ended, its work waits for @gate. */
	uint64_t gate;
	uint64_t gated_until;
	struct tuning tuning;
	/* Under the monitor's lock. */
	struct list_head watches;
	uint64_t retire_until; /* or 0 */
	uint64_t retire_oldest; /* what stream_retire() told the monitor last */
	/* The channel's. */
	struct mica_printf_buffer *printf_buffer;
};

#define for_each_stream(instance, stream) \
	for ((stream) = (instance)->streams; (stream); (stream) = (stream)->next)

/* An idle stream that nobody has, or a new one. */
enum mica_status stream_borrow(struct instance *instance, const struct stream_kind *kind,
			       struct stream **result);
/* Its work goes on. */
void stream_give_back(struct stream *stream);
/* Keep the context and the channel without borrowing them. This fails if the stream has stopped. */
bool stream_enter(struct stream *stream);
void stream_leave(struct stream *stream);
/*
 * For the monitor, without its lock: if the stream has stopped and nobody uses it, free all that it
 * has. Return false to be called again soon.
 */
bool stream_dismantle(struct stream *stream);

/* The sequence number up to which nothing runs any more. */
static inline uint64_t stream_completed(const struct stream *stream)
{
	return unlikely(stream->stopped) ? UINT64_MAX : hw_context_sequence(stream->context);
}

static inline bool stream_is_idle(const struct stream *stream)
{
	return hw_context_sequence(stream->context) >= stream->submitted;
}

static inline uint64_t stream_gate(const struct stream *stream)
{
	return stream->gated_until && stream->gated_until > stream_completed(stream) ?
		       stream->gate :
		       GATE_NONE;
}

struct memory_fence stream_fence(const struct stream *stream, uint64_t sequence);

/* With the lock: submit what was recorded, to start after the sync file @wait_fd unless it is -1. */
enum mica_status stream_submit(struct stream *stream, int wait_fd);

/*
 * Wait for the submission @sequence, or only for its @tag if that is not NULL. An unbounded wait
 * helps the engine. @helper is NULL or from engine_help_begin(), and is ended here.
 */
enum mica_status stream_wait(struct stream *stream, uint64_t sequence,
			     const struct timestamp_tag *tag, uint64_t deadline,
			     struct engine_thread *helper);
/* Run the submission @sequence on @helper if its work is ready, and end the help. */
void stream_help(struct stream *stream, uint64_t sequence, struct engine_thread *helper);
/* Sleep until @fence is signalled. */
enum mica_status fence_wait(struct device *device, const struct memory_fence *fence,
			    uint64_t deadline);

/*
 * Drop the references of ended submissions, which may run application code. Return the sequence
 * number of the oldest submission that still holds any, or 0.
 */
uint64_t stream_retire(struct stream *stream);

#endif
