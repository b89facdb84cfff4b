/* SPDX-License-Identifier: MIT */
/*
 * Which bytes of a buffer are current on the host, and which on the card. It goes by ranges, so
 * that two devices can work on the two halves of one buffer at once.
 */
#ifndef MICA_ENGINE_CUDA_COHERENCE_H
#define MICA_ENGINE_CUDA_COHERENCE_H

#include "engine/engine.h"

struct coherence {
	/* In order, from offset 0. Neighbours differ in their sides. */
	struct extent {
		size_t end;
		unsigned int sides;
	} *extents;
	size_t count;
};

/* Bring @bytes at @offset to @side. Return 0 or a negative errno. */
typedef int coherence_move(void *data, size_t offset, size_t bytes, enum side side);

int coherence_init(struct coherence *coherence, size_t bytes, unsigned int sides);
void coherence_finish(struct coherence *coherence);
/* Make the bytes from @start up to @end current on @side and, unless they are only read, there alone. */
int coherence_claim(struct coherence *coherence, size_t start, size_t end, enum side side,
		    enum use use, coherence_move *move, void *data);

#endif
