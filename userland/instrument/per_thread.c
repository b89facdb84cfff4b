// SPDX-License-Identifier: MIT
/* A tool's state for each thread that works on one launch, so that probes need no lock. */
#include <stdatomic.h>
#include <string.h>

#include "instrument/internal.h"

void *per_thread_get(struct per_thread_list *list, size_t size)
{
	struct per_thread *member = list->members;

	while (member && !pthread_equal(member->thread, pthread_self()))
		member = member->next;
	if (member)
		return member;
	/* Every probe writes to it, so it shares no cache line with another's. */
	size = ROUND_UP(size, CACHE_LINE_BYTES);
	member = memset(must_have(aligned_alloc(CACHE_LINE_BYTES, size)), 0, size);
	member->thread = pthread_self();
	while (!atomic_compare_exchange_weak(&list->members, &member->next, member))
		;
	return member;
}

void *per_thread_pop(struct per_thread_list *list)
{
	struct per_thread *member = list->members;

	if (member)
		list->members = member->next;
	return member;
}
