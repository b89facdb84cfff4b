// SPDX-License-Identifier: MIT
#include "engine/cuda/timestamps.h"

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
int card_clock_read(struct card_clock *clock, struct cuda_event *start, struct cuda_event **end,
		    uint64_t now, struct mica_tile_times *times)
{
	struct cuda_event *anchor = clock->anchor;
	uint64_t duration, age = 0;
	int error = interval(start, *end, &duration) ?: anchor ? interval(anchor, *end, &age) : 0;

	if (error)
		return error;
	if (!anchor || age > ANCHOR_LIFE_NS) {
		clock->anchor_ns = anchor ? clock->anchor_ns + age + age / DRIFT_DIVISOR : now;
		clock->anchor = *end;
		*end = anchor;
		age = 0;
	}
	clock->anchor_ns = MIN(clock->anchor_ns, now - age);
	times->start = MAX(clock->anchor_ns + age - duration, clock->last_end_ns);
	times->end = MIN(times->start + duration, now);
	clock->last_end_ns = times->end;
	return 0;
}
