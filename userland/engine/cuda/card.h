/* SPDX-License-Identifier: MIT */
/*
 * The NVIDIA card that the CUDA engine drives: the first that the driver shows. Functions of this
 * engine that can fail return 0 or a negative errno.
 */
#ifndef MICA_ENGINE_CUDA_CARD_H
#define MICA_ENGINE_CUDA_CARD_H

#include <stdbool.h>
#include <stdint.h>

#include "uapi/mica_work.h"

#define CARD_CACHE_LINE_BYTES 128

struct card {
	char name[64];
	unsigned int multiprocessors;
	unsigned int clock_mhz, memory_clock_mhz;
	unsigned int memory_bus_bits;
	unsigned int cache_bytes;
	unsigned int local_bytes; /* the most for one group */
	bool corrects_errors;
	uint64_t memory_bytes;
};

/*
 * NULL if there is no card, or after printing why the one that is there cannot be used. Without
 * NVIDIA's kernel driver this costs one system call, and loads nothing.
 */
const struct card *card_find(void);
/* A fault on the card, or a fork, ends all use of it by this process. */
bool card_is_lost(void);
void card_lose(void);
/* The bytes of its memory that no process has. */
uint64_t card_free_bytes(void);
/* The time for which this process has had work of one class on the card, summed over its channels. */
uint64_t card_busy_ns(enum mica_engine_class engine_class);

#endif
