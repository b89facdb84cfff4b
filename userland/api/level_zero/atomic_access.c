// SPDX-License-Identifier: MIT
/* Atomics work on all memory, so an attribute is only remembered, to be asked for again. */
#include <stdlib.h>

#include "api/level_zero/handles.h"
#include "base/fork.h"
#include "base/guard.h"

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
	guard(mutex, &lock);
	forget_within(context, 0, UINTPTR_MAX);
}

ze_result_t mica_zeMemSetAtomicAccessAttributeExp(ze_context_handle_t context,
						  ze_device_handle_t device, const void *address,
						  size_t size, uint32_t attribute)
{
	struct mica_memory *memory = mica_allocation_at(address);
	struct foreign_range *range;

	REQUIRE_SUCCESS(zeContextMakeMemoryResident(context, device, (void *)address, size));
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
	guard(mutex, &lock);
	forget_within(context, range->start, range->end);
	list_add_tail(&range->link, &ranges);
	return ZE_RESULT_SUCCESS;
}

static uint32_t foreign_attribute(ze_context_handle_t context, uintptr_t address)
{
	struct foreign_range *range;
	uint32_t attribute = 0;

	guard(mutex, &lock);
	list_for_each_entry(range, &ranges, link)
		if (range->context == context && address >= range->start && address < range->end)
			attribute = range->attribute;
	return attribute;
}

ze_result_t mica_zeMemGetAtomicAccessAttributeExp(ze_context_handle_t context,
						  ze_device_handle_t device, const void *address,
						  size_t size, uint32_t *attribute)
{
	const struct mica_memory *memory = mica_allocation_at(address);

	REQUIRE_SUCCESS(zeContextMakeMemoryResident(context, device, (void *)address, size));
	ANSWER(context, attribute,
	       memory ? memory->desc.api_flags : foreign_attribute(context, (uintptr_t)address));
}
