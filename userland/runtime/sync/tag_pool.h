/* SPDX-License-Identifier: MIT */
/* Timestamp tags, with the host's half of their state, and the pool that recycles them. */
#ifndef MICA_RUNTIME_SYNC_TAG_POOL_H
#define MICA_RUNTIME_SYNC_TAG_POOL_H

#include "batch/tag.h"
#include "runtime/instance.h"
#include "runtime/sync/gate.h"

struct stream;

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
	/* Held, or NULL. It is set before anybody else can see the tag. */
	struct gate *gate;
	/* It depends on a user event or a failure, so even its own stream must look at its status. */
	atomic_bool may_fail;
	bool resettable; /* it is a pool event's, and may be complete only for the moment */
	uint64_t queued; /* in global time, for a profiled event */

	struct tag_pool *pool;
	struct list_head link;
};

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

#endif
