/* SPDX-License-Identifier: MIT */
/*
 * Memory for the objects that an API hands out as handles. It never goes back to the system, so a
 * handle that an application has destroyed can still be looked at, and refused. A freed object keeps
 * its bytes, and is reused only for the same pool and after 1 MiB of others have been freed. A pool
 * thus takes at most that much more than its objects did at their peak, for each size.
 */
#ifndef MICA_BASE_HANDLE_POOL_H
#define MICA_BASE_HANDLE_POOL_H

#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>

/* Sizes are rounded up to powers of two. */
#define HANDLE_SIZE_CLASSES 48

struct freed_handles {
	struct handle_header *oldest, *newest;
	size_t count;
};

/* Zeroed, it is ready. */
struct handle_pool {
	struct freed_handles classes[HANDLE_SIZE_CLASSES];
};

/* It lies just before each object. */
struct handle_header {
	alignas(max_align_t) struct freed_handles *home; /* NULL while it is freed */
	struct handle_header *newer;
};

/* The header of a static object, at file scope. */
#define STATIC_HANDLE_HEADER { .home = &(struct freed_handles){ 0 } }

/* Zeroed, or NULL. */
void *mica_handle_allocate(struct handle_pool *pool, size_t size);
/* @object may be NULL. */
void mica_handle_free(void *object);

static inline bool mica_handle_is_live(const void *object)
{
	return ((const struct handle_header *)object - 1)->home;
}

#endif
