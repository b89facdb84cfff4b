// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Which context runs next, and on whose thread.
 *
 * A runnable context waits in two queues: its space's, which the threads of that space serve, and
 * the device's, which the worker serves.
 * In each round of a queue a priority gets a fixed number of slices, the highest first, so that a
 * higher priority runs sooner and more but starves nobody.
 */
#include "kmod/streamer/internal.h"

/* Slices for one call, which bounds the time for which the host's lock is held. */
#define BUDGET_SLICES 4

static const unsigned int slices_per_round[MICA_PRIORITIES] = {
	[MICA_PRIORITY_LOW] = 1,
	[MICA_PRIORITY_NORMAL] = 4,
	[MICA_PRIORITY_HIGH] = 16,
};

void run_queue_init(struct streamer_run_queue *queue)
{
	unsigned int priority;

	for (priority = 0; priority < MICA_PRIORITIES; priority++)
		link_init(&queue->contexts[priority]);
	memcpy(queue->slices_left, slices_per_round, sizeof(slices_per_round));
}

static bool run_queue_is_empty(const struct streamer_run_queue *queue)
{
	unsigned int priority;

	for (priority = 0; priority < MICA_PRIORITIES; priority++)
		if (!link_is_alone(&queue->contexts[priority]))
			return false;
	return true;
}

/* @queue is not empty. */
static struct streamer_link *run_queue_pick(struct streamer_run_queue *queue)
{
	for (;;) {
		unsigned int priority = MICA_PRIORITIES;

		while (priority--) {
			if (queue->slices_left[priority] &&
			    !link_is_alone(&queue->contexts[priority])) {
				queue->slices_left[priority]--;
				return queue->contexts[priority].next;
			}
		}
		memcpy(queue->slices_left, slices_per_round, sizeof(slices_per_round));
	}
}

void streamer_init(struct streamer *streamer, const struct streamer_host *host)
{
	unsigned int i;

	memset(streamer, 0, sizeof(*streamer));
	streamer->host = host;
	streamer->worker_due = STREAMER_NEVER;
	streamer->poll_due = STREAMER_NEVER;
	streamer->oa_due = STREAMER_NEVER;
	link_init(&streamer->oa_streams);
	link_init(&streamer->ungathered);
	run_queue_init(&streamer->runnable);
	link_init(&streamer->watched);
	link_init(&streamer->waiters);
	for (i = 0; i < STREAMER_WAIT_BUCKETS; i++)
		link_init(&streamer->buckets[i]);
}

void schedule_context(struct streamer_context *context)
{
	enum mica_priority priority = context->config.priority;

	context->state = STREAMER_RUNNABLE;
	link_insert_before(&context->space_run_link, &context->space->runnable.contexts[priority]);
	link_insert_before(&context->device_run_link,
			   &streamer_of(context)->runnable.contexts[priority]);
}

void unschedule_context(struct streamer_context *context)
{
	link_remove(&context->space_run_link);
	link_remove(&context->device_run_link);
}

/* Return the units that it used. */
static long run_slice(struct streamer_context *context)
{
	struct streamer *streamer = streamer_of(context);

	unschedule_context(context);
	streamer_read_clock(streamer);
	context_set_activity(context, STREAMER_BUSY);

	streamer->units_left = SLICE_UNITS;
	while (context->state == STREAMER_RUNNABLE && streamer->units_left > 0)
		execute_command(context);

	if (context->state == STREAMER_RUNNABLE)
		schedule_context(context);
	if (!work_is_pending(context)) {
		streamer_read_clock(streamer);
		context_switch_out(context);
	}
	if (context->announced != context->published) {
		context->announced = context->published;
		streamer->host->ring_changed(context);
	}
	return SLICE_UNITS - streamer->units_left;
}

/* @link_offset says which of a context's links @queue uses. */
static void run_budget(struct streamer_run_queue *queue, size_t link_offset)
{
	long budget = BUDGET_SLICES * SLICE_UNITS;

	while (budget > 0 && !run_queue_is_empty(queue))
		budget -= run_slice((void *)((char *)run_queue_pick(queue) - link_offset));
}

static struct streamer_context *watched_context(struct streamer_link *link)
{
	return link_owner(link, struct streamer_context, watchdog_link);
}

void watchdog_start(struct streamer_context *context)
{
	struct streamer *streamer = streamer_of(context);
	struct streamer_link *next = &streamer->watched;

	context->deadline = streamer_read_clock(streamer) + context->config.watchdog;
	while (next->previous != &streamer->watched &&
	       watched_context(next->previous)->deadline > context->deadline) {
		next = next->previous;
		streamer->units_left--;
	}
	link_insert_before(&context->watchdog_link, next);
}

static __u64 first_deadline(struct streamer *streamer)
{
	if (link_is_alone(&streamer->watched))
		return STREAMER_NEVER;
	return watched_context(streamer->watched.next)->deadline;
}

/* The worker's time is only ever brought forward: waking it for nothing is the cheaper mistake. */
void schedule_worker(struct streamer *streamer)
{
	__u64 due = first_deadline(streamer);

	if (streamer->poll_due < due)
		due = streamer->poll_due;
	if (streamer->oa_due < due)
		due = streamer->oa_due;
	if (!run_queue_is_empty(&streamer->runnable))
		due = 0;
	if (due < streamer->worker_due) {
		streamer->worker_due = due;
		streamer->host->wake_worker(streamer, due);
	}
}

void streamer_run(struct streamer_space *space)
{
	run_budget(&space->runnable, offsetof(struct streamer_context, space_run_link));
	schedule_worker(space->streamer);
}

/* A job that only waited for its turn is not to blame for that, so it gets one more slice. */
static void expire(struct streamer_context *context)
{
	__u64 sequence = context->job->sequence;

	if (context->state == STREAMER_RUNNABLE)
		run_slice(context);
	if (context->job && context->job->sequence == sequence)
		context_fault(context, MICA_FAULT_WATCHDOG, 0);
}

void streamer_work(struct streamer *streamer)
{
	__u64 now = streamer_read_clock(streamer);
	unsigned int bans;

	streamer->worker_due = STREAMER_NEVER;
	if (streamer->oa_due <= now)
		oa_sample(streamer);
	if (streamer->poll_due <= now)
		waiters_poll(streamer);
	run_budget(&streamer->runnable, offsetof(struct streamer_context, device_run_link));
	for (bans = 0; bans < BUDGET_SLICES && first_deadline(streamer) <= now; bans++)
		expire(watched_context(streamer->watched.next));
	schedule_worker(streamer);
}
