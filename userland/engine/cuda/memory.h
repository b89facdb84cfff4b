/* SPDX-License-Identifier: MIT */
/* Memory that the card can reach. Its addresses and the host's lie in one space, and never clash. */
#ifndef MICA_ENGINE_CUDA_MEMORY_H
#define MICA_ENGINE_CUDA_MEMORY_H

#include <stdatomic.h>

#include "abi/image.h"
#include "engine/cuda/residence.h"

enum card_memory_kind {
	CARD_MEMORY_NONE, /* the card cannot reach it, but its driver can copy it */
	CARD_MEMORY_PINNED, /* pages of the host */
	CARD_MEMORY_MANAGED, /* the driver moves its pages to whichever side touches them */
	CARD_MEMORY_DEVICE,
	/* Device memory with a twin on the host. Commands name the first, and claim what they use. */
	CARD_MEMORY_BUFFER,
};

struct card_memory_desc {
	enum card_memory_kind kind;
	size_t size;
	size_t alignment;
	/* The caller's: pages to pin, a buffer's twin, or device memory that exists already. */
	void *given;
	bool twin_has_contents;
};

struct card_memory;

/* A part of a buffer that a command uses. */
struct card_range {
	const void *address;
	size_t size;
	enum use use;
};

/* Pinning waits until the card has its first queue, so that programs for the CPU never open it. */
int card_memory_create(const struct card_memory_desc *desc, struct card_memory **result,
		       void **address);
void card_memory_destroy(struct card_memory *memory);
void card_memory_start_pinning(void);
/* Other pages have been mapped in place of those that were pinned. */
void card_memory_pin_again(struct card_memory *memory);

/* Whether any device memory was ever allocated. If not, the host can use every address. */
extern atomic_bool card_memory_in_use;

enum card_memory_kind card_memory_kind_at(const void *address);
/* The twin of an @address in a buffer. Any other is returned as it is. */
void *card_memory_twin(const void *address);
/* Make @range current on @side, which may wait for a copy. Outside a buffer it does nothing. */
int card_memory_claim(const struct card_range *range, enum side side);
/*
 * A copy of @image that a kernel on @side can read, and that names the pixels as it finds them. It
 * lasts as long as they do. NULL if the card cannot reach them, or memory is lacking.
 */
const void *card_memory_describe(const struct mica_image_descriptor *image, enum side side);

#endif
