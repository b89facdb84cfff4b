// SPDX-License-Identifier: MIT
#include "runtime/sync/tag_pool.h"

#include <stdlib.h>

#include "base/streamer_order.h"

/* The pool doubles, in steps between these, so that it needs few buffer objects. */
#define FEWEST_NEW_TAGS 32
#define MOST_NEW_TAGS 8192
/* More than the one that each use can add, so the deferred list drains without being searched. */
#define DEFERRED_CHECKS 2

struct tag_block {
	struct list_head link;
	struct bo *bo;
	struct timestamp_tag tags[];
};

/* No batch will write it or read it again. */
static bool device_is_done_with(const struct timestamp_tag *tag)
{
	return tag_is_complete(tag->memory) &&
	       (tag->wait_abandoned ||
		streamer_load(&tag->memory->gpu_dependencies) == tag->cpu_dependencies);
}

static void release_tag(struct mica_object *object)
{
	struct timestamp_tag *tag = container_of(object, struct timestamp_tag, object);
	struct tag_pool *pool = tag->pool;
	bool done;

	if (pool->inherited)
		return;
	gate_put(tag->gate);
	done = device_is_done_with(tag);
	if (done && !(tag = atomic_exchange(&pool->latest, tag)))
		return;
	guard(mica_lock, &pool->lock);
	if (done)
		list_add(&tag->link, &pool->free);
	else
		list_add_tail(&tag->link, &pool->deferred);
}

static void check_deferred(struct tag_pool *pool)
{
	for (int i = 0; i < DEFERRED_CHECKS && !list_empty(&pool->deferred); i++) {
		struct timestamp_tag *tag =
			list_first_entry(&pool->deferred, struct timestamp_tag, link);

		list_del(&tag->link);
		if (device_is_done_with(tag))
			list_add(&tag->link, &pool->free);
		else
			list_add_tail(&tag->link, &pool->deferred);
	}
}

static void grow(struct tag_pool *pool)
{
	size_t count = MIN(MAX(pool->count, FEWEST_NEW_TAGS), MOST_NEW_TAGS);
	struct tag_block *block = calloc(1, sizeof(*block) + count * sizeof(*block->tags));

	if (!block ||
	    bo_create(pool->transport, count * sizeof(struct mica_timestamp_tag), 0, &block->bo)) {
		free(block);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		block->tags[i].memory = (struct mica_timestamp_tag *)block->bo->map + i;
		tag_init(block->tags[i].memory);
		list_add_tail(&block->tags[i].link, &pool->free);
	}
	list_add(&block->link, &pool->blocks);
	pool->count += count;
}

static struct timestamp_tag *take_free_tag(struct tag_pool *pool)
{
	struct timestamp_tag *tag;

	guard(mica_lock, &pool->lock);
	check_deferred(pool);
	if (list_empty(&pool->free))
		grow(pool);
	if (list_empty(&pool->free))
		return NULL;
	tag = list_first_entry(&pool->free, struct timestamp_tag, link);
	list_del(&tag->link);
	return tag;
}

struct timestamp_tag *tag_pool_take(struct tag_pool *pool)
{
	struct timestamp_tag *tag = atomic_exchange(&pool->latest, NULL) ?: take_free_tag(pool);

	if (!tag)
		return NULL;
	*tag = (struct timestamp_tag){ .memory = tag->memory, .pool = pool };
	mica_object_init(&tag->object, release_tag);
	tag_reset(tag->memory);
	tag->memory->packets_used = 1;
	tag->memory->gpu_dependencies = 0;
	return tag;
}
