// SPDX-License-Identifier: MIT
/*
 * Array libraries free and allocate large temporaries all the time, and faulting in fresh pages
 * takes longer than the kernel that fills them. So the last few mappings are kept for reuse.
 */
#include "runtime/memory/pages.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fork.h"
#include "base/guard.h"
#include "base/macros.h"

#define KEPT_MAPPINGS 16
#define KEPT_BYTES ((size_t)256 << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pages kept[KEPT_MAPPINGS]; /* oldest first */
static size_t kept_count, kept_bytes;

static struct pages remove_kept(size_t index)
{
	struct pages pages = kept[index];

	memmove(&kept[index], &kept[index + 1], (--kept_count - index) * sizeof(*kept));
	kept_bytes -= pages.size;
	return pages;
}

static void release(struct pages pages)
{
	if (pages.shared)
		shared_pages_destroy(pages.shared);
	else
		munmap(pages.address, pages.size);
}

/* The child would copy shared pages that nobody uses. */
static void before_fork(void)
{
	pthread_mutex_lock(&lock);
	for (size_t i = kept_count; i--;)
		if (kept[i].shared)
			release(remove_kept(i));
}

static void after_fork(void)
{
	pthread_mutex_unlock(&lock);
}

__attribute__((constructor(FORK_INNER_LOCK))) static void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork);
}

/* Without a match, as much is given back as is about to be mapped, so the peak does not rise. */
static struct pages reuse(size_t size, size_t alignment, bool shared)
{
	struct pages pages = { 0 };

	guard(mutex, &lock);
	for (size_t i = kept_count; i-- && !pages.address;)
		if (kept[i].size == size && (uintptr_t)kept[i].address % alignment == 0 &&
		    !!kept[i].shared == shared)
			pages = remove_kept(i);
	for (size_t before = kept_bytes;
	     !pages.address && kept_count && before - kept_bytes < size;)
		release(remove_kept(0));
	return pages;
}

static char *map_aligned(size_t size, size_t alignment)
{
	size_t slack = alignment - PAGE_BYTES, before;
	char *map = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);

	if (map == MAP_FAILED)
		return NULL;
	before = -(uintptr_t)map % alignment;
	if (before)
		munmap(map, before);
	if (slack > before)
		munmap(map + before + size, slack - before);
	return map + before;
}

static size_t alignment_for(size_t size, size_t alignment)
{
	return MAX(alignment, size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : PAGE_BYTES);
}

struct pages pages_map_zeroed(size_t size, size_t alignment, bool shared)
{
	struct pages pages = { .address = map_aligned(size, alignment_for(size, alignment)),
			       .size = size,
			       .is_huge = shared || size < HUGE_PAGE_BYTES };

	if (pages.address && shared) {
		pages.shared = shared_pages_create(pages.address, size);
		if (!pages.shared) {
			release(pages);
			pages.address = NULL;
		}
	} else if (pages.address && !pages.is_huge) {
		/* Some systems give huge pages unasked. */
		madvise(pages.address, size, MADV_NOHUGEPAGE);
	}
	return pages;
}

struct pages pages_map(size_t size, size_t alignment, bool shared)
{
	struct pages pages = reuse(size, alignment_for(size, alignment), shared);

	return pages.address || !size ? pages : pages_map_zeroed(size, alignment, shared);
}

void pages_make_huge(struct pages *pages)
{
	if (!pages->is_huge)
		madvise(pages->address, pages->size, MADV_HUGEPAGE);
	pages->is_huge = true;
}

static bool is_reusable(struct pages pages)
{
	return !pages.shared || shared_pages_are_reusable(pages.shared);
}

void pages_unmap(struct pages pages)
{
	if (pages.size > KEPT_BYTES || !is_reusable(pages)) {
		release(pages);
		return;
	}
	guard(mutex, &lock);
	while (kept_count == KEPT_MAPPINGS || kept_bytes + pages.size > KEPT_BYTES)
		release(remove_kept(0));
	pages.is_reused = true;
	kept[kept_count++] = pages;
	kept_bytes += pages.size;
}

bool pages_discard(struct pages pages)
{
	return is_reusable(pages) &&
	       !madvise(pages.address, pages.size, pages.shared ? MADV_REMOVE : MADV_DONTNEED);
}
