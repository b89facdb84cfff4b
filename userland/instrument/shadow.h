/* SPDX-License-Identifier: MIT */
/*
 * Shadow memory: for each granule of some memory, cells that record accesses to it. Most granules
 * only ever need the first, so each kind of cell has a plane of its own, whose pages cost nothing
 * until they are touched.
 */
#ifndef MICA_INSTRUMENT_SHADOW_H
#define MICA_INSTRUMENT_SHADOW_H

#include <stddef.h>
#include <stdint.h>

#define SHADOW_PLANES 3
/* The top bits of a cell tell the launch that wrote it, so that the next need not clear it. */
#define SHADOW_TAG_SHIFT 58

struct shadow {
	/* log2 of the bytes in a granule. */
	unsigned int shift;
	/* The later ones may be NULL. */
	uint64_t *planes[SHADOW_PLANES];
	/* Never 0, and in its place in a cell. */
	uint64_t tag;

	uint64_t *cells;
	size_t capacity;
};

/*
 * A shadow for @size bytes in which no cell has its tag, made from @used if that is not NULL and
 * will do. NULL if the address space has no room.
 */
struct shadow *shadow_prepare(struct shadow *used, uint64_t size, unsigned int shift);
/* This accepts NULL. */
void shadow_destroy(struct shadow *shadow);

#endif
