/* SPDX-License-Identifier: MIT */
/*
 * Whether a kernel's launches do like amounts of work. If they do not, as over the levels of a search,
 * a trial would show only which side got the easy ones.
 */
#ifndef MICA_RUNTIME_PROGRAM_PACE_H
#define MICA_RUNTIME_PROGRAM_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* Times within this factor are alike. */
#define PACE_TOLERANCE 2.0
#define PACE_LAUNCHES 32

struct pace {
	double last; /* nanoseconds an item */
	/* Up to PACE_LAUNCHES, and a bit for each of those that was unlike the one before. */
	unsigned int launches;
	uint32_t jumps;
};

static inline void pace_note(struct pace *pace, double ns)
{
	bool jumps = ns > PACE_TOLERANCE * pace->last || pace->last > PACE_TOLERANCE * ns;

	/* The first launch finds the caches cold, so the second may well differ from it. */
	pace->jumps = pace->jumps << 1 | (jumps && pace->launches > 1);
	pace->launches += pace->launches < PACE_LAUNCHES;
	pace->last = ns;
}

/* A launch that was interrupted makes two jumps, which a full history forgives. */
static inline bool pace_is_steady(const struct pace *pace)
{
	return (unsigned int)__builtin_popcount(pace->jumps) <= 2 * pace->launches / PACE_LAUNCHES;
}

#endif
