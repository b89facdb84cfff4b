// SPDX-License-Identifier: MIT
/*
 * Who drives a ring's conveyor. A channel has a thread, so that work goes on without any call. But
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
#include "engine/cuda/card.h"
#include "engine/cuda/conveyor.h"

/* How long the thread looks for more work before it sleeps. */
#define IDLE_SPIN_NS NS_PER_MS
/* It stands aside for this long after a helper, which is likely to be back. No launch ends sooner. */
#define STAND_ASIDE_NS (5 * NS_PER_US)
/* From then on, a thread that waits lets others have its core. */
#define YIELD_AFTER_NS (100 * NS_PER_US)

struct card_channel {
	pthread_t thread;
	atomic_bool ended;
	atomic_uint sleeping; /* a futex */
	alignas(CACHE_LINE_BYTES) _Atomic uint64_t aside_until;

	/* Whoever sets @driven has the rest. It stays set once the thread has stopped. */
	alignas(CACHE_LINE_BYTES) atomic_bool driven;
	int error;
	struct conveyor conveyor;
};

static bool is_cancelled(const struct card_channel *channel)
{
	return __atomic_load_n(&channel->conveyor.config.ring->cancel, __ATOMIC_SEQ_CST);
}

static uint64_t published(const struct card_channel *channel)
{
	return __atomic_load_n(&channel->conveyor.config.ring->published, __ATOMIC_SEQ_CST);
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

static void hold_thread_off(struct card_channel *channel, uint64_t until)
{
	atomic_store_explicit(&channel->aside_until, until, memory_order_relaxed);
}

/* Return whether anything happened. */
static bool take_step(struct card_channel *channel, bool issues)
{
	struct conveyor *conveyor = &channel->conveyor;
	int outcome = issues			 ? conveyor_issue(conveyor) :
		      conveyor_is_busy(conveyor) ? conveyor_poll(conveyor) :
						   -EAGAIN;

	if (outcome != -EAGAIN)
		channel->error = outcome;
	return outcome != -EAGAIN;
}

/* Stop driving, and pass a little time. Nothing has happened for @waited_ns. */
static void rest(struct card_channel *channel, uint64_t waited_ns)
{
	bool is_busy = conveyor_is_busy(&channel->conveyor);
	uint64_t issued = channel->conveyor.issued, nap = conveyor_nap_ns(waited_ns);

	stop_driving(channel);
	if (is_busy ? !nap : waited_ns < IDLE_SPIN_NS) {
		sched_yield();
		return;
	}
	channel->sleeping = true;
	if (published(channel) == issued && !is_cancelled(channel))
		mica_futex_wait(&channel->sleeping, true,
				is_busy ? mica_clock_ns() + nap : MICA_FOREVER, false);
	channel->sleeping = false;
}

/* This returns as the driver. */
static void serve(struct card_channel *channel)
{
	uint64_t since = mica_clock_ns(), issued = 0;

	for (;;) {
		uint64_t now = mica_clock_ns();

		if (now < atomic_load_explicit(&channel->aside_until, memory_order_relaxed) ||
		    !try_to_drive(channel)) {
			sched_yield();
			continue;
		}
		if (channel->error || is_cancelled(channel))
			return;
		if (take_step(channel, conveyor_has_work(&channel->conveyor)) ||
		    issued != channel->conveyor.issued) {
			issued = channel->conveyor.issued;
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
	struct conveyor *conveyor = &channel->conveyor;
	const struct engine_channel_config *config = &conveyor->config;
	CUDA_SCOPE(error);

	mica_thread_wake_promptly();
	if (!error)
		serve(channel);
	while (error && !try_to_drive(channel))
		sched_yield();
	if (error || channel->error) {
		/* Any later call may be the one that learns of a fault. */
		if (card_is_lost() && conveyor->busy_since && *conveyor->kernel_name)
			mica_log("the last launch of a queue that was running then is kernel %s",
				 conveyor->kernel_name);
		config->ops->failed(config->data);
	}
	conveyor_close(conveyor);
	config->ops->cancelled(config->data);
	channel->ended = true;
	return NULL;
}

int card_channel_create(const struct engine_channel_config *config, int64_t clock_offset,
			struct card_channel **result)
{
	struct card_channel *channel;
	CUDA_SCOPE(scope_error);
	int error;

	if (scope_error)
		return scope_error;
	card_memory_start_pinning();
	channel = aligned_alloc(alignof(struct card_channel), sizeof(*channel));
	if (!channel)
		return -ENOMEM;
	*channel = (struct card_channel){};
	error = conveyor_open(&channel->conveyor, config, clock_offset);
	if (error)
		goto free_channel;
	error = mica_thread_start(&channel->thread, "mica-cuda", 0, run_channel, channel);
	if (error)
		goto close_conveyor;
	*result = channel;
	return 0;

close_conveyor:
	conveyor_close(&channel->conveyor);
free_channel:
	free(channel);
	return error;
}

bool card_channel_has_ended(const struct card_channel *channel)
{
	return channel->ended;
}

void card_channel_destroy(struct card_channel *channel)
{
	pthread_join(channel->thread, NULL);
	free(channel);
}

void card_channel_kick(struct card_channel *channel)
{
	/* Either the thread sees the ring's change, or this sees that it sleeps. */
	atomic_thread_fence(memory_order_seq_cst);
	if (channel->sleeping && atomic_exchange(&channel->sleeping, false))
		mica_futex_wake(&channel->sleeping, 1, false);
}

void card_channel_expect_help(struct card_channel *channel)
{
	hold_thread_off(channel, mica_clock_ns() + STAND_ASIDE_NS);
}

enum help {
	HELP_ISSUE = 1 << 0,
	HELP_POLL = 1 << 1,
};

/* Take a step of one of these @kinds if that is next, and else leave it to the thread. */
static bool help(struct card_channel *channel, unsigned int kinds)
{
	struct conveyor *conveyor = &channel->conveyor;
	bool has_work, can;

	if (!try_to_drive(channel))
		return false;
	has_work = conveyor_has_work(conveyor);
	can = !channel->error && !is_cancelled(channel) &&
	      (has_work ? kinds & HELP_ISSUE && conveyor_next_is_prompt(conveyor) :
			  kinds & HELP_POLL && conveyor_is_busy(conveyor));
	if (can)
		take_step(channel, has_work);
	if (!can || channel->error)
		hold_thread_off(channel, 0);
	else
		card_channel_expect_help(channel);
	stop_driving(channel);
	return can;
}

void card_channel_help(struct card_channel *channel)
{
	CUDA_SCOPE(error);

	if (!error)
		help(channel, HELP_ISSUE);
}

void card_channel_await(struct card_channel *channel, bool (*done)(const void *data),
			const void *data, uint64_t deadline)
{
	/* A launch may have to move its buffers first, for which a bounded wait has no time. */
	unsigned int kinds = HELP_POLL | (deadline == MICA_FOREVER ? HELP_ISSUE : 0);
	uint64_t start = mica_clock_ns(), now = start;
	CUDA_SCOPE(error);

	channel->conveyor.awaited = published(channel);
	for (; !error && !done(data) && now < deadline && !conveyor_nap_ns(now - start);
	     now = mica_clock_ns())
		if (!help(channel, kinds) || now - start > YIELD_AFTER_NS)
			sched_yield();
}
