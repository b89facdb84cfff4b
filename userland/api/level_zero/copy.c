// SPDX-License-Identifier: MIT
/* Commands that move bytes: copies and fills of memory and images. */
#include <stdlib.h>

#include "api/level_zero/handles.h"

ze_result_t zeCommandListAppendMemoryCopy(ze_command_list_handle_t list, void *to, const void *from,
					  size_t size, SIGNAL_AND_WAITS)
{
	struct mica_command command = mica_command_copy(to, from, size);

	REQUIRE_POINTER(to);
	REQUIRE_POINTER(from);
	REQUIRE_SUCCESS(ze_check_range(to, size));
	REQUIRE_SUCCESS(ze_check_range(from, size));
	return ze_append(list, &command, size > 0, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendMemoryCopyFromContext(ze_command_list_handle_t list, void *to,
						     ze_context_handle_t context, const void *from,
						     size_t size, SIGNAL_AND_WAITS)
{
	REQUIRE_HANDLE(context);
	return zeCommandListAppendMemoryCopy(list, to, from, size, signal, wait_count, waits);
}

/* A pattern that no one fill can carry is written once, piece by piece, and then copied. */
static ze_result_t append_long_fill(ze_command_list_handle_t list, char *to, const char *pattern,
				    size_t period, size_t size, SIGNAL_AND_WAITS)
{
	struct mica_command *commands =
		calloc(period / MICA_MAX_PATTERN_BYTES + 3, sizeof(*commands));
	size_t count = 0, rest = size % period;
	ze_result_t result;

	REQUIRE_MEMORY(commands);
	for (size_t at = 0; at < period; at += MICA_MAX_PATTERN_BYTES) {
		size_t piece = MIN(period - at, MICA_MAX_PATTERN_BYTES);

		commands[count++] = mica_command_fill(to + at, piece, pattern + at, piece);
	}
	if (size / period > 1) {
		commands[count] = mica_command_copy(to + period, to, period);
		commands[count].copy.to.row_pitch = period;
		commands[count++].copy.size[1] = size / period - 1;
	}
	if (rest)
		commands[count++] = mica_command_copy(to + size - rest, to, rest);
	result = ze_append(list, commands, count, signal, wait_count, waits);
	free(commands);
	return result;
}

ze_result_t zeCommandListAppendMemoryFill(ze_command_list_handle_t list, void *to,
					  const void *pattern, size_t pattern_size, size_t size,
					  SIGNAL_AND_WAITS)
{
	size_t period = MIN(pattern_size, size);
	struct mica_command command = mica_command_fill(to, size, pattern, period);

	REQUIRE_POINTER(to);
	REQUIRE_POINTER(pattern);
	REQUIRE(pattern_size, INVALID_SIZE, "the pattern is empty");
	REQUIRE_SUCCESS(ze_check_range(to, size));
	if (period > MICA_MAX_PATTERN_BYTES)
		return append_long_fill(list, to, pattern, period, size, signal, wait_count, waits);
	return ze_append(list, &command, size > 0, signal, wait_count, waits);
}

ze_result_t mica_zeCommandListAppendMemoryCopyWithParameters(ze_command_list_handle_t list,
							     void *to, const void *from,
							     size_t size, const void *next,
							     SIGNAL_AND_WAITS)
{
	REQUIRE_NO_PARAMETERS(next);
	return zeCommandListAppendMemoryCopy(list, to, from, size, signal, wait_count, waits);
}

ze_result_t mica_zeCommandListAppendMemoryFillWithParameters(ze_command_list_handle_t list,
							     void *to, const void *pattern,
							     size_t pattern_size, size_t size,
							     const void *next, SIGNAL_AND_WAITS)
{
	REQUIRE_NO_PARAMETERS(next);
	return zeCommandListAppendMemoryFill(list, to, pattern, pattern_size, size, signal,
					     wait_count, waits);
}

/* A depth of 0 makes a region two-dimensional: its z and slice pitch are then ignored. */
static struct mica_surface region_surface(const void *base, const ze_copy_region_t *region,
					  size_t row_pitch, size_t slice_pitch)
{
	size_t offset = region->originX + region->originY * row_pitch +
			(region->depth ? region->originZ * slice_pitch : 0);

	return (struct mica_surface){ (char *)base + offset, row_pitch, slice_pitch };
}

static ze_result_t check_surface(const struct mica_surface *surface, const size_t size[3])
{
	unsigned __int128 span = size[0] + (unsigned __int128)(size[1] - 1) * surface->row_pitch +
				 (unsigned __int128)(size[2] - 1) * surface->slice_pitch;

	REQUIRE((unsigned __int128)size[0] * size[1] * size[2] <= PTRDIFF_MAX, INVALID_SIZE,
		"a region of %zu x %zu x %zu bytes is larger than any memory", size[0], size[1],
		size[2]);
	return ze_check_range(surface->address, MIN(span, SIZE_MAX));
}

static ze_result_t append_copy(ze_command_list_handle_t list, struct mica_command command,
			       SIGNAL_AND_WAITS)
{
	const size_t *size = command.copy.size;

	if (!size[0] || !size[1] || !size[2])
		return ze_append(list, NULL, 0, signal, wait_count, waits);
	REQUIRE_SUCCESS(check_surface(&command.copy.to, size));
	REQUIRE_SUCCESS(check_surface(&command.copy.from, size));
	return ze_append(list, &command, 1, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendMemoryCopyRegion(ze_command_list_handle_t list, void *to,
						const ze_copy_region_t *to_region,
						uint32_t to_pitch, uint32_t to_slice_pitch,
						const void *from,
						const ze_copy_region_t *from_region,
						uint32_t from_pitch, uint32_t from_slice_pitch,
						SIGNAL_AND_WAITS)
{
	struct mica_command command = { .kind = MICA_COMMAND_COPY };

	REQUIRE_POINTER(to);
	REQUIRE_POINTER(to_region);
	REQUIRE_POINTER(from);
	REQUIRE_POINTER(from_region);
	REQUIRE(to_region->width == from_region->width &&
			to_region->height == from_region->height &&
			MAX(to_region->depth, 1) == MAX(from_region->depth, 1),
		INVALID_ARGUMENT, "the regions differ in size");
	command.copy.to = region_surface(to, to_region, to_pitch, to_slice_pitch);
	command.copy.from = region_surface(from, from_region, from_pitch, from_slice_pitch);
	command.copy.size[0] = from_region->width;
	command.copy.size[1] = from_region->height;
	command.copy.size[2] = MAX(from_region->depth, 1);
	return append_copy(list, command, signal, wait_count, waits);
}

/*
 * No @region means the whole image. The layer of a 1D array is y here, and z in the runtime. A
 * dimension that the image lacks may have size 0; in any other, that makes the region empty.
 * Clients also leave a stray z in the origins of 2D regions.
 */
static ze_result_t image_box(ze_image_handle_t image, const ze_image_region_t *region,
			     struct mica_image_region *box)
{
	const struct mica_image_descriptor *whole;

	REQUIRE_HANDLE(image);
	whole = &image->descriptor;
	if (!region)
		*box = (struct mica_image_region){ .size = { whole->width, whole->height,
							     whole->depth } };
	else if (image->type == MICA_IMAGE_1D_ARRAY)
		*box = (struct mica_image_region){ { region->originX, 0, region->originY },
						   { region->width, 1, region->height } };
	else
		*box = (struct mica_image_region){
			{ region->originX, region->originY,
			  image->type == MICA_IMAGE_2D ? 0 : region->originZ },
			{ region->width, region->height ?: whole->height == 1,
			  region->depth ?: whole->depth == 1 }
		};
	REQUIRE(!box->size[0] || !box->size[1] || !box->size[2] || mica_image_contains(whole, box),
		INVALID_ARGUMENT, "the region is outside the image");
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendImageCopyRegion(ze_command_list_handle_t list, ze_image_handle_t to,
					       ze_image_handle_t from,
					       const ze_image_region_t *to_region,
					       const ze_image_region_t *from_region,
					       SIGNAL_AND_WAITS)
{
	struct mica_image_region target, source;

	REQUIRE_SUCCESS(image_box(to, to_region, &target));
	REQUIRE_SUCCESS(image_box(from, from_region, &source));
	REQUIRE(source.size[0] * from->descriptor.format.pixel_bytes ==
				target.size[0] * to->descriptor.format.pixel_bytes &&
			source.size[1] == target.size[1] && source.size[2] == target.size[2],
		INVALID_ARGUMENT, "the regions differ in size");
	return append_copy(list,
			   mica_image_read(&from->descriptor, &source,
					   mica_image_surface(&to->descriptor, target.origin)),
			   signal, wait_count, waits);
}

ze_result_t zeCommandListAppendImageCopy(ze_command_list_handle_t list, ze_image_handle_t to,
					 ze_image_handle_t from, SIGNAL_AND_WAITS)
{
	return zeCommandListAppendImageCopyRegion(list, to, from, NULL, NULL, signal, wait_count,
						  waits);
}

/* Copy between @region of @image and @memory, whose pitches may be 0. */
static ze_result_t append_image_transfer(ze_command_list_handle_t list, ze_image_handle_t image,
					 const ze_image_region_t *region,
					 struct mica_surface memory, bool to_image,
					 SIGNAL_AND_WAITS)
{
	struct mica_image_region box;
	struct mica_command copy;

	REQUIRE_SUCCESS(image_box(image, region, &box));
	REQUIRE(memory.address, INVALID_NULL_POINTER, "the memory is null");
	if (image->type == MICA_IMAGE_1D_ARRAY)
		memory.slice_pitch = memory.row_pitch;
	memory = mica_image_linear_surface(&image->descriptor, &box, memory.address,
					   memory.row_pitch, memory.slice_pitch);
	copy = (to_image ? mica_image_write : mica_image_read)(&image->descriptor, &box, memory);
	return append_copy(list, copy, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendImageCopyToMemoryExt(ze_command_list_handle_t list, void *to,
						    ze_image_handle_t from,
						    const ze_image_region_t *region,
						    uint32_t row_pitch, uint32_t slice_pitch,
						    SIGNAL_AND_WAITS)
{
	struct mica_surface memory = { to, row_pitch, slice_pitch };

	return append_image_transfer(list, from, region, memory, false, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendImageCopyFromMemoryExt(ze_command_list_handle_t list,
						      ze_image_handle_t to, const void *from,
						      const ze_image_region_t *region,
						      uint32_t row_pitch, uint32_t slice_pitch,
						      SIGNAL_AND_WAITS)
{
	struct mica_surface memory = { (void *)from, row_pitch, slice_pitch };

	return append_image_transfer(list, to, region, memory, true, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendImageCopyToMemory(ze_command_list_handle_t list, void *to,
						 ze_image_handle_t from,
						 const ze_image_region_t *region, SIGNAL_AND_WAITS)
{
	return zeCommandListAppendImageCopyToMemoryExt(list, to, from, region, 0, 0, signal,
						       wait_count, waits);
}

ze_result_t zeCommandListAppendImageCopyFromMemory(ze_command_list_handle_t list,
						   ze_image_handle_t to, const void *from,
						   const ze_image_region_t *region,
						   SIGNAL_AND_WAITS)
{
	return zeCommandListAppendImageCopyFromMemoryExt(list, to, from, region, 0, 0, signal,
							 wait_count, waits);
}

/* There is one memory, so nothing can be moved nearer: these two only check their arguments. */
ze_result_t zeCommandListAppendMemoryPrefetch(ze_command_list_handle_t list, const void *address,
					      size_t size)
{
	REQUIRE_POINTER(address);
	REQUIRE_SUCCESS(ze_check_open(list));
	return ze_check_range(address, size);
}

ze_result_t zeCommandListAppendMemAdvise(ze_command_list_handle_t list, ze_device_handle_t device,
					 const void *address, size_t size,
					 ze_memory_advice_t advice __attribute__((unused)))
{
	REQUIRE_HANDLE(device);
	return zeCommandListAppendMemoryPrefetch(list, address, size);
}
