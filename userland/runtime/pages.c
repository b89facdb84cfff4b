// SPDX-License-Identifier: MIT
/*
 * Array libraries free and allocate large temporaries all the time, and faulting in fresh pages
 * takes longer than the kernel that fills them. So the last few mappings are kept for reuse.
 */
#include "runtime/pages.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fork.h"
#include "base/macros.h"

#define KEPT_MAPPINGS 16
#define KEPT_BYTES ((size_t)256 << 20)

struct mapping {
	void *address;
	size_t size;
};

DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);
static struct mapping kept[KEPT_MAPPINGS]; /* oldest first */
static size_t kept_count, kept_bytes;

static struct mapping remove_kept(size_t index)
{
	struct mapping mapping = kept[index];

	memmove(&kept[index], &kept[index + 1], (--kept_count - index) * sizeof(*kept));
	kept_bytes -= mapping.size;
	return mapping;
}

static void unmap_oldest(void)
{
	struct mapping oldest = remove_kept(0);

	munmap(oldest.address, oldest.size);
}

/* Without a match, as much is given back as is about to be mapped, so the peak does not rise. */
static void *reuse(size_t size, size_t alignment)
{
	void *address = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = kept_count; i-- && !address;)
		if (kept[i].size == size && (uintptr_t)kept[i].address % alignment == 0)
			address = remove_kept(i).address;
	for (size_t before = kept_bytes; !address && kept_count && before - kept_bytes < size;)
		unmap_oldest();
	pthread_mutex_unlock(&lock);
	return address;
}

void *pages_map(size_t size, size_t alignment)
{
	bool huge = size >= HUGE_PAGE_BYTES;
	size_t slack, before;
	char *map;

	alignment = MAX(alignment, huge ? HUGE_PAGE_BYTES : PAGE_BYTES);
	map = reuse(size, alignment);
	if (map || !size)
		return map;

	slack = alignment - PAGE_BYTES;
	map = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (map == MAP_FAILED)
		return NULL;
	before = -(uintptr_t)map % alignment;
	if (before)
		munmap(map, before);
	if (slack > before)
		munmap(map + before + size, slack - before);
	if (huge)
		madvise(map + before, size, MADV_HUGEPAGE);
	return map + before;
}

void pages_unmap(void *address, size_t size)
{
	if (size > KEPT_BYTES) {
		munmap(address, size);
		return;
	}
	pthread_mutex_lock(&lock);
	while (kept_count == KEPT_MAPPINGS || kept_bytes + size > KEPT_BYTES)
		unmap_oldest();
	kept[kept_count++] = (struct mapping){ address, size };
	kept_bytes += size;
	pthread_mutex_unlock(&lock);
}
