/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Observation: reports of what the device has done. MI_REPORT_PERF_COUNT writes one for its own
 * context. A stream collects them for all contexts of a file, or of the device.
 *
 * Counters run freely and wrap at 64 bits: only the difference between two reports means anything.
 * Times are in ticks. Counters and reasons are only ever added.
 */
#ifndef MICA_UAPI_OA_H
#define MICA_UAPI_OA_H

#include <linux/types.h>

enum mica_counter {
	/*
	 * The streamer's, which all tiles share. An engine is busy while one of its contexts is
	 * switched in, stalled while none is but one waits for a semaphore, and otherwise idle.
	 */
	MICA_COUNTER_COMPUTE_BUSY,
	MICA_COUNTER_COMPUTE_STALLED,
	MICA_COUNTER_COMPUTE_IDLE,
	MICA_COUNTER_COPY_BUSY,
	MICA_COUNTER_COPY_STALLED,
	MICA_COUNTER_COPY_IDLE,
	MICA_COUNTER_WALKERS,
	MICA_COUNTER_COMMANDS,

	/* What each process's engines claim in its rings, by tile. */
	MICA_COUNTER_EU_ACTIVE, /* time in work, summed over threads; it grows as the work runs */
	MICA_COUNTER_WORK_GROUPS, /* this and the rest grow when work ends */
	MICA_COUNTER_WORK_ITEMS,
	MICA_COUNTER_BYTES_COPIED, /* by copies and fills */
	/* These stand still unless the process measures them, in user mode. */
	MICA_COUNTER_CYCLES,
	MICA_COUNTER_INSTRUCTIONS,
	MICA_COUNTER_CACHE_MISSES,
	MICA_COUNTER_BRANCH_MISSES,
	MICA_COUNTER_PAGE_FAULTS,
	MICA_COUNTERS,
};

#define MICA_FIRST_ENGINE_COUNTER MICA_COUNTER_EU_ACTIVE
#define MICA_ENGINE_COUNTERS (MICA_COUNTERS - MICA_FIRST_ENGINE_COUNTER)

/* A metric set is a mask of counters. */
#define MICA_COUNTER_BIT(counter) (1u << (counter))
#define MICA_ALL_COUNTERS (MICA_COUNTER_BIT(MICA_COUNTERS) - 1)

enum mica_oa_reason {
	MICA_OA_COMMAND = 1, /* MI_REPORT_PERF_COUNT, with its id */
	MICA_OA_TIMER, /* this and the next two have the number of the sample as their id */
	MICA_OA_START, /* the stream was enabled or reconfigured */
	MICA_OA_STOP, /* it was disabled, or is about to be reconfigured */
	MICA_OA_MARKER, /* the id is what a batch wrote to MICA_REG_OA_MARKER */
};

#define MICA_OA_REPORT_ALIGNMENT 64

/* 256 bytes. In a batch's memory, @reason is written last. */
struct mica_oa_report {
	__u32 id;
	__u32 reason; /* enum mica_oa_reason */
	__u64 timestamp; /* global time */
	__u32 context; /* the id of the context that asked for the report, or 0 */
	__u32 metric_set; /* the counters that follow; the others are 0 */
	__u32 tile_mask; /* the tiles whose counters are summed */
	__u32 lost; /* reports that a full stream dropped just before this one */
	__u64 counters[28];
};

/* A stream's shortest and longest sampling period, in ticks. Others are moved to the nearer. */
#define MICA_OA_SHORTEST_PERIOD 50000ull
#define MICA_OA_LONGEST_PERIOD 60000000000ull
#define MICA_OA_MOST_REPORTS 65536

#endif
