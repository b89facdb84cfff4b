// SPDX-License-Identifier: MIT
/* Physical memory: a file that virtual memory maps. */
#include <pthread.h>
#include <stdlib.h>

#include "base/fork.h"
#include "level_zero/handles.h"

/* Applications pass a handle where the API wants an address, so it must be told from any other. */
static struct list_head handles = LIST_INITIALIZER(handles);
DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);
static uint64_t last_id;

struct mica_physical_memory *ze_find_physical_memory(const void *pointer)
{
	struct mica_physical_memory *found = NULL;
	ze_physical_mem_handle_t physical;

	pthread_mutex_lock(&lock);
	list_for_each_entry(physical, &handles, link)
		if (physical == pointer)
			found = physical->memory;
	pthread_mutex_unlock(&lock);
	return found;
}

ze_result_t zePhysicalMemCreate(ze_context_handle_t context, ze_device_handle_t device,
				ze_physical_mem_desc_t *desc, ze_physical_mem_handle_t *handle)
{
	const ze_external_memory_export_desc_t *export;
	const ze_external_memory_import_fd_t *import;
	ze_physical_mem_handle_t physical;
	enum mica_status status;
	ze_result_t result;
	bool on_host;

	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(handle);
	on_host = desc->flags & CURRENT_PHYSICAL_MEM_ON_HOST;
	REQUIRE(device || on_host, INVALID_NULL_HANDLE, "device is null");
	REQUIRE(on_host || !device->gpu->card, UNSUPPORTED_FEATURE,
		"an NVIDIA device has no virtual memory");
	export = ze_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
	import = ze_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
	REQUIRE(!import || import->fd >= 0, INVALID_ARGUMENT, "%d is not an open file", import->fd);
	REQUIRE(!import || !mica_memory_lead_in(import->fd), UNSUPPORTED_ALIGNMENT,
		"the memory does not start at a page: allocate it with an export descriptor");
	result = ze_check_pages(context, desc->size) ?:
			 ze_check_external_types((export ? export->flags : 0) |
						 (import ? import->flags : 0));
	if (result)
		return result;
	physical = malloc(sizeof(*physical));
	REQUIRE_MEMORY(physical);
	status = mica_physical_create(on_host ? NULL : device->gpu, desc->size,
				      import ? import->fd : -1, &physical->memory);
	if (status) {
		free(physical);
		return ze_failure(status);
	}
	pthread_mutex_lock(&lock);
	physical->id = ++last_id;
	list_add_tail(&physical->link, &handles);
	pthread_mutex_unlock(&lock);
	*handle = physical;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zePhysicalMemDestroy(ze_context_handle_t context, ze_physical_mem_handle_t physical)
{
	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(physical);
	pthread_mutex_lock(&lock);
	list_del(&physical->link);
	pthread_mutex_unlock(&lock);
	mica_object_put(&physical->memory->object);
	free(physical);
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zePhysicalMemGetProperties(ze_context_handle_t context,
					    ze_physical_mem_handle_t physical,
					    struct current_physical_memory *properties)
{
	ze_external_memory_export_fd_t *export;

	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(physical);
	REQUIRE_POINTER(properties);
	FILL(properties, .id = physical->id, .size = physical->memory->size);
	export = ze_find_in_chain(properties->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
	return export ? ze_export_descriptor(physical, export) : ZE_RESULT_SUCCESS;
}
