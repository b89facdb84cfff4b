// SPDX-License-Identifier: MIT
/*
 * Who drives a ring's submit queue. A channel has a thread, so that work goes on without any call. But
 * passing a launch to that thread and its end back costs two microseconds, and a hundred if both
 * threads share a core. So the application's threads help as they submit and as they wait.
 */
#include "engine/cuda/channel.h"

#include <errno.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/futex.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/thread.h"
#include "engine/cuda/memory.h"
#include "engine/cuda/submit_queue.h"

/* How long the thread looks for more work before it sleeps. */
#define IDLE_SPIN_NS NS_PER_MS
/* After a helper, which is likely to be back, the thread pauses this long. No launch ends sooner. */
#define PAUSE_AFTER_HELP_NS (5 * NS_PER_US)
/* A thread that has waited this long yields its core between polls. */
#define YIELD_AFTER_NS (100 * NS_PER_US)

struct card_channel {
	pthread_t thread;
	atomic_bool ended;
	atomic_uint sleeping; /* a futex */
	alignas(CACHE_LINE_BYTES) _Atomic uint64_t paused_until;

	/* A try-lock over the fields below. It stays set once the thread has stopped. */
	alignas(CACHE_LINE_BYTES) atomic_bool driven;
	int error;
	struct submit_queue queue;
};

static bool is_cancelled(const struct card_channel *channel)
{
	return __atomic_load_n(&channel->queue.config.ring->cancel, __ATOMIC_SEQ_CST);
}

static uint64_t published(const struct card_channel *channel)
{
	return __atomic_load_n(&channel->queue.config.ring->published, __ATOMIC_SEQ_CST);
}

static bool try_to_drive(struct card_channel *channel)
{
	return !atomic_load_explicit(&channel->driven, memory_order_relaxed) &&
	       !atomic_exchange(&channel->driven, true);
}

static void stop_driving(struct card_channel *channel)
{
	atomic_store_explicit(&channel->driven, false, memory_order_release);
}

static void pause_thread(struct card_channel *channel, uint64_t until)
{
	atomic_store_explicit(&channel->paused_until, until, memory_order_relaxed);
}

/* Issue the next work, or else poll the oldest. Return whether that progressed or failed. */
static bool take_step(struct card_channel *channel, bool issues)
{
	struct submit_queue *queue = &channel->queue;
	int outcome;

	if (!issues && !submit_queue_is_busy(queue))
		return false;
	if (!cuda_context_exists())
		outcome = -EIO;
	else
		outcome = issues ? submit_queue_issue(queue) : submit_queue_poll(queue);
	if (outcome != -EAGAIN)
		channel->error = outcome;
	return outcome != -EAGAIN;
}

/* Stop driving, and yield or sleep. Nothing has happened for @waited_ns. */
static void rest(struct card_channel *channel, uint64_t waited_ns)
{
	bool is_busy = submit_queue_is_busy(&channel->queue);
	uint64_t issued = channel->queue.issued, backoff = cuda_backoff_ns(waited_ns);

	stop_driving(channel);
	if (is_busy ? !backoff : waited_ns < IDLE_SPIN_NS) {
		sched_yield();
		return;
	}
	channel->sleeping = true;
	if (published(channel) == issued && !is_cancelled(channel))
		mica_futex_wait(&channel->sleeping, true,
				is_busy ? mica_clock_ns() + backoff : MICA_FOREVER, false);
	channel->sleeping = false;
}

/* Run until an error or a cancel, and return with @driven still set. */
static void serve(struct card_channel *channel)
{
	uint64_t since = mica_clock_ns(), issued = 0;

	for (;;) {
		uint64_t now = mica_clock_ns();

		if (now < atomic_load_explicit(&channel->paused_until, memory_order_relaxed) ||
		    !try_to_drive(channel)) {
			sched_yield();
			continue;
		}
		if (channel->error || is_cancelled(channel))
			return;
		if (take_step(channel, submit_queue_has_work(&channel->queue)) ||
		    issued != channel->queue.issued) {
			issued = channel->queue.issued;
			since = mica_clock_ns();
			stop_driving(channel);
		} else {
			rest(channel, now - since);
		}
	}
}

static void *run_channel(void *data)
{
	struct card_channel *channel = data;
	struct submit_queue *queue = &channel->queue;
	const struct engine_channel_config *config = &queue->config;
	CUDA_SCOPE(error);

	mica_thread_wake_promptly();
	if (!error)
		serve(channel);
	while (error && !try_to_drive(channel))
		sched_yield();
	if (error || channel->error) {
		/* Any later call may be the one that learns of a fault. */
		if (card_is_lost() && queue->busy_since && *queue->kernel_name)
			mica_log("the last launch of a queue that was running then is kernel %s",
				 queue->kernel_name);
		config->ops->failed(config->data);
	}
	submit_queue_close(queue);
	config->ops->cancelled(config->data);
	channel->ended = true;
	return NULL;
}

int card_channel_create(const struct engine_channel_config *config, void **result)
{
	struct card_channel *channel;
	CUDA_SCOPE(scope_error);
	int error = scope_error ?: card_memory_start_pinning();

	if (error)
		return error;
	channel = aligned_alloc(alignof(struct card_channel), sizeof(*channel));
	if (!channel)
		return -ENOMEM;
	*channel = (struct card_channel){};
	error = submit_queue_open(&channel->queue, config);
	if (error)
		goto free_channel;
	error = mica_thread_start(&channel->thread, "mica-cuda", 0, run_channel, channel);
	if (error)
		goto close_queue;
	*result = channel;
	return 0;

close_queue:
	submit_queue_close(&channel->queue);
free_channel:
	free(channel);
	return error;
}

bool card_channel_has_ended(void *data)
{
	struct card_channel *channel = data;

	return channel->ended;
}

void card_channel_destroy(void *data)
{
	struct card_channel *channel = data;

	pthread_join(channel->thread, NULL);
	free(channel);
}

void card_channel_kick(void *data)
{
	struct card_channel *channel = data;

	/* Either the thread sees the ring's change, or this sees that it sleeps. */
	atomic_thread_fence(memory_order_seq_cst);
	if (channel->sleeping && atomic_exchange(&channel->sleeping, false))
		mica_futex_wake(&channel->sleeping, 1, false);
}

void card_channel_expect_help(void *channel)
{
	pause_thread(channel, mica_clock_ns() + PAUSE_AFTER_HELP_NS);
}

enum help {
	HELP_ISSUE = 1 << 0,
	HELP_POLL = 1 << 1,
};

/* Take a step of one of these @kinds if that is next, and else leave it to the thread. */
static bool help(struct card_channel *channel, unsigned int kinds)
{
	struct submit_queue *queue = &channel->queue;
	bool has_work, can;

	if (!try_to_drive(channel))
		return false;
	has_work = submit_queue_has_work(queue);
	can = !channel->error && !is_cancelled(channel) &&
	      (has_work ? kinds & HELP_ISSUE && submit_queue_next_never_waits(queue) :
			  kinds & HELP_POLL && submit_queue_is_busy(queue));
	if (can)
		take_step(channel, has_work);
	if (!can || channel->error)
		pause_thread(channel, 0);
	else
		card_channel_expect_help(channel);
	stop_driving(channel);
	return can;
}

void card_channel_help(void *channel)
{
	CUDA_SCOPE(error);

	if (!error)
		help(channel, HELP_ISSUE);
}

void card_channel_wait(void *data, void *helper, struct engine_goal goal, uint64_t deadline)
{
	struct card_channel *channel = data;
	/* A launch may have to move its buffers first, for which a bounded wait has no time. */
	unsigned int kinds = HELP_POLL | (deadline == MICA_FOREVER ? HELP_ISSUE : 0);
	uint64_t start = mica_clock_ns(), now = start;
	CUDA_SCOPE(error);

	(void)helper;
	channel->queue.awaited = published(channel);
	for (;
	     !error && !goal.reached(goal.data) && now < deadline && !cuda_backoff_ns(now - start);
	     now = mica_clock_ns())
		if (!help(channel, kinds) || now - start > YIELD_AFTER_NS)
			sched_yield();
}
