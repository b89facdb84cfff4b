// SPDX-License-Identifier: MIT
#include "engine/cuda/residence.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/macros.h"

int residence_init(struct residence *residence, size_t bytes, unsigned int sides)
{
	*residence = (struct residence){ malloc(sizeof(struct stretch)), 1 };
	if (!residence->stretches)
		return -ENOMEM;
	residence->stretches[0] = (struct stretch){ bytes, sides };
	return 0;
}

void residence_finish(struct residence *residence)
{
	free(residence->stretches);
}

static void extend(struct residence *residence, size_t end, unsigned int sides)
{
	struct stretch *last =
		residence->count ? &residence->stretches[residence->count - 1] : NULL;

	if (end <= (last ? last->end : 0))
		return;
	if (last && last->sides == sides)
		last->end = end;
	else
		residence->stretches[residence->count++] = (struct stretch){ end, sides };
}

static unsigned int sides_after(unsigned int sides, enum side side, enum use use)
{
	return use == USE_READ ? sides | side : side;
}

int residence_claim(struct residence *residence, size_t start, size_t end, enum side side,
		    enum use use, residence_move *move, void *data)
{
	const struct stretch *last = &residence->stretches[residence->count - 1], *at;
	struct residence next = { 0 };
	bool changes = false;

	for (at = residence->stretches; at <= last && start < end; at++) {
		size_t first = MAX(start, at > residence->stretches ? at[-1].end : 0);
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

	next.stretches = calloc(residence->count + 2, sizeof(struct stretch));
	if (!next.stretches)
		return -ENOMEM;
	for (at = residence->stretches; at <= last; at++) {
		extend(&next, MIN(at->end, start), at->sides);
		extend(&next, MIN(at->end, end), sides_after(at->sides, side, use));
		extend(&next, at->end, at->sides);
	}
	residence_finish(residence);
	*residence = next;
	return 0;
}
