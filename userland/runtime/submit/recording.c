// SPDX-License-Identifier: MIT
#include "runtime/submit/recording.h"

#include <stdalign.h>
#include <stdlib.h>

#define BLOCK_BYTES ((size_t)8 << 10)
#define MOST_SPARE_BYTES (32 * BLOCK_BYTES)
#define FEWEST_HOLDS 64
/* A ring that a burst has made larger than this is freed when it is empty. */
#define KEPT_HOLDS 16384

struct data_block {
	struct list_head link;
	uint64_t sequence; /* of the last submission that may use it */
	size_t size;
	alignas(MICA_KERNEL_ALIGNMENT) char data[];
};

void recording_init(struct recording *recording, struct batch_pool *pool)
{
	*recording = (struct recording){ 0 };
	batch_init(&recording->batch, pool);
	list_init(&recording->blocks);
	list_init(&recording->spare_blocks);
}

void recording_finish(struct recording *recording)
{
	struct data_block *block, *next;

	for (size_t i = 0; i < recording->hold_count; i++)
		mica_object_put(recording_hold_at(recording, i)->object);
	list_for_each_entry_safe(block, next, &recording->blocks, link)
		free(block);
	list_for_each_entry_safe(block, next, &recording->spare_blocks, link)
		free(block);
	free(recording->holds);
	batch_finish(&recording->batch);
}

static bool add_block(struct recording *recording, size_t bytes)
{
	struct data_block *block;

	if (bytes <= BLOCK_BYTES && recording->spare_bytes) {
		block = list_first_entry(&recording->spare_blocks, struct data_block, link);
		list_del(&block->link);
		recording->spare_bytes -= block->size;
	} else {
		bytes = MAX(bytes, BLOCK_BYTES);
		block = aligned_alloc(alignof(struct data_block), sizeof(*block) + bytes);
		if (!block)
			return false;
		block->size = bytes;
	}
	list_add_tail(&block->link, &recording->blocks);
	recording->cursor = block->data;
	recording->limit = block->data + block->size;
	return true;
}

static bool grow_holds(struct recording *recording, size_t needed)
{
	size_t capacity = FEWEST_HOLDS;
	struct hold *holds;

	while (capacity < needed)
		capacity *= 2;
	holds = reallocarray(NULL, capacity, sizeof(*holds));
	if (!holds)
		return false;
	for (size_t i = 0; i < recording->hold_count; i++)
		holds[i] = *recording_hold_at(recording, i);
	free(recording->holds);
	recording->holds = holds;
	recording->first_hold = 0;
	recording->hold_capacity = capacity;
	return true;
}

bool recording_reserve(struct recording *recording, const struct recording_room *room)
{
	size_t holds = recording->hold_count + room->holds;

	if (room->bytes) {
		if ((size_t)(recording->limit - recording->cursor) < room->bytes &&
		    !add_block(recording, room->bytes))
			return false;
		container_of(recording->blocks.prev, struct data_block, link)->sequence =
			recording->sequence;
	}
	return (holds <= recording->hold_capacity || grow_holds(recording, holds)) &&
	       !batch_reserve(&recording->batch, room->dwords);
}

static void retire_blocks(struct recording *recording, uint64_t completed)
{
	struct data_block *block, *next;

	list_for_each_entry_safe(block, next, &recording->blocks, link) {
		if (block->sequence > completed)
			return;
		if (block->link.next == &recording->blocks) {
			recording->cursor = block->data;
			return;
		}
		list_del(&block->link);
		if (recording->spare_bytes + block->size > MOST_SPARE_BYTES) {
			free(block);
		} else {
			list_add(&block->link, &recording->spare_blocks);
			recording->spare_bytes += block->size;
		}
	}
}

size_t recording_retire(struct recording *recording, uint64_t completed,
			struct mica_object **objects, size_t capacity)
{
	size_t count = 0;

	retire_blocks(recording, completed);
	while (count < MIN(capacity, recording->hold_count) &&
	       recording_hold_at(recording, count)->sequence <= completed) {
		objects[count] = recording_hold_at(recording, count)->object;
		count++;
	}
	recording->first_hold += count;
	recording->hold_count -= count;
	if (!recording->hold_count && recording->hold_capacity > KEPT_HOLDS) {
		free(recording->holds);
		recording->holds = NULL;
		recording->hold_capacity = 0;
	}
	return count;
}
