// SPDX-License-Identifier: MIT
#include "engine/perf.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"

/* Hardware events come most useful first: the last are dropped if the PMU has too few counters. */
static const struct {
	uint32_t type;
	uint64_t config;
} events[] = {
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
};

_Static_assert(ARRAY_SIZE(events) == PERF_EVENTS, "each counter has its event");

/* Cycles and instructions, which advance between opening and reading if they work at all. */
#define NEVER_ZERO 0x3u

static bool open_group(struct perf_thread *thread, const struct perf_group *group)
{
	int leader = -1;

	for_each_bit(event, group->events) {
		struct perf_event_attr attributes = {
			.size = sizeof(attributes),
			.type = events[event].type,
			.config = events[event].config | (uint64_t)group->pmu
								 << PERF_PMU_TYPE_SHIFT,
			.read_format = PERF_FORMAT_GROUP,
			/* A group that has to share the hardware fails, rather than count a part. */
			.pinned = leader < 0,
			.exclude_kernel = true,
			.exclude_hv = true,
		};
		int fd = syscall(SYS_perf_event_open, &attributes, 0, -1, leader,
				 PERF_FLAG_FD_CLOEXEC);

		if (fd < 0)
			return false;
		thread->fds[thread->fd_count++] = fd;
		if (leader < 0)
			leader = fd;
	}
	return true;
}

/* A pinned group that lost the hardware reads as an empty file. */
static bool add_group(int leader, const struct perf_group *group, uint64_t *values)
{
	uint64_t reading[1 + PERF_EVENTS], *next = &reading[1];
	ssize_t size = (1 + __builtin_popcount(group->events)) * sizeof(reading[0]);

	if (read(leader, reading, size) != size)
		return false;
	for_each_bit(event, group->events)
		values[event] += *next++;
	return true;
}

void perf_close(struct perf_thread *thread)
{
	while (thread->fd_count)
		close(thread->fds[--thread->fd_count]);
}

bool perf_read(struct perf_thread *thread, const struct perf_plan *plan,
	       uint64_t values[PERF_EVENTS])
{
	unsigned int leader = 0;

	memset(values, 0, PERF_EVENTS * sizeof(values[0]));
	for (unsigned int i = 0; i < plan->group_count; i++) {
		const struct perf_group *group = &plan->groups[i];

		if ((leader == thread->fd_count && !open_group(thread, group)) ||
		    !add_group(thread->fds[leader], group, values)) {
			perf_close(thread);
			return false;
		}
		leader += __builtin_popcount(group->events);
	}
	return true;
}

/* Some hypervisors accept the processor's events and then count nothing. */
static bool counts(const struct perf_plan *plan)
{
	struct perf_thread thread = { 0 };
	uint64_t values[PERF_EVENTS];
	bool counted = perf_read(&thread, plan, values);

	perf_close(&thread);
	for_each_bit(event, plan->events & NEVER_ZERO)
		counted &= values[event] != 0;
	return counted;
}

/* On a hybrid processor an event counts on one kind of core, so it is opened for each. */
static unsigned int find_pmus(uint32_t pmus[2], const char *pmu_folder)
{
	static const char *const names[] = { "cpu_core", "cpu_atom" };
	unsigned int count = 0;
	char text[16];

	pmus[0] = 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!mica_file_read_text(text, sizeof(text), "%s/%s/type", pmu_folder, names[i]))
			pmus[count++] = strtoul(text, NULL, 10);
	return MAX(count, 1);
}

static struct perf_plan plan_for(uint32_t wanted, const uint32_t *pmus, unsigned int pmu_count)
{
	struct perf_plan plan = { .events = wanted };
	uint32_t hardware = 0;

	for_each_bit(event, wanted)
		if (events[event].type == PERF_TYPE_HARDWARE)
			hardware |= 1u << event;
	for (unsigned int i = 0; hardware && i < pmu_count; i++)
		plan.groups[plan.group_count++] = (struct perf_group){ hardware, pmus[i] };
	if (wanted & ~hardware)
		plan.groups[plan.group_count++] = (struct perf_group){ wanted & ~hardware, 0 };
	return plan;
}

void perf_probe(struct perf_plan *plan, const char *pmu_folder)
{
	uint32_t pmus[2];
	unsigned int pmu_count = find_pmus(pmus, pmu_folder);
	bool processor_counts = false;

	*plan = (struct perf_plan){ 0 };
	for (unsigned int event = 0; event < PERF_EVENTS; event++) {
		struct perf_plan larger = plan_for(plan->events | 1u << event, pmus, pmu_count);
		bool proves_it = NEVER_ZERO & 1u << event;

		if (events[event].type == PERF_TYPE_HARDWARE && !proves_it && !processor_counts)
			continue;
		if (counts(&larger)) {
			*plan = larger;
			processor_counts |= proves_it;
		}
	}
}
