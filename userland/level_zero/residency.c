// SPDX-License-Identifier: MIT
/*
 * Residency and atomic access. Engines fault pages in as any thread does, and atomics work on all
 * memory, so these calls only check their arguments and remember what can be asked for again.
 */
#include <pthread.h>
#include <stdlib.h>

#include "base/fork.h"
#include "level_zero/handles.h"

#define ATOMIC_ATTRIBUTES 0x7fu

/* The attribute of memory from the system's allocator, whose end the driver never sees. */
struct foreign_range {
	struct list_head link;
	ze_context_handle_t context;
	uintptr_t start, end;
	uint32_t attribute;
};

static struct list_head ranges = LIST_INITIALIZER(ranges); /* newest last */
DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);

ze_result_t zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t device,
					void *address, size_t size)
{
	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(address);
	return ze_check_range(address, size);
}

ze_result_t zeContextMakeImageResident(ze_context_handle_t context, ze_device_handle_t device,
				       ze_image_handle_t image)
{
	REQUIRE_HANDLE(image);
	return zeContextMakeMemoryResident(context, device, image->memory->address, 0);
}

static void forget_within(ze_context_handle_t context, uintptr_t start, uintptr_t end)
{
	struct foreign_range *range, *next;

	list_for_each_entry_safe(range, next, &ranges, link) {
		if (range->context == context && range->start >= start && range->end <= end) {
			list_del(&range->link);
			free(range);
		}
	}
}

void ze_forget_attributes(ze_context_handle_t context)
{
	pthread_mutex_lock(&lock);
	forget_within(context, 0, UINTPTR_MAX);
	pthread_mutex_unlock(&lock);
}

ze_result_t mica_zeMemSetAtomicAccessAttributeExp(ze_context_handle_t context,
						  ze_device_handle_t device, const void *address,
						  size_t size, uint32_t attribute)
{
	struct mica_memory *memory = ze_find_allocation(address);
	ze_result_t result = zeContextMakeMemoryResident(context, device, (void *)address, size);
	struct foreign_range *range;

	if (result)
		return result;
	REQUIRE(attribute <= ATOMIC_ATTRIBUTES, INVALID_ENUMERATION, "unknown attribute %#x",
		attribute);
	if (memory) {
		memory->desc.api_flags = attribute;
		return ZE_RESULT_SUCCESS;
	}
	range = malloc(sizeof(*range));
	REQUIRE_MEMORY(range);
	*range = (struct foreign_range){ .context = context,
					 .start = (uintptr_t)address,
					 .end = (uintptr_t)address + size,
					 .attribute = attribute };
	pthread_mutex_lock(&lock);
	forget_within(context, range->start, range->end);
	list_add_tail(&range->link, &ranges);
	pthread_mutex_unlock(&lock);
	return ZE_RESULT_SUCCESS;
}

static uint32_t foreign_attribute(ze_context_handle_t context, uintptr_t address)
{
	struct foreign_range *range;
	uint32_t attribute = 0;

	pthread_mutex_lock(&lock);
	list_for_each_entry(range, &ranges, link)
		if (range->context == context && address >= range->start && address < range->end)
			attribute = range->attribute;
	pthread_mutex_unlock(&lock);
	return attribute;
}

ze_result_t mica_zeMemGetAtomicAccessAttributeExp(ze_context_handle_t context,
						  ze_device_handle_t device, const void *address,
						  size_t size, uint32_t *attribute)
{
	const struct mica_memory *memory = ze_find_allocation(address);
	ze_result_t result = zeContextMakeMemoryResident(context, device, (void *)address, size);

	if (result)
		return result;
	ANSWER(context, attribute,
	       memory ? memory->desc.api_flags : foreign_attribute(context, (uintptr_t)address));
}
