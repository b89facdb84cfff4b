/* SPDX-License-Identifier: MIT */
/*
 * Sharing units between threads. Each starts on a slice of its own, the same from one launch to the
 * next so that its data is still in its cache, and then steals from the others.
 */
#ifndef MICA_ENGINE_SLICES_H
#define MICA_ENGINE_SLICES_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

struct slice {
	alignas(CACHE_LINE_BYTES) _Atomic uint64_t next;
	uint64_t end;
	bool has_owner;
};

struct slices {
	struct slice *slice;
	unsigned int count;
	uint64_t grain; /* the fewest units worth claiming */
};

/* One thread's way round the slices. */
struct slice_cursor {
	unsigned int index;
	unsigned int exhausted;
};

/* slices->slice must have room for @count. */
void slices_cut(struct slices *slices, uint64_t units, unsigned int count, uint64_t grain);
/* Take the slice @wanted, or the next without an owner. Callers must exclude each other. */
struct slice_cursor slices_enter(struct slices *slices, unsigned int wanted);
/* Claim the units from @first up to @end, or return false: none are left anywhere. */
bool slices_claim(struct slices *slices, struct slice_cursor *cursor, uint64_t *first,
		  uint64_t *end);

#endif
