// SPDX-License-Identifier: MIT
#include "runtime/tag_pool.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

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

uint64_t gate_create(void)
{
	static _Atomic uint64_t gates;

	return ++gates;
}

uint64_t gate_mix(uint64_t a, uint64_t b)
{
	const uint64_t pair[] = { MIN(a, b), MAX(a, b) };

	return pair[1] == GATE_UNKNOWN ? GATE_UNKNOWN : XXH3_64bits(pair, sizeof(pair));
}

void tag_pool_init(struct tag_pool *pool, struct device *device)
{
	*pool = (struct tag_pool){ .device = device };
	list_init(&pool->free);
	list_init(&pool->deferred);
	list_init(&pool->blocks);
}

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
	done = device_is_done_with(tag);
	if (done && !(tag = atomic_exchange(&pool->latest, tag)))
		return;
	mica_lock(&pool->lock);
	if (done)
		list_add(&tag->link, &pool->free);
	else
		list_add_tail(&tag->link, &pool->deferred);
	mica_unlock(&pool->lock);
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
	    bo_create(pool->device, count * sizeof(struct mica_timestamp_tag), 0, &block->bo)) {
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
	struct timestamp_tag *tag = NULL;

	mica_lock(&pool->lock);
	check_deferred(pool);
	if (list_empty(&pool->free))
		grow(pool);
	if (!list_empty(&pool->free)) {
		tag = list_first_entry(&pool->free, struct timestamp_tag, link);
		list_del(&tag->link);
	}
	mica_unlock(&pool->lock);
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
