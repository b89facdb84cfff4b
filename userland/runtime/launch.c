// SPDX-License-Identifier: MIT
#include "runtime/launch.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/macros.h"
#include "engine/engine.h"

__attribute__((cold, format(printf, 3, 4))) static enum mica_launch_fault
refuse(struct mica_reason *reason, enum mica_launch_fault fault, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason->text, sizeof(reason->text), format, arguments);
	va_end(arguments);
	return fault;
}

enum mica_launch_fault mica_check_kernel(const struct mica_kernel *kernel,
					 const struct mica_device *dev, struct mica_reason *reason)
{
	int missing = mica_kernel_missing_argument(kernel);
	uint64_t local_bytes = mica_kernel_local_bytes(kernel);

	if (kernel->program->dev->engine != dev->engine)
		return refuse(reason, MICA_LAUNCH_OTHER_DEVICE,
			      "kernel %s was built for another device", kernel->name);
	if (missing >= 0)
		return refuse(reason, MICA_LAUNCH_UNSET_ARGUMENT, "argument %d of %s is not set",
			      missing, kernel->name);
	if (local_bytes > dev->caps.local_bytes)
		return refuse(reason, MICA_LAUNCH_MEMORY,
			      "kernel %s needs %" PRIu64
			      " bytes of local memory, and %u is the limit",
			      kernel->name, local_bytes, dev->caps.local_bytes);
	return MICA_LAUNCH_VALID;
}

enum mica_launch_fault mica_check_global_range(const struct mica_range *range,
					       struct mica_reason *reason)
{
	const uint64_t *global = range->global;

	if (!engine_can_count_items(global))
		return refuse(reason, MICA_LAUNCH_GLOBAL_SIZE,
			      "%" PRIu64 " x %" PRIu64 " x %" PRIu64
			      " work-items are more than the limit, 2^63 - 1",
			      global[0], global[1], global[2]);
	for (int i = 0; i < 3; i++)
		if (global[i] > UINT64_MAX - range->offset[i])
			return refuse(reason, MICA_LAUNCH_GLOBAL_OFFSET,
				      "the global offset plus the size overflows in dimension %d",
				      i);
	return MICA_LAUNCH_VALID;
}

enum mica_launch_fault mica_check_group(const struct mica_kernel *kernel,
					const struct mica_device *dev, const size_t group[3],
					struct mica_reason *reason)
{
	const uint32_t *required = kernel->info->required_size;
	size_t items;

	for (int i = 0; i < 3; i++) {
		unsigned int limit = i < 2 ? dev->caps.max_group_items : dev->caps.max_group_depth;

		if (required[0] && group[i] != required[i])
			return refuse(reason, MICA_LAUNCH_GROUP_SIZE,
				      "kernel %s requires groups of %u x %u x %u", kernel->name,
				      required[0], required[1], required[2]);
		if (group[i] > limit)
			return refuse(reason, MICA_LAUNCH_GROUP_SIDE,
				      "a group has %zu items in dimension %d, and %u is the limit",
				      group[i], i, limit);
	}
	items = group[0] * group[1] * group[2];
	if (!items || items > dev->caps.max_group_items)
		return refuse(reason, MICA_LAUNCH_GROUP_SIZE,
			      "a group has %zu items, not from 1 to %u", items,
			      dev->caps.max_group_items);
	return MICA_LAUNCH_VALID;
}

static enum mica_launch_fault set_group(struct mica_command *launch, const struct mica_device *dev,
					const size_t group[3], struct mica_reason *reason)
{
	const struct mica_kernel *kernel = launch->launch.kernel;
	enum mica_launch_fault fault = mica_check_group(kernel, dev, group, reason);
	struct mica_range *range = &launch->launch.range;

	for (int i = 0; i < 3 && !fault; i++) {
		if (kernel->info->flags & MICA_KERNEL_UNIFORM_GROUPS && group[i] > 1 &&
		    range->global[i] % group[i])
			return refuse(reason, MICA_LAUNCH_GROUP_SIZE,
				      "the group size %zu does not divide the global size %" PRIu64
				      " in dimension %d",
				      group[i], range->global[i], i);
		range->local[i] = group[i];
	}
	return fault;
}

static enum mica_launch_fault set_required_group(struct mica_command *launch,
						 const struct mica_device *dev,
						 struct mica_reason *reason)
{
	const uint32_t *required = launch->launch.kernel->info->required_size;
	size_t group[3] = { 1, 1, 1 };

	if (!required[0])
		return MICA_LAUNCH_VALID;
	for (uint32_t i = 0; i < 3 && i < launch->launch.range.dimensions; i++)
		group[i] = required[i];
	return set_group(launch, dev, group, reason);
}

/* With a local size of 0 this counts the least that any group needs. */
static enum mica_launch_fault check_private_memory(const struct mica_command *launch,
						   struct mica_reason *reason)
{
	const struct mica_kernel *kernel = launch->launch.kernel;
	uint64_t bytes, limit;

	if (likely(!kernel->info->scratch_bytes && !kernel->info->scratch_item_bytes))
		return MICA_LAUNCH_VALID;
	bytes = mica_kernel_scratch_bytes(kernel->info, launch->launch.range.local);
	limit = mica_host_device()->max_allocation_bytes;
	if (bytes > limit)
		return refuse(reason, MICA_LAUNCH_MEMORY,
			      "a group of kernel %s needs %" PRIu64
			      " bytes of private memory, and %" PRIu64 " is the limit",
			      kernel->name, bytes, limit);
	return MICA_LAUNCH_VALID;
}

static enum mica_launch_fault check_cooperative(const struct mica_range *range,
						const struct mica_device *dev,
						struct mica_reason *reason)
{
	uint64_t groups = 1;

	for (int i = 0; i < 3; i++)
		groups *= DIV_ROUND_UP(range->global[i], MAX(range->local[i], 1));
	if (groups > dev->caps.compute_units)
		return refuse(reason, MICA_LAUNCH_COOPERATIVE,
			      "at most %u groups can run at once, not %" PRIu64,
			      dev->caps.compute_units, groups);
	return MICA_LAUNCH_VALID;
}

enum mica_launch_fault mica_launch_prepare(struct mica_command *launch,
					   const struct mica_device *dev, const size_t group[3],
					   struct mica_reason *reason)
{
	const struct mica_range *range = &launch->launch.range;
	enum mica_launch_fault fault = mica_check_kernel(launch->launch.kernel, dev, reason);

	if (!fault)
		fault = mica_check_global_range(range, reason);
	/* Applications derive the group size from the global one, so it may be 0 here too. */
	if (fault || mica_range_is_empty(range))
		return fault;
	fault = group ? set_group(launch, dev, group, reason) :
			set_required_group(launch, dev, reason);
	if (!fault)
		fault = check_private_memory(launch, reason);
	if (!fault && launch->launch.cooperative)
		fault = check_cooperative(range, dev, reason);
	return fault;
}
