// SPDX-License-Identifier: MIT
/* Physical memory: a file that virtual memory maps. */
#include "api/level_zero/handles.h"
#include "runtime/memory/memory_fd.h"

ze_result_t zePhysicalMemCreate(ze_context_handle_t context, ze_device_handle_t device,
				ze_physical_mem_desc_t *desc, ze_physical_mem_handle_t *handle)
{
	const ze_external_memory_export_desc_t *export;
	const ze_external_memory_import_fd_t *import;
	ze_physical_mem_handle_t physical;
	struct file_extent extent;
	enum mica_status status;
	struct mica_device *dev;
	bool on_host;

	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(handle);
	on_host = desc->flags & CURRENT_PHYSICAL_MEM_ON_HOST;
	REQUIRE(device || on_host, INVALID_NULL_HANDLE, "device is null");
	REQUIRE(on_host || device->dev->caps.host_memory, UNSUPPORTED_FEATURE,
		"an %s has no virtual memory", device->dev->engine->device_noun);
	export = ze_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
	import = ze_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
	REQUIRE(!import || import->fd >= 0, INVALID_ARGUMENT, "%d is not an open file", import->fd);
	REQUIRE(!import || !memory_fd_locate(import->fd, &extent) ||
			extent.offset % PAGE_BYTES == 0,
		UNSUPPORTED_ALIGNMENT,
		"the memory does not start at a page: allocate it with an export descriptor");
	REQUIRE_SUCCESS(ze_check_pages(context, desc->size));
	REQUIRE_SUCCESS(ze_check_external_types((export ? export->flags : 0) |
						(import ? import->flags : 0)));
	physical = NEW_HANDLE(physical);
	REQUIRE_MEMORY(physical);
	dev = on_host ? NULL : device->dev;
	status = import ? mica_physical_import(dev, desc->size, import->fd, &physical->memory) :
			  mica_physical_create(dev, desc->size, export, &physical->memory);
	if (!status)
		status = ze_add_physical_memory(physical);
	return HAND_OUT(handle, physical, ze_result(status));
}

ze_result_t zePhysicalMemDestroy(ze_context_handle_t context, ze_physical_mem_handle_t physical)
{
	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(physical);
	ze_remove_physical_memory(physical);
	mica_handle_free(physical);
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
