// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/settings.h"
#include "base/streamer_order.h"
#include "runtime/event_tag.h"
#include "runtime/stream.h"

struct callback {
	struct watch watch;
	struct mica_event *event;
	void (*function)(void *data, enum mica_status status);
	void *data;
};

static void release_event(struct mica_object *object)
{
	struct mica_event *event = container_of(object, struct mica_event, object);

	/* Nobody can signal it any more, and failing is better than waiting for ever. */
	if (event->kind == EVENT_USER)
		mica_event_signal(event, true);
	tag_put(event->tag);
	free(event);
}

enum mica_status event_create(enum event_kind kind, struct timestamp_tag *tag,
			      struct mica_event **result)
{
	struct instance *instance = instance_get();
	struct mica_event *event = instance ? malloc(sizeof(*event)) : NULL;

	if (!event) {
		tag_put(tag);
		return instance ? MICA_ERROR_HOST_MEMORY : MICA_ERROR_DEVICE_LOST;
	}
	*event = (struct mica_event){
		.instance = instance, .kind = kind, .lock = PTHREAD_MUTEX_INITIALIZER, .tag = tag
	};
	mica_object_init(&event->object, release_event);
	list_init(&event->callbacks);
	*result = event;
	return MICA_OK;
}

enum mica_status mica_event_create(bool profiled, struct mica_event **event)
{
	enum mica_status status = event_create(EVENT_COMMAND, NULL, event);

	if (!status)
		(*event)->profiled = profiled;
	return status;
}

enum mica_status mica_event_create_user(struct mica_event **event)
{
	struct instance *instance = instance_get();
	struct timestamp_tag *tag = instance ? tag_pool_take(&instance->tags) : NULL;

	if (!tag)
		return MICA_ERROR_RESOURCES;
	tag->gate = gate_create();
	return event_create(EVENT_USER, tag, event);
}

void mica_event_get(struct mica_event *event)
{
	mica_object_get(&event->object);
}

void mica_event_put(struct mica_event *event)
{
	mica_object_put(&event->object);
}

struct timestamp_tag *event_get_tag(struct mica_event *event)
{
	struct timestamp_tag *tag;

	pthread_mutex_lock(&event->lock);
	tag = event->tag ? tag_get(event->tag) : NULL;
	pthread_mutex_unlock(&event->lock);
	return tag;
}

void event_set_tag(struct mica_event *event, struct timestamp_tag *tag)
{
	struct timestamp_tag *old;

	pthread_mutex_lock(&event->lock);
	old = event->tag;
	event->tag = tag;
	event->seen_running = false;
	pthread_mutex_unlock(&event->lock);
	tag_put(old);
}

void mica_event_signal(struct mica_event *event, bool failed)
{
	struct instance *instance = event->instance;
	struct list_head callbacks = LIST_INITIALIZER(callbacks);

	if (instance->inherited || event->kind == EVENT_COMMAND)
		return;
	pthread_mutex_lock(&event->lock);
	if (!tag_is_complete(event->tag->memory))
		tag_signal(instance->device, event->tag->memory, failed ? -ECANCELED : 0);
	while (!list_empty(&event->callbacks))
		list_move_tail(event->callbacks.next, &callbacks);
	pthread_mutex_unlock(&event->lock);
	if (!list_empty(&callbacks))
		monitor_fire(instance, &callbacks);
}

void mica_event_reset(struct mica_event *event)
{
	if (event->instance->inherited)
		return;
	if (event->kind == EVENT_POOL)
		tag_reset(event->tag->memory);
	else if (event->kind == EVENT_COMMAND)
		event_set_tag(event, NULL);
}

static enum mica_event_state state_of(const struct mica_timestamp_tag *tag,
				      enum mica_status *status)
{
	if (tag_is_complete(tag)) {
		*status = status_from_errno(__atomic_load_n(&tag->status, __ATOMIC_RELAXED));
		return MICA_EVENT_COMPLETE;
	}
	return __atomic_load_n(&tag->packets[0].context_start, __ATOMIC_RELAXED) ==
			       MICA_TIMESTAMP_UNWRITTEN ?
		       MICA_EVENT_SUBMITTED :
		       MICA_EVENT_RUNNING;
}

/* Work stamps its tag only when it ends. It runs once it is the oldest, and an engine has work. */
static bool has_reached_an_engine(const struct timestamp_tag *tag)
{
	struct stream *stream = tag->stream;
	const struct mica_work_ring *ring;
	uint64_t newest;
	bool reached;

	if (!stream || !stream_enter(stream))
		return false;
	ring = stream->context->ring;
	reached = stream_completed(stream) + 1 == tag->sequence;
	newest = streamer_load(&ring->published);
	reached &= __atomic_load_n(&ring->completions[newest % MICA_RING_SLOTS].number,
				   __ATOMIC_RELAXED) != newest;
	stream_leave(stream);
	return reached;
}

enum mica_event_state mica_event_query(struct mica_event *event, enum mica_status *status)
{
	enum mica_event_state state = MICA_EVENT_COMPLETE;
	enum mica_status outcome = MICA_OK;

	if (event->instance->inherited) {
		outcome = MICA_ERROR_DEVICE_LOST;
	} else {
		pthread_mutex_lock(&event->lock);
		if (event->tag)
			state = state_of(event->tag->memory, &outcome);
		if (state == MICA_EVENT_SUBMITTED && event->kind == EVENT_COMMAND &&
		    (event->seen_running || has_reached_an_engine(event->tag))) {
			event->seen_running = true;
			state = MICA_EVENT_RUNNING;
		}
		pthread_mutex_unlock(&event->lock);
	}
	if (status)
		*status = outcome;
	return state;
}

static enum mica_status wait_for_tag(struct instance *instance, const struct timestamp_tag *tag,
				     uint64_t deadline)
{
	struct stream *stream = tag->stream;
	struct memory_fence fence;

	if (stream && stream_enter(stream)) {
		enum mica_status status = stream_wait(stream, tag->sequence, tag, deadline, NULL);

		stream_leave(stream);
		return status;
	}
	fence = tag_fence(tag->memory, NULL);
	return fence_wait(instance->device, &fence, deadline);
}

enum mica_status mica_event_wait(struct mica_event *event, uint64_t timeout_ns)
{
	enum mica_status status = MICA_OK;
	struct timestamp_tag *tag;

	if (event->instance->inherited)
		return MICA_ERROR_DEVICE_LOST;
	tag = event_get_tag(event);
	if (!tag)
		return MICA_OK;
	if (!tag_is_complete(tag->memory))
		status = timeout_ns ?
				 wait_for_tag(event->instance, tag, mica_deadline(timeout_ns)) :
				 MICA_NOT_READY;
	if (!status)
		state_of(tag->memory, &status);
	tag_put(tag);
	return status;
}

static void print_packets(const struct mica_timestamp_tag *tag)
{
	for (unsigned int i = 0, count = tag_packet_count(tag); i < count; i++) {
		struct tag_times times = tag_packet_times(tag, i);

		mica_log("tag %p packet %u: global %" PRIu64 " to %" PRIu64 ", context %" PRIu64
			 " to %" PRIu64,
			 (const void *)tag, i, times.global_start, times.global_end,
			 times.context_start, times.context_end);
	}
}

/* A new reference to the tag of a complete event, or NULL. */
static struct timestamp_tag *get_stamped_tag(struct mica_event *event)
{
	struct timestamp_tag *tag = event->instance->inherited ? NULL : event_get_tag(event);

	if (!tag || !tag_is_complete(tag->memory)) {
		tag_put(tag);
		return NULL;
	}
	if (mica_setting(MICA_SETTING_DEBUG) & MICA_DEBUG_TIMESTAMPS)
		print_packets(tag->memory);
	return tag;
}

enum mica_status mica_event_times(struct mica_event *event, struct mica_event_times *times)
{
	const struct mica_gpu *gpu = mica_gpu_get();
	struct timestamp_tag *tag = get_stamped_tag(event);
	struct tag_times stamps;

	if (!tag)
		return MICA_NOT_READY;
	stamps = tag_times(tag->memory);
	times->start = mica_gpu_ticks_to_ns(gpu, stamps.global_start);
	times->end = mica_gpu_ticks_to_ns(gpu, stamps.global_end);
	times->queued = mica_gpu_ticks_to_ns(
		gpu, event->profiled ? MIN(tag->queued, stamps.global_start) : stamps.global_start);
	/* A queue hands each command to the streamer in the call that brings it. */
	times->submitted = times->queued;
	tag_put(tag);
	return MICA_OK;
}

struct mica_event_stamps event_stamps_of(const struct mica_timestamp_tag *tag)
{
	struct tag_times times = tag_times(tag);

	return (struct mica_event_stamps){ times.global_start, times.global_end, times.global_start,
					   times.global_start + times.context_end -
						   times.context_start };
}

enum mica_status mica_event_stamps(struct mica_event *event, struct mica_event_stamps *stamps)
{
	struct timestamp_tag *tag = get_stamped_tag(event);

	if (!tag)
		return MICA_NOT_READY;
	*stamps = event_stamps_of(tag->memory);
	tag_put(tag);
	return MICA_OK;
}

/* The note is the low dword of the start that it is for, and then that of the offset. */
int64_t mica_event_settle_offset(struct mica_event *event, int64_t offset_ns)
{
	struct timestamp_tag *tag = get_stamped_tag(event);
	__u64 note, own;

	if (!tag)
		return offset_ns;
	own = tag_times(tag->memory).global_start << 32 | (uint32_t)offset_ns;
	note = __atomic_load_n(&tag->memory->clock_note, __ATOMIC_RELAXED);
	if (note >> 32 != own >> 32 &&
	    __atomic_compare_exchange_n(&tag->memory->clock_note, &note, own, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		note = own;
	tag_put(tag);
	return offset_ns + (int32_t)((uint32_t)note - (uint32_t)own);
}

static void fire_callback(struct watch *watch)
{
	struct callback *callback = container_of(watch, struct callback, watch);
	enum mica_status status;

	mica_event_query(callback->event, &status);
	callback->function(callback->data, status);
	mica_event_put(callback->event);
	free(callback);
}

static void arm_callback(struct callback *callback)
{
	struct mica_event *event = callback->event;
	const struct timestamp_tag *tag;
	bool armed;

	pthread_mutex_lock(&event->lock);
	tag = event->tag;
	armed = tag && !tag_is_complete(tag->memory);
	if (armed && event->kind == EVENT_USER) {
		watch_insert(&callback->watch, &event->callbacks);
	} else if (armed) {
		callback->watch.sequence = tag->sequence;
		monitor_watch(tag->stream, &callback->watch);
	}
	pthread_mutex_unlock(&event->lock);
	if (!armed)
		fire_callback(&callback->watch);
}

enum mica_status mica_event_add_callback(struct mica_event *event, enum mica_event_state state,
					 void (*function)(void *data, enum mica_status status),
					 void *data)
{
	struct callback *callback;
	enum mica_status status;

	if (event->kind == EVENT_POOL)
		return MICA_ERROR_UNSUPPORTED;
	if (mica_event_query(event, &status) >= state) {
		function(data, status);
		return MICA_OK;
	}
	status = monitor_start(event->instance);
	if (status)
		return status;
	callback = malloc(sizeof(*callback));
	if (!callback)
		return MICA_ERROR_HOST_MEMORY;
	*callback = (struct callback){
		{ .rank = state, .fire = fire_callback }, event, function, data
	};
	mica_event_get(event);
	arm_callback(callback);
	return MICA_OK;
}
