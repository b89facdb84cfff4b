// SPDX-License-Identifier: MIT
/* Host, device and shared allocations. All three are the same memory, and differ only in name. */
#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "level_zero/handles.h"
#include "runtime/sensors.h"

/* A running kernel may itself be waiting for the process that is to get the memory. */
#define EXPORT_PATIENCE_NS (10 * NS_PER_SECOND)

static const ze_memory_type_t memory_types[] = {
	[MICA_MEMORY_HOST] = ZE_MEMORY_TYPE_HOST,
	[MICA_MEMORY_DEVICE] = ZE_MEMORY_TYPE_DEVICE,
	[MICA_MEMORY_SHARED] = ZE_MEMORY_TYPE_SHARED,
	[MICA_MEMORY_SVM] = ZE_MEMORY_TYPE_SHARED,
	[MICA_MEMORY_RESERVED] = ZE_MEMORY_TYPE_UNKNOWN,
};

struct mica_memory *ze_find_allocation(const void *address)
{
	struct mica_memory *memory = mica_memory_find(address);

	return memory && memory->desc.kind != MICA_MEMORY_RESERVED ? memory : NULL;
}

ze_result_t ze_check_range(const void *address, size_t size)
{
	const struct mica_memory *memory = ze_find_allocation(address);

	REQUIRE(!memory || size <= memory->desc.size - ((char *)address - (char *)memory->address),
		INVALID_SIZE, "%zu bytes at %p end outside their allocation", size, address);
	return ZE_RESULT_SUCCESS;
}

/* Allocations count at once, though the machine gives them pages only when they are touched. */
uint64_t ze_free_memory(const struct mica_gpu *gpu)
{
	uint64_t size = gpu->memory_bytes, used = mica_memory_used();
	uint64_t unused = size - MIN(size, used), available = unused;

	if (gpu->card)
		return card_free_bytes();
	mica_sense_available_memory("", &available);
	return MIN(unused, available);
}

ze_external_memory_type_flags_t ze_external_memory_types(void)
{
	return ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD |
	       (ze_driver.whole.gpu->has_module ? ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF : 0);
}

ze_result_t ze_check_external_types(ze_external_memory_type_flags_t types)
{
	REQUIRE(!(types & ~ze_external_memory_types()), UNSUPPORTED_ENUMERATION,
		"external memory of type %#x is not supported", types);
	return ZE_RESULT_SUCCESS;
}

static void *find_in_either(const void *const chains[2], ze_structure_type_t type)
{
	return ze_find_in_chain(chains[0], type) ?: ze_find_in_chain(chains[1], type);
}

ze_result_t ze_create_memory(struct mica_memory_desc desc, const void *const chains[2],
			     struct mica_memory **memory)
{
	const ze_external_memory_export_desc_t *export =
		find_in_either(chains, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC);
	const ze_external_memory_import_fd_t *import =
		find_in_either(chains, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
	enum mica_status status;
	ze_result_t result;

	REQUIRE(!(desc.gpu ?: ze_driver.whole.gpu)->card || (!export && !import),
		UNSUPPORTED_FEATURE,
		"the memory of an NVIDIA device cannot be exported or imported");
	result = ze_check_external_types((export ? export->flags : 0) |
					 (import ? import->flags : 0));
	if (result)
		return result;
	desc.exportable |= export || import;
	desc.will_be_exported = export;
	status = import ? mica_memory_import(&desc, import->fd, memory) :
			  mica_memory_allocate(&desc, memory);
	if (status == MICA_ERROR_DEVICE_MEMORY && desc.kind == MICA_MEMORY_HOST)
		status = MICA_ERROR_HOST_MEMORY;
	return ze_result(status);
}

static ze_result_t allocate(struct mica_memory_desc desc, const void *const chains[2],
			    void **address)
{
	const struct mica_gpu *gpu = desc.gpu ?: ze_driver.whole.gpu;
	const ze_relaxed_allocation_limits_exp_desc_t *relaxed =
		find_in_either(chains, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
	bool import = find_in_either(chains, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD);
	uint64_t limit =
		relaxed && relaxed->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE ?
			gpu->memory_bytes :
			gpu->max_allocation_bytes;
	struct mica_memory *memory = NULL;
	ze_result_t result;

	REQUIRE(desc.owner, INVALID_NULL_HANDLE, "context is null");
	REQUIRE_POINTER(address);
	REQUIRE((desc.size || import) && desc.size <= limit, UNSUPPORTED_SIZE,
		"an allocation has 1 to %llu bytes, not %zu", (unsigned long long)limit, desc.size);
	/*
	 * Applications hand host memory to the system, as for direct I/O. And a page meets any smaller
	 * alignment: level-zero-tests passes sizes for it, such as 12.
	 */
	if (desc.kind == MICA_MEMORY_HOST || (desc.alignment && !IS_POWER_OF_2(desc.alignment)))
		desc.alignment = MAX(desc.alignment, PAGE_BYTES);
	REQUIRE(!desc.alignment || IS_POWER_OF_2(desc.alignment), UNSUPPORTED_ALIGNMENT,
		"the alignment %zu is not a power of two", desc.alignment);
	/* Whole pages, as on a GPU: nothing tells which memory will be asked for an IPC handle. */
	desc.exportable = true;
	result = ze_create_memory(desc, chains, &memory);
	if (memory && !result)
		*address = memory->address;
	return result;
}

ze_result_t zeMemAllocShared(ze_context_handle_t context,
			     const ze_device_mem_alloc_desc_t *device_desc,
			     const ze_host_mem_alloc_desc_t *host_desc, size_t size,
			     size_t alignment, ze_device_handle_t device, void **address)
{
	REQUIRE_POINTER(device_desc);
	REQUIRE_POINTER(host_desc);
	return allocate(ze_memory_desc(MICA_MEMORY_SHARED, context, device, size, alignment),
			(const void *[]){ device_desc->pNext, host_desc->pNext }, address);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc,
			     size_t size, size_t alignment, ze_device_handle_t device,
			     void **address)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(desc);
	return allocate(ze_memory_desc(MICA_MEMORY_DEVICE, context, device, size, alignment),
			(const void *[]){ desc->pNext, NULL }, address);
}

ze_result_t zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *desc,
			   size_t size, size_t alignment, void **address)
{
	REQUIRE_POINTER(desc);
	return allocate(ze_memory_desc(MICA_MEMORY_HOST, context, NULL, size, alignment),
			(const void *[]){ NULL, desc->pNext }, address);
}

/* Kernels may follow pointers, so any work of the context may be using the memory. */
ze_result_t zeMemFreeExt(ze_context_handle_t context, const ze_memory_free_ext_desc_t *desc,
			 void *address)
{
	struct mica_memory *memory = ze_find_allocation(address);

	REQUIRE_HANDLE(context);
	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(address);
	REQUIRE(memory && memory->address == address, INVALID_ARGUMENT,
		"%p is not the start of an allocation", address);
	if (desc->freePolicy) {
		bool blocking =
			desc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
		ze_result_t result =
			ze_mark_queues(context, NULL, blocking ? NULL : &memory->object, blocking);

		if (result)
			return result;
	}
	mica_memory_free(memory);
	if (desc->freePolicy)
		mica_queues_retire_soon();
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemFree(ze_context_handle_t context, void *address)
{
	return zeMemFreeExt(context, &(ze_memory_free_ext_desc_t){ 0 }, address);
}

static ze_device_handle_t device_of(const struct mica_gpu *gpu)
{
	if (!gpu)
		return NULL;
	if (gpu->card)
		return &ze_driver.card;
	return gpu->parent ? &ze_driver.tiles[gpu->tile_index] : &ze_driver.whole;
}

/* @address is its handle, or is in a mapping of it. */
static ze_result_t find_physical(const void *address, struct mica_physical_memory **physical)
{
	struct mica_mapping mapping = { .physical = ze_find_physical_memory(address) };

	REQUIRE(mapping.physical || mica_virtual_find(address, &mapping), INVALID_ARGUMENT,
		"%p is in no allocation", address);
	REQUIRE(!mapping.offset, INVALID_ARGUMENT,
		"%p is not mapped from the start of its physical memory", address);
	*physical = mapping.physical;
	return ZE_RESULT_SUCCESS;
}

ze_result_t ze_export_memory(const void *address, int *fd, size_t *size, bool *on_host)
{
	struct mica_memory *memory = ze_find_allocation(address);
	struct mica_physical_memory *physical = NULL;
	ze_result_t result;

	if (memory) {
		*size = memory->desc.size;
		*on_host = memory->desc.kind == MICA_MEMORY_HOST;
		return ze_result(mica_memory_export(memory, EXPORT_PATIENCE_NS, fd));
	}
	result = find_physical(address, &physical);
	if (!physical)
		return result;
	*fd = physical->fd;
	*size = physical->size;
	*on_host = !physical->gpu;
	return ZE_RESULT_SUCCESS;
}

static ze_result_t duplicate(int fd, int *copy)
{
	*copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return ze_result(*copy < 0 ? MICA_ERROR_RESOURCES : MICA_OK);
}

ze_result_t ze_export_memory_descriptor(struct mica_memory *memory,
					ze_external_memory_export_fd_t *export)
{
	ze_result_t result = ze_check_external_types(export->flags);
	int fd = -1;

	result = result ?: ze_result(mica_memory_export(memory, EXPORT_PATIENCE_NS, &fd));
	result = result ?: duplicate(fd, &export->fd);
	if (!result)
		memory->given_fd = export->fd;
	return result;
}

ze_result_t ze_export_descriptor(const void *address, ze_external_memory_export_fd_t *export)
{
	struct mica_memory *memory = ze_find_allocation(address);
	struct mica_physical_memory *physical = NULL;
	ze_result_t result;
	int fd;

	if (memory)
		return ze_export_memory_descriptor(memory, export);
	result = ze_check_external_types(export->flags) ?: find_physical(address, &physical);
	if (!physical)
		return result;
	if (export->flags != ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF || physical->is_dma_buf)
		return duplicate(physical->fd, &export->fd);
	fd = mica_physical_dma_buf(physical);
	REQUIRE(fd >= 0, UNSUPPORTED_ENUMERATION,
		"/dev/udmabuf cannot make a dma-buf of %zu bytes of physical memory: %s",
		physical->size, strerrordesc_np(-fd));
	export->fd = fd;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t context, const void *address,
				    ze_memory_allocation_properties_t *properties,
				    ze_device_handle_t *device)
{
	struct mica_memory *memory = ze_find_allocation(address);
	ze_external_memory_export_fd_t *export;
	struct mica_mapping mapping;
	const struct mica_gpu *gpu = NULL;

	REQUIRE_HANDLE(context);
	REQUIRE_POINTER(address);
	REQUIRE_POINTER(properties);
	if (memory) {
		FILL(properties, .type = memory_types[memory->desc.kind], .id = memory->id,
		     .pageSize = PAGE_BYTES);
		gpu = memory->desc.gpu;
	} else if (mica_virtual_find(address, &mapping)) {
		FILL(properties,
		     .type = mapping.physical->gpu ? ZE_MEMORY_TYPE_DEVICE : ZE_MEMORY_TYPE_HOST,
		     .id = mapping.id, .pageSize = PAGE_BYTES);
		gpu = mapping.physical->gpu;
	} else {
		FILL(properties, .type = ZE_MEMORY_TYPE_UNKNOWN);
	}
	if (device)
		*device = device_of(gpu);
	export = ze_find_in_chain(properties->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
	return export ? ze_export_descriptor(address, export) : ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t context, const void *address, void **base,
				 size_t *size)
{
	const struct mica_memory *memory = ze_find_allocation(address);
	struct mica_mapping mapping;

	REQUIRE_HANDLE(context);
	REQUIRE_POINTER(address);
	REQUIRE(memory || mica_virtual_find(address, &mapping), INVALID_ARGUMENT,
		"%p is in no allocation", address);
	if (base)
		*base = memory ? memory->address : mapping.address;
	if (size)
		*size = memory ? memory->desc.size : mapping.size;
	return ZE_RESULT_SUCCESS;
}
