/* SPDX-License-Identifier: MIT */
/* Timestamp tags, with the host's half of their state, and the pool that recycles them. */
#ifndef MICA_RUNTIME_TAG_POOL_H
#define MICA_RUNTIME_TAG_POOL_H

#include "base/lock.h"
#include "base/list.h"
#include "batch/tag.h"
#include "runtime/object.h"

struct stream;

/*
 * A tag's gate is a hash of the user events that it depends on, however indirectly. Work without a
 * gate is sure to finish, and to succeed. Of two with the same gate, neither can be held up for long
 * once the other can run.
 */
#define GATE_NONE 0
#define GATE_UNKNOWN UINT64_MAX /* it waits for something that cannot be followed */

struct timestamp_tag {
	struct mica_object object; /* the host's references */
	struct mica_timestamp_tag *memory;
	/* The submitted waits for it; memory->gpu_dependencies counts those that have passed. */
	atomic_uint cpu_dependencies;
	/* A waiter was banned, so the counts may never meet. Other waiters hold references. */
	atomic_bool wait_abandoned;
	/* The submission that signals it, where there is one. */
	struct stream *_Atomic stream;
	_Atomic uint64_t sequence;
	uint64_t gate;
	bool resettable; /* it is a pool event's, and may be complete only for the moment */
	uint64_t queued; /* in global time, for a profiled event */

	struct tag_pool *pool;
	struct list_head link;
};

struct tag_pool {
	struct mica_lock lock;
	struct device *device;
	/* The free tag that came back last. A launch and its wait reuse it without the lock. */
	struct timestamp_tag *_Atomic latest;
	struct list_head free;
	struct list_head deferred; /* the host has let go of these, but the device has not */
	struct list_head blocks;
	size_t count;
	bool inherited; /* as in struct instance */
};

void tag_pool_init(struct tag_pool *pool, struct device *device);
/* An incomplete tag with one packet used and one reference, or NULL. */
struct timestamp_tag *tag_pool_take(struct tag_pool *pool);

static inline struct timestamp_tag *tag_get(struct timestamp_tag *tag)
{
	mica_object_get(&tag->object);
	return tag;
}

static inline void tag_put(struct timestamp_tag *tag)
{
	if (tag)
		mica_object_put(&tag->object);
}

uint64_t gate_create(void);
uint64_t gate_mix(uint64_t a, uint64_t b);

static inline uint64_t gate_join(uint64_t a, uint64_t b)
{
	return a == GATE_NONE || a == b ? b : b == GATE_NONE ? a : gate_mix(a, b);
}

#endif
