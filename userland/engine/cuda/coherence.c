// SPDX-License-Identifier: MIT
#include "engine/cuda/coherence.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/macros.h"

int coherence_init(struct coherence *coherence, size_t bytes, unsigned int sides)
{
	*coherence = (struct coherence){ malloc(sizeof(struct extent)), 1 };
	if (!coherence->extents)
		return -ENOMEM;
	coherence->extents[0] = (struct extent){ bytes, sides };
	return 0;
}

void coherence_finish(struct coherence *coherence)
{
	free(coherence->extents);
}

static void extend(struct coherence *coherence, size_t end, unsigned int sides)
{
	struct extent *last = coherence->count ? &coherence->extents[coherence->count - 1] : NULL;

	if (end <= (last ? last->end : 0))
		return;
	if (last && last->sides == sides)
		last->end = end;
	else
		coherence->extents[coherence->count++] = (struct extent){ end, sides };
}

static unsigned int sides_after(unsigned int sides, enum side side, enum use use)
{
	return use == USE_READ ? sides | side : side;
}

int coherence_claim(struct coherence *coherence, size_t start, size_t end, enum side side,
		    enum use use, coherence_move *move, void *data)
{
	const struct extent *last = &coherence->extents[coherence->count - 1], *at;
	struct coherence next = { 0 };
	bool changes = false;

	for (at = coherence->extents; at <= last && start < end; at++) {
		size_t first = MAX(start, at > coherence->extents ? at[-1].end : 0);
		int error = 0;

		if (first >= MIN(end, at->end))
			continue;
		if (!(at->sides & side) && use != USE_OVERWRITE)
			error = move(data, first, MIN(end, at->end) - first, side);
		if (error)
			return error;
		changes |= sides_after(at->sides, side, use) != at->sides;
	}
	if (!changes)
		return 0;

	next.extents = calloc(coherence->count + 2, sizeof(struct extent));
	if (!next.extents)
		return -ENOMEM;
	for (at = coherence->extents; at <= last; at++) {
		extend(&next, MIN(at->end, start), at->sides);
		extend(&next, MIN(at->end, end), sides_after(at->sides, side, use));
		extend(&next, at->end, at->sides);
	}
	coherence_finish(coherence);
	*coherence = next;
	return 0;
}
