// SPDX-License-Identifier: MIT
/* Freed memory is held back for a while, so that the tool can tell a use after the free. */
#include "runtime/tool.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/fork.h"
#include "base/list.h"

/* What freed memory may cost while it is held back. Addresses alone count for a little. */
#define QUARANTINE_BYTES ((size_t)8 << 20)
#define RECORD_BYTES 512

struct held_back {
	struct list_head link;
	void *address, *memory;
	void (*destroy)(void *memory);
	size_t cost;
};

const struct mica_tool *attached_tool;

DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);
static struct list_head quarantine = LIST_INITIALIZER(quarantine);
static size_t quarantine_cost;

static void let_go(void *address, void *memory, void (*destroy)(void *memory))
{
	if (attached_tool->memory_reusable)
		attached_tool->memory_reusable(address);
	destroy(memory);
}

void tool_memory_freed(void *address, size_t size, size_t resident_bytes,
		       void (*destroy)(void *memory), void *memory)
{
	struct list_head expired = LIST_INITIALIZER(expired);
	struct held_back *entry = NULL, *next;

	if (attached_tool->memory_freed) {
		attached_tool->memory_freed(address);
		entry = resident_bytes < QUARANTINE_BYTES ? malloc(sizeof(*entry)) : NULL;
	}
	if (!entry) {
		let_go(address, memory, destroy);
		return;
	}
	*entry = (struct held_back){
		.address = address,
		.memory = memory,
		.destroy = destroy,
		.cost = RECORD_BYTES + resident_bytes + size / PAGE_BYTES,
	};
	pthread_mutex_lock(&lock);
	list_add_tail(&entry->link, &quarantine);
	quarantine_cost += entry->cost;
	while (quarantine_cost > QUARANTINE_BYTES) {
		entry = list_first_entry(&quarantine, struct held_back, link);
		quarantine_cost -= entry->cost;
		list_move_tail(&entry->link, &expired);
	}
	pthread_mutex_unlock(&lock);
	list_for_each_entry_safe(entry, next, &expired, link) {
		let_go(entry->address, entry->memory, entry->destroy);
		free(entry);
	}
}
