/* SPDX-License-Identifier: MIT */
/* What the engine's threads publish about their work, for the streamer's reports. */
#ifndef MICA_ENGINE_COUNTERS_H
#define MICA_ENGINE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

#include "engine/perf.h"
#include "uapi/mica_work.h"

struct job;

/* The counters that come from perf_event_open(). */
#define ENGINE_PERF_COUNTERS (MICA_ALL_COUNTERS & -MICA_COUNTER_BIT(MICA_COUNTER_CYCLES))

/* The counters that this machine lets the process measure. */
uint32_t engine_measurable_counters(void);
/*
 * ENGINE_PERF_COUNTERS cost a few system calls for each thread's part in a piece of work, so they are
 * measured only while somebody wants one. Both calls take the same set.
 */
void engine_counters_get(uint32_t metric_set);
void engine_counters_put(uint32_t metric_set);

/* One thread's stretch of work on one ring. */
struct counted_turn {
	struct mica_engine_counters *counters;
	bool uses_perf;
	uint64_t perf_start[PERF_EVENTS];
};

/* @now is global time. */
void counters_begin_turn(struct counted_turn *turn, struct mica_work_ring *ring, unsigned int tile,
			 uint64_t now);
void counters_end_turn(struct counted_turn *turn, uint64_t now);

/*
 * Count the share of @job that its units from @first up to @end are. The shares of a whole job add
 * up exactly. Only the thread that completes a ring's work may call this.
 */
void counters_add_work(struct mica_engine_counters *counters, const struct job *job, uint64_t first,
		       uint64_t end);

#endif
