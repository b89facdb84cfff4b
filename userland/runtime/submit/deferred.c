// SPDX-License-Identifier: MIT
#include "runtime/submit/deferred.h"

#include <errno.h>
#include <stdlib.h>

#include "runtime/submit/snapshot.h"

/* It has a reference to all that it points to. The tags are as in struct placement. */
struct deferred {
	struct list_head link; /* in the queue */
	struct mica_queue *queue;
	struct mica_submission *submission;
	struct gate *gate;
	/* For MICA_SUBMIT_AFTER_ALL: an input of @gate that opens once this is the oldest. Or NULL. */
	struct gate *earlier;
	struct timestamp_tag *barrier, *promised_signal, *promised_barrier;
	size_t wait_count;
	struct timestamp_tag *waits[];
};

static bool follows_deferred(const struct mica_queue *queue,
			     const struct mica_submission *submission)
{
	return submission->flags & MICA_SUBMIT_AFTER_ALL && !list_empty(&queue->deferred);
}

bool must_defer(const struct mica_queue *queue, const struct placement *placement)
{
	for (size_t i = 0; i < placement->wait_count; i++)
		if (gate_is_closed(placement->waits[i]->gate))
			return true;
	return (placement->barrier && gate_is_closed(placement->barrier->gate)) ||
	       follows_deferred(queue, placement->submission);
}

static void destroy_deferred(struct deferred *deferred)
{
	for (size_t i = 0; i < deferred->wait_count; i++)
		tag_put(deferred->waits[i]);
	tag_put(deferred->barrier);
	tag_put(deferred->promised_signal);
	tag_put(deferred->promised_barrier);
	gate_put(deferred->earlier);
	gate_put(deferred->gate);
	if (deferred->submission)
		snapshot_destroy(deferred->submission);
	mica_object_put(&deferred->queue->object);
	free(deferred);
}

static void fail_promises(const struct deferred *deferred, int error)
{
	struct timestamp_tag *tags[] = { deferred->promised_signal, deferred->promised_barrier };

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (tags[i] && !tag_is_complete(tags[i]->memory))
			tag_signal(deferred->queue->instance->transport, tags[i]->memory, error);
}

/* With the lock. */
static void leave_queue(struct deferred *deferred, struct cascade *cascade)
{
	struct list_head *all = &deferred->queue->deferred;
	struct gate *earlier;

	list_del(&deferred->link);
	earlier = list_empty(all) ? NULL : list_first_entry(all, struct deferred, link)->earlier;
	if (gate_is_closed(earlier))
		cascade_open(cascade, earlier);
}

static void submit_deferred(void *data, struct cascade *cascade)
{
	struct deferred *deferred = data;
	struct mica_queue *queue = deferred->queue;
	struct placement placement = { .submission = deferred->submission,
				       .waits = deferred->waits,
				       .wait_count = deferred->wait_count,
				       .barrier = deferred->barrier,
				       .promised_signal = deferred->promised_signal,
				       .promised_barrier = deferred->promised_barrier };
	enum mica_status status;

	room_for_commands(&placement.room, deferred->submission);
	mica_lock(&queue->lock);
	status = placement_submit(queue, &placement);
	if (status) {
		queue->unreported = status;
		fail_promises(deferred, status == MICA_ERROR_DEVICE_LOST ? -EIO : -ENOMEM);
	}
	leave_queue(deferred, cascade);
	mica_unlock(&queue->lock);

	/* The application may have let go of what it holds long ago, and may never call again. */
	if (!status)
		callbacks_retire_later(placement.stream);
	destroy_deferred(deferred);
}

static bool promise_tag(const struct deferred *deferred, unsigned int packets,
			struct timestamp_tag **result)
{
	struct timestamp_tag *tag = tag_pool_take(&deferred->queue->instance->tags);

	if (!tag)
		return false;
	tag->memory->packets_used = packets;
	tag->gate = gate_get(deferred->gate);
	tag->may_fail = true;
	*result = tag;
	return true;
}

/* Every step that can fail comes here, before the submission enters the queue. */
static enum mica_status allocate_parts(struct deferred *deferred, const struct placement *placement)
{
	const struct mica_submission *submission = placement->submission;
	const struct mica_queue *queue = deferred->queue;
	unsigned int packets =
		is_one_launch(submission) ? __builtin_popcount(queue->kind.tile_mask) : 1;

	deferred->submission = snapshot_create(submission);
	/* Its waits, the barrier before it, and the earlier submissions. */
	deferred->gate = gate_create(placement->wait_count + 2);
	if (!deferred->submission || !deferred->gate)
		return MICA_ERROR_HOST_MEMORY;
	if (follows_deferred(queue, submission)) {
		deferred->earlier = gate_create(0);
		if (!deferred->earlier)
			return MICA_ERROR_HOST_MEMORY;
	}
	if (submission->signal && submission->signal->kind == EVENT_POOL)
		deferred->promised_signal = event_get_tag(submission->signal);
	else if (submission->signal && !promise_tag(deferred, packets, &deferred->promised_signal))
		return MICA_ERROR_RESOURCES;
	if (is_barrier(queue, submission) && !promise_tag(deferred, 1, &deferred->promised_barrier))
		return MICA_ERROR_RESOURCES;
	return MICA_OK;
}

static void enter_queue(struct deferred *deferred, const struct placement *placement)
{
	struct mica_event *signal = placement->submission->signal;
	struct mica_queue *queue = deferred->queue;
	struct gate *gate = deferred->gate;

	gate->before_opening = submit_deferred;
	gate->data = deferred;
	gate_add_input(gate, deferred->earlier);
	for (size_t i = 0; i < placement->wait_count; i++) {
		deferred->waits[deferred->wait_count++] = tag_get(placement->waits[i]);
		gate_add_input(gate, placement->waits[i]->gate);
	}
	if (placement->barrier) {
		deferred->barrier = tag_get(placement->barrier);
		gate_add_input(gate, placement->barrier->gate);
	}
	if (deferred->promised_barrier) {
		tag_put(queue->barrier);
		queue->barrier = tag_get(deferred->promised_barrier);
	}
	if (signal && signal->kind == EVENT_COMMAND)
		event_adopt_tag(signal, tag_get(deferred->promised_signal));
	list_add_tail(&deferred->link, &queue->deferred);
}

enum mica_status defer_and_unlock(struct mica_queue *queue, const struct placement *placement)
{
	struct deferred *deferred =
		calloc(1, sizeof(*deferred) + placement->wait_count * sizeof(deferred->waits[0]));
	enum mica_status status;

	if (!deferred) {
		mica_unlock(&queue->lock);
		return MICA_ERROR_HOST_MEMORY;
	}
	mica_object_get(&queue->object);
	deferred->queue = queue;
	status = allocate_parts(deferred, placement);
	if (!status)
		enter_queue(deferred, placement);
	mica_unlock(&queue->lock);

	if (status) {
		/* Only a complete tag goes back to the pool. */
		fail_promises(deferred, -ECANCELED);
		destroy_deferred(deferred);
		return status;
	}
	gate_arm(queue->instance, deferred->gate);
	return MICA_OK;
}
