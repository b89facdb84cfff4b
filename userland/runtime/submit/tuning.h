/* SPDX-License-Identifier: MIT */
/*
 * One tile or all? A short launch can lose more by moving data between caches than it gains from
 * the other tiles. For each kernel and size, a stream times both from the packets, and keeps the
 * faster.
 */
#ifndef MICA_RUNTIME_SUBMIT_TUNING_H
#define MICA_RUNTIME_SUBMIT_TUNING_H

#include "runtime/command.h"
#include "runtime/sync/tag_pool.h"

#define TUNING_SLOTS 64

struct tuning_trial {
	const void *code;
	uint64_t items;
	unsigned int timed; /* launches so far: first those on all tiles, then those on one */
	uint64_t all_tiles_ns, one_tile_ns; /* the best of each */
	struct timestamp_tag *running; /* a reference, or NULL */
};

/* Starts as zeros. A kernel and size that lose their slot are simply timed again. */
struct tuning {
	struct tuning_trial trials[TUNING_SLOTS];
};

/*
 * Return whether @launch should run on one tile. If it is to be timed, @trial is set, and the
 * caller may store a reference to the launch's tag in its @running; otherwise @trial is NULL.
 */
bool tuning_prefers_one_tile(struct tuning *tuning, const struct mica_command *launch,
			     struct tuning_trial **trial);
/* Drop its references. */
void tuning_finish(struct tuning *tuning);

#endif
