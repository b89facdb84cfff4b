/* SPDX-License-Identifier: MIT */
/* One thread's counters from perf_event_open(), in user mode. */
#ifndef MICA_ENGINE_PERF_H
#define MICA_ENGINE_PERF_H

#include <stdbool.h>
#include <stdint.h>

#include "uapi/mica_oa.h"

/* Event i is the counter MICA_COUNTER_CYCLES + i. */
#define PERF_EVENTS (MICA_COUNTERS - MICA_COUNTER_CYCLES)
/* The kernel's own events, and the processor's on each kind of core. */
#define PERF_MOST_GROUPS 3

/* What this machine can count. The events of a group are scheduled and read together. */
struct perf_plan {
	uint32_t events; /* a bit for each */
	unsigned int group_count;
	struct perf_group {
		uint32_t events;
		uint32_t pmu; /* its type on a hybrid processor, or 0 */
	} groups[PERF_MOST_GROUPS];
};

/* Zeroed, it is closed. */
struct perf_thread {
	unsigned int fd_count;
	int fds[PERF_MOST_GROUPS * PERF_EVENTS]; /* group by group, each with its leader first */
};

/* @pmu_folder is /sys/bus/event_source/devices. */
void perf_probe(struct perf_plan *plan, const char *pmu_folder);
/*
 * The calling thread's totals, from the first call on. If any event of @plan is not being counted
 * the result is false, and the next call starts afresh.
 */
bool perf_read(struct perf_thread *thread, const struct perf_plan *plan,
	       uint64_t values[PERF_EVENTS]);
void perf_close(struct perf_thread *thread);

#endif
