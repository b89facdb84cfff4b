// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Setting up, and the two calls in which the host lends the streamer a thread. */
#include "kmod/streamer/internal.h"

/* Slices for one call, which bounds the time for which the host's lock is held. */
#define BUDGET_SLICES 4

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

void streamer_space_init(struct streamer_space *space, struct streamer *streamer)
{
	memset(space, 0, sizeof(*space));
	space->streamer = streamer;
	run_queue_init(&space->runnable);
	link_init(&space->waiters);
	link_init(&space->contexts);
	link_init(&space->ungathered);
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
	struct streamer_link *link;

	while (budget > 0 && (link = run_queue_pick(queue)))
		budget -= run_slice((void *)((char *)link - link_offset));
}

void streamer_run(struct streamer_space *space)
{
	run_budget(&space->runnable, offsetof(struct streamer_context, space_run_link));
	schedule_worker(space->streamer);
}

/* A runnable job may be late only because others had the streamer, so it gets one more slice. */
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
	struct streamer_context *late;
	unsigned int bans;

	streamer->worker_due = STREAMER_NEVER;
	if (streamer->oa_due <= now)
		oa_sample(streamer);
	if (streamer->poll_due <= now)
		waiters_poll(streamer);
	run_budget(&streamer->runnable, offsetof(struct streamer_context, device_run_link));
	for (bans = 0; bans < BUDGET_SLICES && (late = watchdog_first_expired(streamer, now));
	     bans++)
		expire(late);
	schedule_worker(streamer);
}
