/* SPDX-License-Identifier: MIT */
/* Whole pages for application memory. */
#ifndef MICA_RUNTIME_PAGES_H
#define MICA_RUNTIME_PAGES_H

#include <stdbool.h>
#include <stddef.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* @size is in whole pages, and @alignment a power of two. NULL if the system refuses. */
void *pages_map(size_t size, size_t alignment);
/* For what pages_map() gave, unless something else has been mapped over it. */
void pages_unmap(void *address, size_t size);

#endif
