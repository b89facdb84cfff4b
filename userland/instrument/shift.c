// SPDX-License-Identifier: MIT
#include "instrument/shift.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "instrument/journal.h"

void *shift_join(struct shift *shift, size_t size)
{
	struct shift_member *member = shift->members;

	while (member && !pthread_equal(member->thread, pthread_self()))
		member = member->next;
	if (member)
		return member;
	/* Every probe writes to it, so it shares no cache line with another's. */
	size = ROUND_UP(size, CACHE_LINE_BYTES);
	member = memset(must_have(aligned_alloc(CACHE_LINE_BYTES, size)), 0, size);
	member->thread = pthread_self();
	while (!atomic_compare_exchange_weak(&shift->members, &member->next, member))
		;
	return member;
}

void *shift_dismiss(struct shift *shift)
{
	struct shift_member *member = shift->members;

	if (member)
		shift->members = member->next;
	return member;
}
