/* SPDX-License-Identifier: MIT */
/* What `mica check` knows of one allocation. */
#ifndef MICA_INSTRUMENT_REGION_H
#define MICA_INSTRUMENT_REGION_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct shadow;

struct region {
	uint64_t start, size;
	atomic_uint references;
	atomic_bool freed;
	bool read_only;
	/* For definedness.c: a bit for each byte, and an offset below which all are defined. */
	uint64_t *written;
	_Atomic uint64_t defined_below;
	/* The shadow memory of the last launch, for the next to take. */
	struct shadow *_Atomic spare_shadow;
};

/* The callbacks of struct mica_tool. */
void region_allocated(void *address, uint64_t size, uint32_t flags);
void region_freed(void *address);
void region_reusable(void *address);

/* A reference to the region that contains @address, freed or not; or NULL. */
struct region *region_find(uint64_t address);
/* This accepts NULL. */
void region_put(struct region *region);

#endif
