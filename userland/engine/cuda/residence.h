/* SPDX-License-Identifier: MIT */
/*
 * Which bytes of a buffer are current on the host, and which on the card. It goes by ranges, so
 * that two devices can work on the two halves of one buffer at once.
 */
#ifndef MICA_ENGINE_CUDA_RESIDENCE_H
#define MICA_ENGINE_CUDA_RESIDENCE_H

#include <stddef.h>

enum side {
	SIDE_HOST = 1 << 0,
	SIDE_CARD = 1 << 1,
};

enum use {
	USE_READ,
	USE_UPDATE,
	USE_OVERWRITE, /* every byte, so the old contents need not move */
};

struct residence {
	/* In order, from offset 0. Neighbours differ in their sides. */
	struct stretch {
		size_t end;
		unsigned int sides;
	} *stretches;
	size_t count;
};

/* Bring @bytes at @offset to @side. Return 0 or a negative errno. */
typedef int residence_move(void *data, size_t offset, size_t bytes, enum side side);

int residence_init(struct residence *residence, size_t bytes, unsigned int sides);
void residence_finish(struct residence *residence);
/* Make the bytes from @start up to @end current on @side and, unless they are only read, there alone. */
int residence_claim(struct residence *residence, size_t start, size_t end, enum side side,
		    enum use use, residence_move *move, void *data);

#endif
