// SPDX-License-Identifier: MIT
/* Telling a tool about programs and memory. */
#include "runtime/tool.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/fork.h"
#include "base/list.h"
#include "runtime/memory.h"
#include "runtime/program.h"

/* What freed memory may cost while it is held back. Addresses alone count for a little. */
#define QUARANTINE_BYTES ((size_t)8 << 20)
#define RECORD_BYTES 512

struct held_back {
	struct list_head link;
	struct mica_memory *memory;
	void (*destroy)(struct mica_memory *memory);
	size_t cost;
};

const struct mica_tool *attached_tool;

DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);
static struct list_head quarantine = LIST_INITIALIZER(quarantine);
static size_t quarantine_cost;

bool tool_program_built(struct mica_program *program)
{
	const struct mica_tool_program *table =
		mica_program_symbol(program, "", MICA_PROBES_SYMBOL);

	if (!table)
		return false;
	program->for_tool = *table;
	if (attached_tool->program_built)
		attached_tool->program_built(&program->for_tool);
	return true;
}

void tool_program_unloading(struct mica_program *program)
{
	if (attached_tool->program_unloading)
		attached_tool->program_unloading(&program->for_tool);
}

void tool_memory_allocated(const struct mica_memory *memory)
{
	if (attached_tool->memory_allocated)
		attached_tool->memory_allocated(memory->address, memory->desc.size,
						memory->desc.read_only ? MICA_MEMORY_IS_READ_ONLY :
									 0);
}

static void let_go(struct mica_memory *memory, void (*destroy)(struct mica_memory *memory))
{
	if (attached_tool->memory_reusable)
		attached_tool->memory_reusable(memory->address);
	destroy(memory);
}

void tool_memory_freed(struct mica_memory *memory, size_t resident_bytes,
		       void (*destroy)(struct mica_memory *memory))
{
	struct list_head expired = LIST_INITIALIZER(expired);
	struct held_back *entry = NULL, *next;

	if (attached_tool->memory_freed) {
		attached_tool->memory_freed(memory->address);
		entry = resident_bytes < QUARANTINE_BYTES ? malloc(sizeof(*entry)) : NULL;
	}
	if (!entry) {
		let_go(memory, destroy);
		return;
	}
	*entry = (struct held_back){
		.memory = memory,
		.destroy = destroy,
		.cost = RECORD_BYTES + resident_bytes + memory->desc.size / PAGE_BYTES,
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
		let_go(entry->memory, entry->destroy);
		free(entry);
	}
}
