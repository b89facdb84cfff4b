// SPDX-License-Identifier: MIT
#include "runtime/memory/coherence.h"

#include <string.h>

#include "engine/list.h"
#include "runtime/instance.h"

/* Until an engine has memory of its own in use, this costs one load. */
#define for_each_memory(i)                                                      \
	for (unsigned int i = 0; engine_memory_in_use && i < ENGINE_COUNT; i++) \
		if (engine_list[i]->memory)

void *mica_host_address(const void *address)
{
	for_each_memory(i)
		address = engine_list[i]->memory->mirror(address);
	return (void *)address;
}

const struct engine_memory_ops *coherence_owner(const void *address)
{
	for_each_memory(i)
		if (engine_list[i]->memory->kind_at(address))
			return engine_list[i]->memory;
	return NULL;
}

enum mica_status mica_memory_store(void *to, const void *from, size_t size)
{
	const struct engine_memory_ops *owner = coherence_owner(to);
	const struct engine_range range = { to, size, USE_OVERWRITE };

	if (owner && owner->kind_at(to) >= ENGINE_MEMORY_DEVICE)
		return status_from_errno(owner->claim(&range, SIDE_DEVICE) ?:
						 owner->copy(to, from, size));
	memcpy(to, from, size);
	return MICA_OK;
}

int coherence_claim_for_host(const struct engine_range *range)
{
	const struct engine_memory_ops *owner = coherence_owner(range->address);

	return owner ? owner->claim(range, SIDE_HOST) : 0;
}

/* A host function has no way to fail, and the host must not go on with stale bytes. */
void coherence_fetch(void *range)
{
	for_each_memory(i)
		if (engine_list[i]->memory->claim(range, SIDE_HOST))
			engine_list[i]->lose();
}

int coherence_lend_to_host(struct job *job, const struct mica_work *work)
{
	int error = 0;

	for_each_memory(i)
		error = error ?: engine_list[i]->memory->lend_to_host(job, work);
	return error;
}
