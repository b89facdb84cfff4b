// SPDX-License-Identifier: MIT
#include "engine/cuda/stopwatch.h"

#include "base/clock.h"
#include "base/macros.h"

/* An interval is a float, which resolves 8 ns at this length. */
#define ANCHOR_LIFE_NS (100 * NS_PER_MS)
/* Two crystals differ by less than one part in this many. */
#define DRIFT_DIVISOR 10000

static int interval(struct cuda_event *start, struct cuda_event *end, uint64_t *ns)
{
	float ms = 0;
	int error = cuda_check(cuda.event_interval(&ms, start, end), "reading a timestamp");

	*ns = (uint64_t)(MAX(ms, 0) * (double)NS_PER_MS);
	return error;
}

/*
 * The host sees an event some time after it has passed, never before. So the anchor's time starts
 * late, and each event that is seen sooner brings it closer.
 */
int stopwatch_read(struct stopwatch *stopwatch, struct cuda_event *start, struct cuda_event **end,
		   uint64_t now, struct mica_tile_times *times)
{
	struct cuda_event *anchor = stopwatch->anchor;
	uint64_t duration, age = 0;
	int error = interval(start, *end, &duration) ?: anchor ? interval(anchor, *end, &age) : 0;

	if (error)
		return error;
	if (!anchor || age > ANCHOR_LIFE_NS) {
		stopwatch->anchor_ns =
			anchor ? stopwatch->anchor_ns + age + age / DRIFT_DIVISOR : now;
		stopwatch->anchor = *end;
		*end = anchor;
		age = 0;
	}
	stopwatch->anchor_ns = MIN(stopwatch->anchor_ns, now - age);
	times->start = MAX(stopwatch->anchor_ns + age - duration, stopwatch->last_end_ns);
	times->end = MIN(times->start + duration, now);
	stopwatch->last_end_ns = times->end;
	return 0;
}
