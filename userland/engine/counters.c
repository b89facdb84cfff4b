// SPDX-License-Identifier: MIT
#include "engine/counters.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"
#include "engine/job.h"

/* In the order of enum mica_counter, from MICA_COUNTER_CYCLES. */
static const struct {
	uint32_t type;
	uint64_t config;
} perf_events[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
};

#define PERF_EVENTS ARRAY_SIZE(perf_events)

_Static_assert(PERF_EVENTS == MICA_COUNTERS - MICA_COUNTER_CYCLES, "each counter has its event");

/* One thread's events, which one read() returns together. The first is the leader. */
struct perf_group {
	bool opened;
	unsigned int count;
	int fds[PERF_EVENTS];
	enum mica_counter counters[PERF_EVENTS];
};

/* It belongs to the thread, because an application's threads take turns at being helpers. */
static __thread struct perf_group own_group;
static pthread_key_t group_key;
static atomic_uint perf_users;
static uint32_t measurable;

static void open_group(struct perf_group *group)
{
	for (unsigned int i = 0; i < PERF_EVENTS; i++) {
		struct perf_event_attr attributes = {
			.size = sizeof(attributes),
			.type = perf_events[i].type,
			.config = perf_events[i].config,
			.read_format = PERF_FORMAT_GROUP,
			/* A group that has to share the hardware fails, rather than count a part. */
			.pinned = !group->count,
			.exclude_kernel = true,
			.exclude_hv = true,
		};
		int fd = syscall(SYS_perf_event_open, &attributes, 0, -1,
				 group->count ? group->fds[0] : -1, PERF_FLAG_FD_CLOEXEC);

		if (fd >= 0) {
			group->fds[group->count] = fd;
			group->counters[group->count++] = MICA_COUNTER_CYCLES + i;
		}
	}
	group->opened = true;
}

static void close_group(void *data)
{
	struct perf_group *group = data;

	while (group->count)
		close(group->fds[--group->count]);
	group->opened = false;
}

static bool read_group(const struct perf_group *group, uint64_t *values)
{
	uint64_t reading[1 + PERF_EVENTS];
	ssize_t size = (1 + group->count) * sizeof(reading[0]);

	if (!group->count || read(group->fds[0], reading, size) != size)
		return false;
	for (unsigned int i = 0; i < group->count; i++)
		values[i] = reading[1 + i];
	return true;
}

/* In the child of a fork, the descriptors still count the parent's thread. */
static void forget_own_group(void)
{
	close_group(&own_group);
}

static void probe(void)
{
	struct perf_group group = { 0 };
	uint64_t values[PERF_EVENTS];

	measurable = MICA_ALL_COUNTERS & ~ENGINE_PERF_COUNTERS;
	if (pthread_key_create(&group_key, close_group) ||
	    pthread_atfork(NULL, NULL, forget_own_group))
		return;
	open_group(&group);
	if (read_group(&group, values))
		for (unsigned int i = 0; i < group.count; i++)
			measurable |= MICA_COUNTER_BIT(group.counters[i]);
	close_group(&group);
}

uint32_t engine_measurable_counters(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, probe);
	return measurable;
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

static bool start_perf(struct counted_turn *turn)
{
	if (!own_group.opened && !pthread_setspecific(group_key, &own_group))
		open_group(&own_group);
	return read_group(&own_group, turn->perf_start);
}

void counters_begin_turn(struct counted_turn *turn, struct mica_work_ring *ring, unsigned int tile,
			 uint64_t now)
{
	if (!(__atomic_load_n(&ring->counted_tiles, __ATOMIC_RELAXED) & 1u << tile))
		__atomic_or_fetch(&ring->counted_tiles, 1u << tile, __ATOMIC_RELAXED);
	turn->counters = &ring->counters[tile];
	add_shared(turn, MICA_COUNTER_EU_ACTIVE, 1 - now * MICA_ACTIVITY_TICK);
	turn->uses_perf = unlikely(perf_users) && start_perf(turn);
}

void counters_end_turn(struct counted_turn *turn, uint64_t now)
{
	uint64_t values[PERF_EVENTS];

	add_shared(turn, MICA_COUNTER_EU_ACTIVE, now * MICA_ACTIVITY_TICK - 1);
	if (!turn->uses_perf || !read_group(&own_group, values))
		return;
	for (unsigned int i = 0; i < own_group.count; i++)
		add_shared(turn, own_group.counters[i], values[i] - turn->perf_start[i]);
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
