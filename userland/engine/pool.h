/* SPDX-License-Identifier: MIT */
/*
 * The thread pool. Whatever needs threads makes an offer; the pool wakes workers for it, and keeps
 * the number of running threads, the helpers among them, within the topology.
 */
#ifndef MICA_ENGINE_POOL_H
#define MICA_ENGINE_POOL_H

#include <stdalign.h>
#include <stdatomic.h>

#include "base/list.h"
#include "base/lock.h"
#include "engine/engine.h"
#include "engine/workspace.h"

/* How long a thread with nothing to do looks for work before it sleeps. */
#define POOL_SPIN_NS 300000

struct offer {
	struct list_head link; /* empty unless it is on offer */
	/* Called by a worker with the engine's lock held, which it holds again on return. */
	void (*accept)(struct offer *offer, struct engine_thread *thread);
	uint32_t tile_mask;
	enum mica_priority priority;
	unsigned int wanted; /* more workers that it could use */
	bool urgent; /* it is long, so its maker will not be done before a worker arrives */
	uint32_t serial;
};

struct pool_tile {
	/* What idle workers poll, without the lock: POOL_SIGN_* and the serial of the first offer. */
	alignas(CACHE_LINE_BYTES) atomic_uint sign;
	alignas(CACHE_LINE_BYTES) unsigned int wakeups; /* granted, not yet taken; the futex */
	unsigned int shown; /* a copy of the sign, whose own line is usually in a poller's cache */
	unsigned int threads;
	unsigned int started;
	unsigned int awake; /* workers that are not asleep, or have been granted a wakeup */
	unsigned int searching; /* those of them that have no work */
	unsigned int helpers;
	unsigned int first_thread;
	struct engine_thread *spare_helpers;
};

struct engine_thread {
	struct engine *engine;
	struct list_head link;
	struct engine_thread *next_spare;
	unsigned int tile;
	unsigned int slice; /* where it started on its last job */
	unsigned int cpu; /* where it was when it began its work */
	struct workspace workspace;
	_Atomic uint64_t busy_ns[MICA_ENGINE_CLASSES];
	/* Only for a helper. */
	struct engine_channel *channel;
	bool (*done)(const void *data);
	const void *done_data;
};

struct engine {
	/* For everything here and in offers. It is never held while work runs or the device is called. */
	struct mica_lock lock;
	struct list_head offers; /* by priority, then oldest first */
	uint32_t serial;
	unsigned int busy_channels;
	struct list_head threads;
	const struct mica_topology *topology;
	int64_t clock_offset;
	/* An offer lacks a worker, and none is left to wake. */
	alignas(CACHE_LINE_BYTES) atomic_bool oversubscribed;
	struct pool_tile tiles[TOPOLOGY_MAX_TILES];
	/* For each CPU, the threads that began their present work there. */
	uint16_t occupants[CPU_SETSIZE];
};

static inline void pool_lock(struct engine *engine)
{
	mica_lock(&engine->lock);
}

/* Unlock, and bring in workers for the offers as they now stand. */
void pool_unlock(struct engine *engine);

/* The rest need the lock. */
void pool_offer(struct engine *engine, struct offer *offer);
/* Make sure that each tile in @tile_mask has a worker, so that work there can always proceed. */
bool pool_start(struct engine *engine, uint32_t tile_mask);
/* Whether workers and helpers already fill every core. */
bool pool_is_full(const struct engine *engine);
struct engine_thread *pool_add_helper(struct engine *engine);
void pool_remove_helper(struct engine_thread *helper);

#endif
