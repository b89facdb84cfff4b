// SPDX-License-Identifier: MIT
/* Reserved addresses. */
#include "api/level_zero/handles.h"

_Static_assert((int)ZE_MEMORY_ACCESS_ATTRIBUTE_NONE == MICA_ACCESS_NONE &&
		       (int)ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE == MICA_ACCESS_READ_WRITE &&
		       (int)ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY == MICA_ACCESS_READ,
	       "access attributes are passed through");

ze_result_t ze_check_pages(ze_context_handle_t context, size_t size)
{
	REQUIRE_HANDLE(context);
	REQUIRE(size && size % PAGE_BYTES == 0, UNSUPPORTED_SIZE,
		"%zu bytes are not a whole number of pages", size);
	return ZE_RESULT_SUCCESS;
}

static ze_result_t check_range(ze_context_handle_t context, const void *address, size_t size,
			       ze_memory_access_attribute_t access)
{
	REQUIRE_POINTER(address);
	REQUIRE((uintptr_t)address % PAGE_BYTES == 0, UNSUPPORTED_ALIGNMENT,
		"%p is not the start of a page", address);
	REQUIRE(access <= ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY, INVALID_ENUMERATION,
		"unknown access attribute %u", access);
	return ze_check_pages(context, size);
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
	REQUIRE_SUCCESS(ze_check_pages(context, size));
	return ze_result(mica_virtual_reserve(context, hint, size, address));
}

ze_result_t zeVirtualMemFree(ze_context_handle_t context, const void *address, size_t size)
{
	REQUIRE_SUCCESS(check_range(context, address, size, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE));
	return ze_result(mica_virtual_free(address, size));
}

ze_result_t zeVirtualMemMap(ze_context_handle_t context, const void *address, size_t size,
			    ze_physical_mem_handle_t physical, size_t offset,
			    ze_memory_access_attribute_t access)
{
	REQUIRE_HANDLE(physical);
	REQUIRE(offset % PAGE_BYTES == 0, UNSUPPORTED_ALIGNMENT,
		"the offset %zu is not the start of a page", offset);
	REQUIRE(!offset || !physical->memory->is_dma_buf, UNSUPPORTED_FEATURE,
		"a dma-buf can be mapped only from its start");
	REQUIRE_SUCCESS(check_range(context, address, size, access));
	return ze_result(mica_virtual_map(address, size, physical->memory, offset,
					  (enum mica_access)access));
}

ze_result_t zeVirtualMemUnmap(ze_context_handle_t context, const void *address, size_t size)
{
	REQUIRE_SUCCESS(check_range(context, address, size, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE));
	return ze_result(mica_virtual_unmap(address, size));
}

ze_result_t zeVirtualMemSetAccessAttribute(ze_context_handle_t context, const void *address,
					   size_t size, ze_memory_access_attribute_t access)
{
	REQUIRE_SUCCESS(check_range(context, address, size, access));
	return ze_result(mica_virtual_protect(address, size, (enum mica_access)access));
}

ze_result_t zeVirtualMemGetAccessAttribute(ze_context_handle_t context, const void *address,
					   size_t size, ze_memory_access_attribute_t *attribute,
					   size_t *same_bytes)
{
	enum mica_access access = MICA_ACCESS_NONE;
	enum mica_status status;

	REQUIRE_POINTER(attribute);
	REQUIRE_POINTER(same_bytes);
	REQUIRE_SUCCESS(check_range(context, address, size, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE));
	status = mica_virtual_access(address, size, &access, same_bytes);
	*attribute = (ze_memory_access_attribute_t)access;
	return ze_result(status);
}
