// SPDX-License-Identifier: MIT
#include "api/level_zero/handles.h"

#include <search.h>

#include "base/fork.h"
#include "base/guard.h"

struct _ze_driver_handle_t ze_driver = { .ddi = DDI_HEADER };

/* Applications pass a handle where the API wants an address, so it must be told from any other. */
static void *handles; /* a tsearch() tree */
DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);
static uint64_t last_id;

static int compare_handles(const void *a, const void *b)
{
	return COMPARE((uintptr_t)a, (uintptr_t)b);
}

struct mica_physical_memory *ze_find_physical_memory(const void *pointer)
{
	guard(mutex, &lock);
	ze_physical_mem_handle_t *found = tfind(pointer, &handles, compare_handles);

	return found ? (*found)->memory : NULL;
}

enum mica_status ze_add_physical_memory(ze_physical_mem_handle_t physical)
{
	bool added;

	pthread_mutex_lock(&lock);
	physical->id = ++last_id;
	added = tsearch(physical, &handles, compare_handles);
	pthread_mutex_unlock(&lock);
	if (added)
		return MICA_OK;
	mica_object_put(&physical->memory->object);
	return MICA_ERROR_HOST_MEMORY;
}

void ze_remove_physical_memory(ze_physical_mem_handle_t physical)
{
	pthread_mutex_lock(&lock);
	tdelete(physical, &handles, compare_handles);
	pthread_mutex_unlock(&lock);
	mica_object_put(&physical->memory->object);
}
