/* SPDX-License-Identifier: MIT */
/* Memory that the card can reach. struct engine_memory_ops documents these. */
#ifndef MICA_ENGINE_CUDA_MEMORY_H
#define MICA_ENGINE_CUDA_MEMORY_H

#include "engine/engine.h"

/* Pinning waits until the card has its first queue, so that programs for the CPU never open it. */
int card_memory_create(const struct engine_memory_desc *desc, void **result, void **address);
void card_memory_destroy(void *memory);
/* It fails if there is no room, because a kernel would fault in memory that is not pinned. */
int card_memory_start_pinning(void);
uint64_t card_memory_used(void);
enum engine_memory_kind card_memory_kind_at(const void *address);
void *card_memory_mirror(const void *address);
int card_memory_claim(const struct engine_range *range, enum side side);
const void *card_memory_describe(const struct mica_image_descriptor *image, enum side side);

#endif
