// SPDX-License-Identifier: MIT
#include "runtime/submit/shared_event.h"

#include <string.h>
#include <unistd.h>

#define SLOTS MICA_SHARED_EVENT_SLOTS
#define FULL_RING_WAIT_NS (2 * (uint64_t)NS_PER_SECOND)
#define FULL_RING_PAUSE_US 200

/* The pool's memory. Another process can store anything here, which must not lead outside it. */
struct ring {
	struct mica_timestamp_tag tags[SLOTS];
	atomic_uint latest;
	struct slot {
		atomic_uint pins;
		atomic_uint waits; /* submitted; the tag counts those that have passed */
		atomic_uint has_signal; /* one was submitted, so the tag will complete */
	} slots[SLOTS];
};

static struct ring *ring_of(struct mica_event_pool *pool)
{
	return event_pool_memory(pool, sizeof(struct ring));
}

static unsigned int index_of(const struct ring *ring, const struct mica_event *event)
{
	return event->tag->memory - ring->tags;
}

enum mica_status mica_shared_event_create(struct mica_event_pool **pool)
{
	enum mica_status status = mica_event_pool_create(
		DIV_ROUND_UP(sizeof(struct ring), sizeof(struct mica_timestamp_tag)), true, pool);
	struct mica_event *first;
	struct ring *ring;

	if (status)
		return status;
	ring = ring_of(*pool);
	ring->latest = 0;
	memset(ring->slots, 0, sizeof(ring->slots));
	status = mica_event_create_in_pool(*pool, 0, &first);
	if (status) {
		mica_event_pool_destroy(*pool);
		return status;
	}
	mica_event_signal(first, false);
	ring->slots[0].has_signal = true;
	mica_event_put(first);
	return MICA_OK;
}

enum mica_status mica_shared_event_import(int fd, struct mica_event_pool **pool)
{
	enum mica_status status = mica_event_pool_import(fd, SLOTS, pool);

	if (status || ring_of(*pool))
		return status;
	mica_event_pool_destroy(*pool);
	return MICA_ERROR_INVALID;
}

static enum mica_status open_pinned(struct mica_event_pool *pool, unsigned int index,
				    struct mica_event **event)
{
	enum mica_status status = mica_event_create_in_pool(pool, index, event);

	if (status)
		ring_of(pool)->slots[index].pins--;
	return status;
}

enum mica_status mica_shared_event_begin_wait(struct mica_event_pool *pool,
					      struct mica_event **event)
{
	struct ring *ring = ring_of(pool);

	if (!ring)
		return MICA_ERROR_DEVICE_LOST;
	for (;;) {
		unsigned int index = ring->latest % SLOTS;

		ring->slots[index].pins++;
		if (index == ring->latest % SLOTS)
			return open_pinned(pool, index, event);
		ring->slots[index].pins--;
	}
}

void mica_shared_event_end_wait(struct mica_event_pool *pool, struct mica_event *event,
				bool submitted)
{
	struct ring *ring = ring_of(pool);
	struct slot *slot = &ring->slots[index_of(ring, event)];

	slot->waits += submitted;
	slot->pins--;
	mica_event_put(event);
}

/* Pin slot @index if nobody needs its last signal any more. */
static bool claim(struct ring *ring, unsigned int index)
{
	const struct mica_timestamp_tag *tag = &ring->tags[index];
	struct slot *slot = &ring->slots[index];

	if (slot->pins++ == 0 && index != ring->latest % SLOTS &&
	    (!slot->has_signal || tag_is_complete(tag)) &&
	    slot->waits == streamer_load(&tag->gpu_dependencies))
		return true;
	slot->pins--;
	return false;
}

enum mica_status mica_shared_event_begin_signal(struct mica_event_pool *pool,
						struct mica_event **event)
{
	uint64_t deadline = mica_deadline(FULL_RING_WAIT_NS);
	struct ring *ring = ring_of(pool);

	if (!ring)
		return MICA_ERROR_DEVICE_LOST;
	do {
		for (unsigned int i = 1, latest = ring->latest; i < SLOTS; i++) {
			unsigned int index = (latest + i) % SLOTS;

			if (claim(ring, index)) {
				ring->slots[index].has_signal = false;
				tag_reset(&ring->tags[index]);
				return open_pinned(pool, index, event);
			}
		}
		usleep(FULL_RING_PAUSE_US);
	} while (mica_clock_ns() < deadline);
	return MICA_ERROR_RESOURCES;
}

void mica_shared_event_end_signal(struct mica_event_pool *pool, struct mica_event *event,
				  bool submitted)
{
	struct ring *ring = ring_of(pool);
	unsigned int index = index_of(ring, event);

	if (submitted) {
		ring->slots[index].has_signal = true;
		ring->latest = index;
	}
	ring->slots[index].pins--;
	mica_event_put(event);
}
