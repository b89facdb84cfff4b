// SPDX-License-Identifier: MIT
#include "engine/counters.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/macros.h"
#include "engine/job.h"

/* They belong to the thread, because an application's threads take turns at being helpers. */
static __thread struct perf_thread own_events;
static pthread_key_t events_key;
static atomic_uint perf_users;
static struct perf_plan plan;

static void close_events(void *events)
{
	perf_close(events);
}

/* In the child of a fork, the descriptors still count the parent's thread. */
static void forget_own_events(void)
{
	perf_close(&own_events);
}

static void probe(void)
{
	if (!pthread_key_create(&events_key, close_events) &&
	    !pthread_atfork(NULL, NULL, forget_own_events))
		perf_probe(&plan, "/sys/bus/event_source/devices");
}

uint32_t engine_measurable_counters(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, probe);
	return (MICA_ALL_COUNTERS & ~ENGINE_PERF_COUNTERS) | plan.events << MICA_COUNTER_CYCLES;
}

static bool needs_perf(uint32_t metric_set)
{
	return metric_set & ENGINE_PERF_COUNTERS & engine_measurable_counters();
}

void engine_counters_get(uint32_t metric_set)
{
	perf_users += needs_perf(metric_set);
}

void engine_counters_put(uint32_t metric_set)
{
	perf_users -= needs_perf(metric_set);
}

static void add_shared(struct counted_turn *turn, enum mica_counter counter, uint64_t amount)
{
	__atomic_add_fetch(&turn->counters->values[counter - MICA_FIRST_ENGINE_COUNTER], amount,
			   __ATOMIC_RELAXED);
}

static bool read_perf(uint64_t *values)
{
	static atomic_flag told = ATOMIC_FLAG_INIT;

	if (!pthread_setspecific(events_key, &own_events) && perf_read(&own_events, &plan, values))
		return true;
	if (!atomic_flag_test_and_set(&told))
		mica_log("processor events will be too low: a thread has no descriptors left for "
			 "them, or another profiler has taken the counters");
	return false;
}

void counters_begin_turn(struct counted_turn *turn, struct mica_work_ring *ring, unsigned int tile,
			 uint64_t now)
{
	if (!(__atomic_load_n(&ring->counted_tiles, __ATOMIC_RELAXED) & 1u << tile))
		__atomic_or_fetch(&ring->counted_tiles, 1u << tile, __ATOMIC_RELAXED);
	turn->counters = &ring->counters[tile];
	add_shared(turn, MICA_COUNTER_EU_ACTIVE, 1 - now * MICA_ACTIVITY_TICK);
	turn->uses_perf = unlikely(perf_users) && read_perf(turn->perf_start);
}

void counters_end_turn(struct counted_turn *turn, uint64_t now)
{
	uint64_t values[PERF_EVENTS];

	add_shared(turn, MICA_COUNTER_EU_ACTIVE, now * MICA_ACTIVITY_TICK - 1);
	if (!turn->uses_perf || !read_perf(values))
		return;
	for (unsigned int i = 0; i < PERF_EVENTS; i++)
		add_shared(turn, MICA_COUNTER_CYCLES + i, values[i] - turn->perf_start[i]);
}

static uint64_t share_up_to(const struct job *job, uint64_t total, uint64_t units)
{
	if (!units || units == job->units)
		return units ? total : 0;
	return (unsigned __int128)total * units / job->units;
}

void counters_add_work(struct mica_engine_counters *counters, const struct job *job, uint64_t first,
		       uint64_t end)
{
	/* In the order of enum mica_counter. */
	const uint64_t totals[] = { job->groups, job->items, job->bytes };
	__u64 *value = &counters->values[MICA_COUNTER_WORK_GROUPS - MICA_FIRST_ENGINE_COUNTER];

	for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
		uint64_t share =
			share_up_to(job, totals[i], end) - share_up_to(job, totals[i], first);

		__atomic_store_n(&value[i], value[i] + share, __ATOMIC_RELAXED);
	}
}
