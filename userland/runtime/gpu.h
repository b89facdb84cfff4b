/* SPDX-License-Identifier: MIT */
/* The device as applications see it: the whole CPU, one of its tiles, or a card. */
#ifndef MICA_RUNTIME_GPU_H
#define MICA_RUNTIME_GPU_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "engine/cuda/card.h"
#include "runtime/status.h"

#define MICA_MAX_LOCAL_BYTES (1u << 20)
#define MICA_MAX_ARGUMENT_BYTES 4096

struct mica_gpu {
	const struct card *card; /* NULL for the CPU */
	struct mica_gpu *parent; /* NULL for the whole device */
	struct mica_gpu *tiles; /* of the whole device; a tile has none */
	unsigned int tile_count; /* at least 1 for the whole device, 0 for a tile */
	unsigned int tile_index;
	uint32_t tile_mask; /* the tiles that run its commands */
	unsigned int threads; /* compute units, and the most groups in a cooperative launch */
	unsigned int isa; /* the enum mica_isa that kernels are built for */
	unsigned int vector_bytes;
	unsigned int clock_mhz;
	unsigned int max_group_items, max_group_depth; /* the second bounds the last dimension */
	unsigned int local_bytes; /* the most for a group */
	char cpu_name[64]; /* or the card's */
	const char *transport; /* "drm" or "embedded" */
	bool has_module; /* sync files and dma-bufs work */
	uint64_t memory_bytes;
	uint64_t max_allocation_bytes;
	uint64_t cache_bytes; /* the last level */
	uint64_t ticks_per_second; /* of timestamps */
};

/*
 * The whole CPU, opened by the first call, and valid for the life of the process. If it cannot
 * be opened, the cause is printed once and the result is NULL. No thread starts before the first
 * queue. After a fork, older queues, lists and events give MICA_ERROR_DEVICE_LOST; new ones work.
 */
struct mica_gpu *mica_gpu_get(void);

/* The device's 64-bit timestamp and CLOCK_MONOTONIC or CLOCK_MONOTONIC_RAW, at one instant. */
enum mica_status mica_gpu_timestamp(struct mica_gpu *gpu, clockid_t clock, uint64_t *ticks,
				    uint64_t *host_ns);
/* Ticks as nanoseconds on the device's clock, which is that of mica_event_times(). */
uint64_t mica_gpu_ticks_to_ns(const struct mica_gpu *gpu, uint64_t ticks);

/* The time that this process has kept one class of engine busy, averaged over the threads. */
uint64_t mica_gpu_busy_ns(const struct mica_gpu *gpu, bool copy_engine);

/* MICA_OK or MICA_ERROR_DEVICE_LOST. */
enum mica_status mica_gpu_status(const struct mica_gpu *gpu);

#endif
