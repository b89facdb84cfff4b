// SPDX-License-Identifier: MIT
#include "base/handle_pool.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/fork.h"
#include "base/lock.h"

#define QUARANTINE_BYTES ((size_t)1 << 20)
#define SMALLEST_BYTES ((size_t)64)

/* Not a pthread mutex: it is on the launch path, twice for each event. */
static struct mica_lock lock;
HOLD_ACROSS_FORK(lock, FORK_LEAF_LOCK, mica_lock, mica_unlock)

static struct handle_header *reuse(struct freed_handles *freed, size_t bytes)
{
	struct handle_header *header = NULL;

	mica_lock(&lock);
	if (freed->count > 1 && freed->count * bytes > QUARANTINE_BYTES) {
		header = freed->oldest;
		freed->oldest = header->newer;
		freed->count--;
		/* The next one to be reused was freed long ago, so it is no longer cached. */
		for (size_t at = 0; at < 3 * (size_t)CACHE_LINE_BYTES; at += CACHE_LINE_BYTES)
			prefetch_for_writing((char *)freed->oldest + at);
	}
	mica_unlock(&lock);
	return header;
}

void *mica_handle_allocate(struct handle_pool *pool, size_t size)
{
	unsigned int class =
		sizeof(size_t) * CHAR_BIT - __builtin_clzl(MAX(size, SMALLEST_BYTES) - 1);
	struct handle_header *header;

	if (class >= HANDLE_SIZE_CLASSES)
		return NULL;
	header = reuse(&pool->classes[class], (size_t)1 << class);
	if (!header)
		header = malloc(sizeof(*header) + ((size_t)1 << class));
	if (!header)
		return NULL;
	*header = (struct handle_header){ .home = &pool->classes[class] };
	return memset(header + 1, 0, size);
}

void mica_handle_free(void *object)
{
	struct handle_header *header;
	struct freed_handles *freed;

	if (!object)
		return;
	header = (struct handle_header *)object - 1;
	freed = header->home;
	header->home = NULL;
	mica_lock(&lock);
	if (freed->count++)
		freed->newest->newer = header;
	else
		freed->oldest = header;
	freed->newest = header;
	mica_unlock(&lock);
}
