/* SPDX-License-Identifier: MIT */
/* Whole pages for application memory. */
#ifndef MICA_RUNTIME_MEMORY_PAGES_H
#define MICA_RUNTIME_MEMORY_PAGES_H

#include "runtime/memory/shared_pages.h"

struct pages {
	char *address;
	size_t size;
	struct shared_pages *shared; /* NULL for private ones */
	bool is_huge; /* huge pages have been asked for, where they fit */
	bool is_reused; /* they may hold old contents instead of zeros */
};

/*
 * @size is in whole pages, and @alignment a power of two. No address if the system refuses. New
 * private pages are small until pages_make_huge().
 */
struct pages pages_map(size_t size, size_t alignment, bool shared);
/* The same, but they have never been used. */
struct pages pages_map_zeroed(size_t size, size_t alignment, bool shared);
/* From now on, a first touch takes a whole huge page. */
void pages_make_huge(struct pages *pages);
/* Not for pages over which something else has been mapped. */
void pages_unmap(struct pages pages);
/* Give the contents back to the system and keep the addresses. False if others may still use them. */
bool pages_discard(struct pages pages);

#endif
