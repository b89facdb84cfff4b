/* SPDX-License-Identifier: MIT */
/* The CPU engine: threads that execute the work in contexts' rings. */
#ifndef MICA_ENGINE_ENGINE_H
#define MICA_ENGINE_ENGINE_H

#include <stdbool.h>

#include "abi/binary.h"
#include "abi/dispatch.h"
#include "engine/cuda/memory.h"
#include "engine/topology.h"
#include "uapi/mica_work.h"

struct card_kernel;
struct engine;
/* The engine's side of one ring. Its work runs in order, each piece on as many threads as pay. */
struct engine_channel;
struct engine_thread;

/* What mica_walker.kernel points to, unless the walker is native. */
struct engine_kernel {
	mica_kernel_entry *entry;
	const struct mica_kernel_info *info;
	/* If set, the launch is empty unless *launch_count > launch_index. */
	const uint32_t *launch_count;
	uint32_t launch_index;
	/* What its arguments name of buffers that a card may use. */
	uint32_t range_count;
	const struct card_range *ranges;
	/* The code, for the CUDA engine. */
	struct card_kernel *card;
};

/* Calls for one channel never overlap, and come with no lock of the engine held. */
struct engine_channel_ops {
	/* Have the streamer collect the ring's completions. */
	void (*completed)(void *data);
	/* Work could not be done, so the ring must be cancelled. The cause has been printed. */
	void (*failed)(void *data);
	/* The ring's cancel flag is set, and no thread will touch its work again. */
	void (*cancelled)(void *data);
	/* Around a kernel that prints. The first returns its buffer, or NULL without memory. */
	void *(*begin_printing)(void *data);
	void (*end_printing)(void *data);
};

struct engine_channel_config {
	struct mica_work_ring *ring;
	enum mica_engine_class engine_class;
	enum mica_priority priority;
	uint32_t tile_mask;
	const struct engine_channel_ops *ops;
	void *data;
};

/* An engine lasts as long as the process. Global time is CLOCK_MONOTONIC plus @clock_offset. */
struct engine *engine_create(const struct mica_topology *topology, int64_t clock_offset);
/* NULL if memory or threads are lacking. */
struct engine_channel *engine_channel_create(struct engine *engine,
					     const struct engine_channel_config *config);
/* Whether it was cancelled and its last driver has gone. Then only a kick still reads the ring. */
bool engine_channel_has_ended(struct engine_channel *channel);
/* It must have ended, have no helper, and get no more kicks. */
void engine_channel_destroy(struct engine_channel *channel);
/* The ring has new work, or was cancelled. This takes only the engine's own lock. */
void engine_channel_kick(struct engine_channel *channel);

/* Whether the launch is sure to end, and sooner than another thread could join it. */
bool engine_launch_is_brief(const struct mica_kernel_info *info, const uint64_t global[3]);

/*
 * Lend the calling thread to @channel, where it stands in for one worker. It runs the channel's work
 * until @done, which must be quick and take no lock, or until there has been none for a while. That
 * work must come no later than what the caller waits for, and be brief unless the wait is unbounded.
 * @helper is NULL or from engine_help_begin(), and is ended. Return false if no help is wanted.
 */
bool engine_help(struct engine_channel *channel, struct engine_thread *helper,
		 bool (*done)(const void *data), const void *data);
/* Promise help before submitting, so that no worker is woken. NULL means that none is wanted. */
struct engine_thread *engine_help_begin(struct engine_channel *channel);
/* Take the promise back. */
void engine_help_end(struct engine_thread *helper);

/*
 * Wait for a moment at which no work runs, and keep it so until engine_resume(). Work that has not
 * reached a ring is no obstacle. False if @deadline passes first. The engine's lock is held
 * meanwhile, so the caller must not use the device.
 */
bool engine_pause(struct engine *engine, uint64_t deadline);
void engine_resume(struct engine *engine);

/* Summed over the threads of the tiles in @tile_mask. */
uint64_t engine_busy_ns(struct engine *engine, uint32_t tile_mask,
			enum mica_engine_class engine_class);

#endif
