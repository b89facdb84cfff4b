/* SPDX-License-Identifier: MIT */
/* Pages that lie in a memfd from the start, so that an export has nothing to move. */
#ifndef MICA_RUNTIME_MEMORY_SHARED_PAGES_H
#define MICA_RUNTIME_MEMORY_SHARED_PAGES_H

#include <stdbool.h>
#include <stddef.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

struct shared_pages;

/*
 * Take over a fresh private mapping, and put a file in its place. If the process can have no file,
 * the pages stay private and cannot be exported. On NULL the caller unmaps them.
 */
struct shared_pages *shared_pages_create(void *address, size_t size);
/* Processes that have imported the pages keep them. */
void shared_pages_destroy(struct shared_pages *pages);
/*
 * A descriptor that stands for the @size bytes at @start, or -1. It belongs to the pages, and later
 * calls give the same one.
 */
int shared_pages_export(struct shared_pages *pages, const void *start, size_t size);
/* Whether they are in a file that no other process has been given, and so can serve again. */
bool shared_pages_are_reusable(const struct shared_pages *pages);

#endif
