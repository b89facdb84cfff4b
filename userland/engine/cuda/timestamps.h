/* SPDX-License-Identifier: MIT */
/*
 * The card's own times, on the host's clock. The driver tells only the interval between two events,
 * so a stream measures from an anchor: an earlier event whose time on the host is known.
 */
#ifndef MICA_ENGINE_CUDA_TIMESTAMPS_H
#define MICA_ENGINE_CUDA_TIMESTAMPS_H

#include <stdint.h>

#include "engine/cuda/context.h"
#include "uapi/mica_work.h"

/* Starts as zeros. */
struct card_clock {
	struct cuda_event *anchor;
	uint64_t anchor_ns;
	uint64_t last_end_ns;
};

/*
 * The times of two events that have passed by @now, read in the stream's order. *@end may become
 * the anchor, and is then replaced by the old one or by NULL.
 */
int card_clock_read(struct card_clock *clock, struct cuda_event *start, struct cuda_event **end,
		    uint64_t now, struct mica_tile_times *times);

#endif
