// SPDX-License-Identifier: MIT
#include "runtime/submit/callback_thread.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/guard.h"
#include "base/thread.h"

/* Dropping references is not urgent: a run of short commands wakes the thread only this often. */
#define RETIRE_PAUSE_NS NS_PER_MS
/* With more streams than this whose work has not ended, the thread looks at them in turns. */
#define RETIRING_PER_ROUND (TRANSPORT_FENCES_PER_CALL / 2)

#define first_stream(callbacks, list) \
	list_first_entry(&(callbacks)->list, struct stream, watching.list)

/* What the thread sleeps on next. */
struct wait_set {
	struct memory_fence *fences;
	unsigned int count, room;
	uint64_t timeout_ns;
};

/* The submission whose end a callback has just asked to hear of: the next link of a chain. */
struct chain {
	struct stream *stream; /* or NULL */
	uint64_t sequence;
};

/* NULL on every other thread. */
static __thread struct chain *own_chain;

static int compare_watches(const struct tree_node *left, const struct tree_node *right)
{
	const struct watch *a = container_of(left, struct watch, node);
	const struct watch *b = container_of(right, struct watch, node);

	if (a->sequence != b->sequence)
		return COMPARE(a->sequence, b->sequence);
	return COMPARE(a->rank, b->rank) ?: COMPARE(a->serial, b->serial);
}

static const struct tree_ops watch_order = { .compare = compare_watches };

static void unlock_and_wake(struct instance *instance)
{
	struct callback_thread *callbacks = &instance->callbacks;
	uint32_t *doorbell = callbacks->doorbell ? callbacks->doorbell->map : NULL;
	bool asleep = callbacks->asleep;

	if (doorbell)
		__atomic_add_fetch(doorbell, 1, __ATOMIC_SEQ_CST);
	callbacks->asleep = false;
	pthread_mutex_unlock(&callbacks->lock);
	if (asleep)
		transport_doorbell(instance->transport, doorbell, sizeof(*doorbell));
}

static void look_again_soon(struct wait_set *waits)
{
	waits->timeout_ns = MIN(waits->timeout_ns, RETIRE_PAUSE_NS);
}

static void add_fence(struct wait_set *waits, struct memory_fence fence)
{
	if (waits->count == waits->room) {
		unsigned int room = MAX(2 * waits->room, TRANSPORT_FENCES_PER_CALL);
		struct memory_fence *fences = reallocarray(waits->fences, room, sizeof(*fences));

		if (!fences) {
			look_again_soon(waits);
			return;
		}
		waits->fences = fences;
		waits->room = room;
	}
	waits->fences[waits->count++] = fence;
}

static void add_stream_fence(struct wait_set *waits, const struct stream *stream, uint64_t sequence)
{
	/* A banned stream wakes the thread itself, once the engine has left it. */
	if (!stream->stopped && !hw_context_banned(stream->context))
		add_fence(waits, stream_fence(stream, sequence));
}

/* With the lock. Make the @watches up to @completed due, and return the next one, or NULL. */
static const struct watch *collect(struct callback_thread *callbacks, struct tree_node **watches,
				   uint64_t completed)
{
	while (*watches) {
		struct watch *watch = container_of(tree_first(*watches), struct watch, node);

		if (watch->sequence > completed)
			return watch;
		tree_remove(watches, &watch->node, &watch_order);
		list_add_tail(&watch->link, &callbacks->due);
	}
	return NULL;
}

/* With the lock. */
static void collect_watches(struct callback_thread *callbacks, struct wait_set *waits)
{
	struct stream *stream, *after;

	collect(callbacks, &callbacks->complete, UINT64_MAX);
	list_for_each_entry_safe(stream, after, &callbacks->watched, watching.watched) {
		const struct watch *next =
			collect(callbacks, &stream->watching.watches, stream_completed(stream));

		if (next)
			add_stream_fence(waits, stream, next->sequence);
		else
			list_del(&stream->watching.watched);
	}
}

/* With the lock, which it drops meanwhile. Return whether @stream needs another look. */
static bool retire(struct callback_thread *callbacks, struct stream *stream, struct wait_set *waits)
{
	struct watched_stream *watching = &stream->watching;
	uint64_t until = watching->retire_until, oldest;

	pthread_mutex_unlock(&callbacks->lock);
	oldest = stream_retire(stream);
	pthread_mutex_lock(&callbacks->lock);

	if (!oldest || oldest > until) {
		if (watching->retire_until == until)
			watching->retire_until = 0;
		else
			look_again_soon(waits);
	} else if (oldest != watching->retire_oldest) {
		look_again_soon(waits);
	} else {
		add_stream_fence(waits, stream, oldest);
	}
	watching->retire_oldest = oldest;
	return watching->retire_until;
}

/* With the lock, which it drops meanwhile. */
static void retire_streams(struct callback_thread *callbacks, struct wait_set *waits)
{
	struct list_head unfinished = LIST_INITIALIZER(unfinished);

	for (int count = 0; count < RETIRING_PER_ROUND && !list_empty(&callbacks->retiring);) {
		struct stream *stream = first_stream(callbacks, retiring);

		list_del(&stream->watching.retiring);
		if (retire(callbacks, stream, waits)) {
			list_add_tail(&stream->watching.retiring, &unfinished);
			count++;
		}
	}
	if (!list_empty(&callbacks->retiring))
		look_again_soon(waits);
	list_splice_tail(&unfinished, &callbacks->retiring);
}

/* With the lock, which it drops meanwhile. */
static void dismantle_streams(struct callback_thread *callbacks, struct wait_set *waits)
{
	struct list_head unready = LIST_INITIALIZER(unready);

	while (!list_empty(&callbacks->stopped)) {
		struct stream *stream = first_stream(callbacks, stopped);
		bool done;

		list_del(&stream->watching.stopped);
		pthread_mutex_unlock(&callbacks->lock);
		done = stream_dismantle(stream);
		pthread_mutex_lock(&callbacks->lock);
		if (!done) {
			list_move_tail(&stream->watching.stopped, &unready);
			look_again_soon(waits);
		}
	}
	list_splice_tail(&unready, &callbacks->stopped);
}

/* With the lock, which it drops meanwhile. */
static void fire_due(struct callback_thread *callbacks)
{
	while (!list_empty(&callbacks->due)) {
		struct watch *watch = list_first_entry(&callbacks->due, struct watch, link);

		list_del(&watch->link);
		pthread_mutex_unlock(&callbacks->lock);
		watch->fire(watch);
		pthread_mutex_lock(&callbacks->lock);
	}
}

/*
 * With the lock, which it drops meanwhile. To sleep and be woken takes several times as long as a brief
 * command does, so the thread runs that itself. Longer work could be waiting for another callback.
 * Only this thread dismantles streams, so one that has not stopped keeps its channel.
 */
static void follow_chain(struct callback_thread *callbacks, struct chain *chain)
{
	struct stream *stream = chain->stream;

	chain->stream = NULL;
	pthread_mutex_unlock(&callbacks->lock);
	stream_help_briefly(stream, chain->sequence);
	pthread_mutex_lock(&callbacks->lock);
}

static void *run_callbacks(void *argument)
{
	struct instance *instance = argument;
	struct callback_thread *callbacks = &instance->callbacks;
	struct wait_set waits = {};
	struct chain chain = {};

	own_chain = &chain;
	pthread_mutex_lock(&callbacks->lock);
	for (;;) {
		const uint32_t *doorbell = callbacks->doorbell->map;

		waits.count = 0;
		waits.timeout_ns = TRANSPORT_FOREVER;
		add_fence(&waits, (struct memory_fence){
					  doorbell, __atomic_load_n(doorbell, __ATOMIC_SEQ_CST),
					  sizeof(*doorbell), MI_NOT_EQUAL, NULL });
		/* First, so that no fence that it waits for lies in a ring that is gone. */
		dismantle_streams(callbacks, &waits);
		collect_watches(callbacks, &waits);
		retire_streams(callbacks, &waits);
		fire_due(callbacks);
		if (chain.stream) {
			follow_chain(callbacks, &chain);
			continue;
		}

		callbacks->asleep = true;
		pthread_mutex_unlock(&callbacks->lock);
		transport_wait(instance->transport, waits.fences, waits.count, waits.timeout_ns);
		pthread_mutex_lock(&callbacks->lock);
		callbacks->asleep = false;
	}
	return NULL;
}

/* Return whether the thread must wake for it. */
static bool insert_watch(struct callback_thread *callbacks, struct watch *watch)
{
	struct stream *stream = watch->tag->stream;
	struct tree_node **watches = stream ? &stream->watching.watches : &callbacks->complete;

	if (stream && !*watches)
		list_add_tail(&stream->watching.watched, &callbacks->watched);
	watch->sequence = stream ? watch->tag->sequence : 0;
	watch->serial = callbacks->serial++;
	tree_insert(watches, &watch->node, &watch_order);
	if (tree_first(*watches) != &watch->node)
		return false;
	if (own_chain && stream)
		*own_chain = (struct chain){ stream, watch->sequence };
	return true;
}

static void watch_all(struct instance *instance, struct list_head *watches)
{
	struct callback_thread *callbacks = &instance->callbacks;
	struct watch *watch, *next;
	bool wakes = false;

	pthread_mutex_lock(&callbacks->lock);
	list_for_each_entry_safe(watch, next, watches, link) {
		list_del(&watch->link);
		wakes |= insert_watch(callbacks, watch);
	}
	if (wakes)
		unlock_and_wake(instance);
	else
		pthread_mutex_unlock(&callbacks->lock);
}

static int start_thread(struct instance *instance)
{
	struct bo *doorbell;
	pthread_t thread;
	int error = bo_create(instance->transport, sizeof(uint32_t), 0, &doorbell);

	if (error)
		return error;
	error = mica_thread_start(&thread, "mica-callbacks", 0, run_callbacks, instance);
	if (error) {
		bo_destroy(doorbell);
		return error;
	}
	pthread_detach(thread);
	instance->callbacks.doorbell = doorbell;
	instance->callbacks.watch_all = watch_all;
	return 0;
}

enum mica_status callbacks_start(struct instance *instance)
{
	guard(mutex, &instance->callbacks.lock);
	return instance->callbacks.doorbell ? MICA_OK : status_from_errno(start_thread(instance));
}

void callbacks_watch(struct instance *instance, struct watch *watch)
{
	struct list_head one = LIST_INITIALIZER(one);

	list_add(&watch->link, &one);
	watch_all(instance, &one);
}

void callbacks_retire_later(struct stream *stream)
{
	struct callback_thread *callbacks = &stream->instance->callbacks;
	struct watched_stream *watching = &stream->watching;
	bool known;

	if (!stream->submitted || callbacks_start(stream->instance))
		return;
	pthread_mutex_lock(&callbacks->lock);
	known = watching->retire_until;
	watching->retire_until = stream->submitted;
	if (known) {
		pthread_mutex_unlock(&callbacks->lock);
		return;
	}
	list_add(&watching->retiring, &callbacks->retiring);
	unlock_and_wake(stream->instance);
}

void callbacks_retire(struct stream *stream)
{
	if (stream_retire(stream))
		callbacks_retire_later(stream);
}

void callbacks_note_holding(struct stream *stream)
{
	struct callback_thread *callbacks = &stream->instance->callbacks;

	stream->is_holding = true;
	guard(mutex, &callbacks->lock);
	list_add_tail(&stream->watching.holding, &callbacks->holding);
}

void callbacks_retire_all(struct instance *instance)
{
	struct list_head holding = LIST_INITIALIZER(holding);
	struct callback_thread *callbacks = &instance->callbacks;
	struct stream *stream, *next;

	pthread_mutex_lock(&callbacks->lock);
	list_splice_tail(&callbacks->holding, &holding);
	pthread_mutex_unlock(&callbacks->lock);

	/* No other thread touches a stream's link until its flag is cleared. */
	list_for_each_entry_safe(stream, next, &holding, watching.holding) {
		list_del(&stream->watching.holding);
		mica_lock(&stream->lock);
		stream->is_holding = false;
		mica_unlock(&stream->lock);
		callbacks_retire(stream);
	}
}

void callbacks_dismantle(struct stream *stream)
{
	struct callback_thread *callbacks = &stream->instance->callbacks;

	if (callbacks_start(stream->instance))
		return;
	pthread_mutex_lock(&callbacks->lock);
	list_move_tail(&stream->watching.stopped, &callbacks->stopped);
	unlock_and_wake(stream->instance);
}
