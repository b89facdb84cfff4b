/* SPDX-License-Identifier: MIT */
/*
 * The work of one ring on its way through a CUDA stream. One thread at a time calls these functions,
 * with the card's context current.
 */
#ifndef MICA_ENGINE_CUDA_CONVEYOR_H
#define MICA_ENGINE_CUDA_CONVEYOR_H

#include "engine/counters.h"
#include "engine/cuda/stopwatch.h"
#include "engine/engine.h"

enum mark {
	MARK_START,
	MARK_END,
	MARK_PASSED, /* which has no time, and is cheaper */
	MARKS,
};

/* Work that is on the stream. */
struct pending {
	struct cuda_event *events[MARKS]; /* made when first needed */
	struct cuda_event *last; /* the one that follows the work, or NULL */
	bool timed;
	uint64_t groups, items, bytes;
};

struct conveyor {
	struct engine_channel_config config;
	int64_t clock_offset;
	struct cuda_stream *stream;
	uint64_t issued, completed; /* numbers of work */
	/* Any thread sets this to the last work that is published when it begins to wait. */
	_Atomic uint64_t awaited;
	uint64_t busy_since;
	struct counted_turn turn;
	struct stopwatch stopwatch;
	void *printf_buffer; /* on the card */
	char kernel_name[64]; /* of the last launch, to name in a fault */
	struct pending pending[MICA_RING_SLOTS];
};

/* Global time is CLOCK_MONOTONIC plus @clock_offset. */
int conveyor_open(struct conveyor *conveyor, const struct engine_channel_config *config,
		  int64_t clock_offset);
/* Wait for the stream, and free it unless the card is lost. */
void conveyor_close(struct conveyor *conveyor);

static inline bool conveyor_has_work(const struct conveyor *conveyor)
{
	return __atomic_load_n(&conveyor->config.ring->published, __ATOMIC_SEQ_CST) >
	       conveyor->issued;
}

static inline bool conveyor_is_busy(const struct conveyor *conveyor)
{
	return conveyor->completed < conveyor->issued;
}

/* Whether the next work can be issued without waiting for any other. */
bool conveyor_next_is_prompt(const struct conveyor *conveyor);
int conveyor_issue(struct conveyor *conveyor);
/* Complete the oldest work, or return -EAGAIN if that still runs. */
int conveyor_poll(struct conveyor *conveyor);
/* How long to sleep between two polls when the card has worked for @waited_ns: 0 at first. */
uint64_t conveyor_nap_ns(uint64_t waited_ns);

#endif
