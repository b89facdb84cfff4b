// SPDX-License-Identifier: MIT
/* Reserved addresses and physical memory. */
#include "level_zero/handles.h"
#include "runtime/virtual_memory.h"

_Static_assert((int)ZE_MEMORY_ACCESS_ATTRIBUTE_NONE == MICA_ACCESS_NONE &&
		       (int)ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE == MICA_ACCESS_READ_WRITE &&
		       (int)ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY == MICA_ACCESS_READ,
	       "access attributes are passed through");

/* The handle is the runtime's object. */
static struct mica_physical_memory *physical_from(ze_physical_mem_handle_t handle)
{
	return (struct mica_physical_memory *)handle;
}

static ze_result_t check_size(ze_context_handle_t context, size_t size)
{
	REQUIRE_HANDLE(context);
	REQUIRE(size && size % PAGE_BYTES == 0, UNSUPPORTED_SIZE,
		"%zu bytes are not a whole number of pages", size);
	return ZE_RESULT_SUCCESS;
}

static ze_result_t check_pages(ze_context_handle_t context, const void *address, size_t size,
			       ze_memory_access_attribute_t access)
{
	REQUIRE_POINTER(address);
	REQUIRE((uintptr_t)address % PAGE_BYTES == 0, UNSUPPORTED_ALIGNMENT,
		"%p is not the start of a page", address);
	REQUIRE(access <= ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, INVALID_ENUMERATION,
		"unknown access attribute %u", access);
	return check_size(context, size);
}

ze_result_t zeVirtualMemQueryPageSize(ze_context_handle_t context, ze_device_handle_t device,
				      size_t size __attribute__((unused)), size_t *page_size)
{
	REQUIRE_HANDLE(device);
	ANSWER(context, page_size, PAGE_BYTES);
}

ze_result_t zeVirtualMemReserve(ze_context_handle_t context, const void *hint, size_t size,
				void **address)
{
	REQUIRE_POINTER(address);
	return check_size(context, size) ?:
		       ze_result(mica_virtual_reserve(context, hint, size, address));
}

ze_result_t zeVirtualMemFree(ze_context_handle_t context, const void *address, size_t size)
{
	return check_pages(context, address, size, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE) ?:
		       ze_result(mica_virtual_free(address, size));
}

ze_result_t zePhysicalMemCreate(ze_context_handle_t context, ze_device_handle_t device,
				ze_physical_mem_desc_t *desc, ze_physical_mem_handle_t *handle)
{
	struct mica_physical_memory *physical;
	ze_result_t result;
	bool on_host;

	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(handle);
	on_host = desc->flags & CURRENT_PHYSICAL_MEM_ON_HOST;
	REQUIRE(device || on_host, INVALID_NULL_HANDLE, "device is null");
	REQUIRE(!ze_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC) &&
			!ze_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD),
		UNSUPPORTED_FEATURE, "physical memory cannot be exported or imported");
	result = check_size(context, desc->size) ?:
			 ze_result(mica_physical_create(on_host ? NULL : device->gpu, desc->size,
							-1, &physical));
	if (!result)
		*handle = (ze_physical_mem_handle_t)physical;
	return result;
}

ze_result_t zePhysicalMemDestroy(ze_context_handle_t context, ze_physical_mem_handle_t physical)
{
	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(physical);
	mica_object_put(&physical_from(physical)->object);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeVirtualMemMap(ze_context_handle_t context, const void *address, size_t size,
			    ze_physical_mem_handle_t physical, size_t offset,
			    ze_memory_access_attribute_t access)
{
	REQUIRE_HANDLE(physical);
	REQUIRE(offset % PAGE_BYTES == 0, UNSUPPORTED_ALIGNMENT,
		"the offset %zu is not the start of a page", offset);
	return check_pages(context, address, size, access) ?:
		       ze_result(mica_virtual_map(address, size, physical_from(physical), offset,
						  (enum mica_access)access));
}

ze_result_t zeVirtualMemUnmap(ze_context_handle_t context, const void *address, size_t size)
{
	return check_pages(context, address, size, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE) ?:
		       ze_result(mica_virtual_unmap(address, size));
}

ze_result_t zeVirtualMemSetAccessAttribute(ze_context_handle_t context, const void *address,
					   size_t size, ze_memory_access_attribute_t access)
{
	return check_pages(context, address, size, access) ?:
		       ze_result(mica_virtual_protect(address, size, (enum mica_access)access));
}

ze_result_t zeVirtualMemGetAccessAttribute(ze_context_handle_t context, const void *address,
					   size_t size, ze_memory_access_attribute_t *attribute,
					   size_t *same_bytes)
{
	enum mica_access access = MICA_ACCESS_NONE;
	ze_result_t result;

	REQUIRE_POINTER(attribute);
	REQUIRE_POINTER(same_bytes);
	result = check_pages(context, address, size, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE) ?:
			 ze_result(mica_virtual_access(address, size, &access, same_bytes));
	*attribute = (ze_memory_access_attribute_t)access;
	return result;
}
