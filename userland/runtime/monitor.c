// SPDX-License-Identifier: MIT
#include "runtime/monitor.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "runtime/stream.h"

/* Dropping references is not urgent: a run of short commands wakes the thread only this often. */
#define RETIRE_PAUSE_NS NS_PER_MS

/* What the thread sleeps on next. */
struct agenda {
	struct memory_fence *fences;
	unsigned int count, room;
	uint64_t timeout_ns;
};

void monitor_init(struct monitor *monitor)
{
	*monitor = (struct monitor){ .lock = PTHREAD_MUTEX_INITIALIZER };
	list_init(&monitor->due);
}

static void unlock_and_wake(struct instance *instance)
{
	struct monitor *monitor = &instance->monitor;
	uint32_t *bell = monitor->bell ? monitor->bell->map : NULL;
	bool asleep = monitor->asleep;

	if (bell)
		__atomic_add_fetch(bell, 1, __ATOMIC_SEQ_CST);
	monitor->asleep = false;
	pthread_mutex_unlock(&monitor->lock);
	if (asleep)
		device_doorbell(instance->device, bell, sizeof(*bell));
}

static void add_fence(struct agenda *agenda, struct memory_fence fence)
{
	if (agenda->count == agenda->room) {
		unsigned int room = MAX(2 * agenda->room, DEVICE_FENCES_PER_CALL);
		struct memory_fence *fences = reallocarray(agenda->fences, room, sizeof(*fences));

		if (!fences) {
			agenda->timeout_ns = MIN(agenda->timeout_ns, RETIRE_PAUSE_NS);
			return;
		}
		agenda->fences = fences;
		agenda->room = room;
	}
	agenda->fences[agenda->count++] = fence;
}

static void add_to_agenda(struct agenda *agenda, const struct stream *stream, uint64_t sequence)
{
	/* A banned stream wakes the thread itself, once the engine has left it. */
	if (!stream->stopped && !hw_context_banned(stream->context))
		add_fence(agenda, stream_fence(stream, sequence));
}

/* With the lock. */
static void collect_watches(struct monitor *monitor, struct stream *stream, struct agenda *agenda)
{
	struct watch *watch, *next;

	list_for_each_entry_safe(watch, next, &stream->watches, link) {
		if (watch->sequence > stream_completed(stream)) {
			add_to_agenda(agenda, stream, watch->sequence);
			return;
		}
		list_move_tail(&watch->link, &monitor->due);
	}
}

/* With the lock, which it drops meanwhile. */
static void retire(struct monitor *monitor, struct stream *stream, struct agenda *agenda)
{
	uint64_t until = stream->retire_until, oldest;

	pthread_mutex_unlock(&monitor->lock);
	oldest = stream_retire(stream);
	pthread_mutex_lock(&monitor->lock);

	if (!oldest || oldest > until) {
		if (stream->retire_until == until)
			stream->retire_until = 0;
		else
			agenda->timeout_ns = MIN(agenda->timeout_ns, RETIRE_PAUSE_NS);
	} else if (oldest != stream->retire_oldest) {
		agenda->timeout_ns = MIN(agenda->timeout_ns, RETIRE_PAUSE_NS);
	} else {
		add_to_agenda(agenda, stream, oldest);
	}
	stream->retire_oldest = oldest;
}

/* With the lock, which it drops meanwhile. */
static void dismantle(struct monitor *monitor, struct stream *stream, struct agenda *agenda)
{
	pthread_mutex_unlock(&monitor->lock);
	if (!stream_dismantle(stream))
		agenda->timeout_ns = MIN(agenda->timeout_ns, RETIRE_PAUSE_NS);
	pthread_mutex_lock(&monitor->lock);
}

static void *run_monitor(void *argument)
{
	struct instance *instance = argument;
	struct monitor *monitor = &instance->monitor;
	struct agenda agenda = {};

	pthread_mutex_lock(&monitor->lock);
	for (;;) {
		const uint32_t *bell = monitor->bell->map;
		struct stream *stream;

		agenda.count = 0;
		agenda.timeout_ns = DEVICE_FOREVER;
		add_fence(&agenda,
			  (struct memory_fence){ bell, __atomic_load_n(bell, __ATOMIC_SEQ_CST),
						 sizeof(*bell), MI_NOT_EQUAL, NULL });
		for_each_stream(instance, stream) {
			/* First, so that no fence on the agenda lies in a ring that is gone. */
			if (stream->stopped && stream->context)
				dismantle(monitor, stream, &agenda);
			collect_watches(monitor, stream, &agenda);
			if (stream->retire_until)
				retire(monitor, stream, &agenda);
		}
		while (!list_empty(&monitor->due)) {
			struct watch *watch = list_first_entry(&monitor->due, struct watch, link);

			list_del(&watch->link);
			pthread_mutex_unlock(&monitor->lock);
			watch->fire(watch);
			pthread_mutex_lock(&monitor->lock);
		}

		monitor->asleep = true;
		pthread_mutex_unlock(&monitor->lock);
		device_wait(instance->device, agenda.fences, agenda.count, agenda.timeout_ns);
		pthread_mutex_lock(&monitor->lock);
		monitor->asleep = false;
	}
	return NULL;
}

static int start_thread(struct instance *instance)
{
	struct bo *bell;
	pthread_t thread;
	int error = bo_create(instance->device, sizeof(uint32_t), 0, &bell);

	if (error)
		return error;
	error = mica_thread_start(&thread, "mica-callbacks", 0, run_monitor, instance);
	if (error) {
		bo_destroy(bell);
		return error;
	}
	pthread_detach(thread);
	instance->monitor.bell = bell;
	return 0;
}

enum mica_status monitor_start(struct instance *instance)
{
	int error;

	pthread_mutex_lock(&instance->monitor.lock);
	error = instance->monitor.bell ? 0 : start_thread(instance);
	pthread_mutex_unlock(&instance->monitor.lock);
	return status_from_errno(error);
}

void watch_insert(struct watch *watch, struct list_head *watches)
{
	struct list_head *before = watches->prev;

	for (; before != watches; before = before->prev) {
		const struct watch *other = container_of(before, struct watch, link);

		if (other->sequence < watch->sequence ||
		    (other->sequence == watch->sequence && other->rank <= watch->rank))
			break;
	}
	list_add(&watch->link, before);
}

void monitor_watch(struct stream *stream, struct watch *watch)
{
	struct monitor *monitor = &stream->instance->monitor;

	pthread_mutex_lock(&monitor->lock);
	watch_insert(watch, &stream->watches);
	if (stream->watches.next == &watch->link)
		unlock_and_wake(stream->instance);
	else
		pthread_mutex_unlock(&monitor->lock);
}

void monitor_fire(struct instance *instance, struct list_head *watches)
{
	pthread_mutex_lock(&instance->monitor.lock);
	while (!list_empty(watches))
		list_move_tail(watches->next, &instance->monitor.due);
	unlock_and_wake(instance);
}

void monitor_retire(struct stream *stream)
{
	struct monitor *monitor = &stream->instance->monitor;
	bool known;

	if (!stream_retire(stream) || monitor_start(stream->instance))
		return;
	pthread_mutex_lock(&monitor->lock);
	known = stream->retire_until;
	stream->retire_until = stream->submitted;
	if (known)
		pthread_mutex_unlock(&monitor->lock);
	else
		unlock_and_wake(stream->instance);
}

void monitor_wake(struct instance *instance)
{
	pthread_mutex_lock(&instance->monitor.lock);
	unlock_and_wake(instance);
}
