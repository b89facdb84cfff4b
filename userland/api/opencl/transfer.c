// SPDX-License-Identifier: MIT
#include "api/opencl/transfer.h"

#include "api/opencl/error.h"

static uintptr_t row_address(const struct mica_surface *surface, const size_t size[3], size_t row)
{
	return (uintptr_t)surface->address + row / size[1] * surface->slice_pitch +
	       row % size[1] * surface->row_pitch;
}

/* The rows of each side are in rising order, so one merge finds any pair that meets. */
static bool overlaps(const struct mica_command *command)
{
	const struct mica_surface *to = &command->copy.to, *from = &command->copy.from;
	const size_t *size = command->copy.size;
	size_t rows = size[1] * size[2];

	if (row_address(to, size, rows - 1) + size[0] <= (uintptr_t)from->address ||
	    row_address(from, size, rows - 1) + size[0] <= (uintptr_t)to->address)
		return false;
	for (size_t i = 0, j = 0; i < rows && j < rows;) {
		uintptr_t written = row_address(to, size, i), read = row_address(from, size, j);

		if (written + size[0] <= read)
			i++;
		else if (read + size[0] <= written)
			j++;
		else
			return true;
	}
	return false;
}

/* Reading an object into the very memory that it uses is how applications synchronise with it. */
cl_int cl_submit_host_copy(const struct cl_request *request, const struct mica_command *copy)
{
	const struct mica_surface *to = &copy->copy.to, *from = &copy->copy.from;
	bool in_place = to->address == from->address && to->row_pitch == from->row_pitch &&
			to->slice_pitch == from->slice_pitch;

	return cl_request_submit(request, in_place || !copy->copy.size[0] ? NULL : copy);
}

cl_int cl_submit_disjoint_copy(const struct cl_request *request, const struct mica_command *copy)
{
	if (overlaps(copy))
		return cl_refuse(request->context, CL_MEM_COPY_OVERLAP,
				 "the source and the destination overlap");
	return cl_request_submit(request, copy->copy.size[0] ? copy : NULL);
}

cl_int cl_submit_fill(const struct cl_request *request, void *address, size_t position, size_t size,
		      const void *pattern, size_t pattern_size)
{
	const struct mica_command fill = mica_command_fill(address, size, pattern, pattern_size);

	if (!pattern)
		return cl_refuse(request->context, CL_INVALID_VALUE, "pattern is NULL");
	if (!IS_POWER_OF_2(pattern_size) || pattern_size > MICA_MAX_PATTERN_BYTES)
		return cl_refuse(request->context, CL_INVALID_VALUE,
				 "pattern_size %zu is not a power of two up to %d", pattern_size,
				 MICA_MAX_PATTERN_BYTES);
	if (position % pattern_size || size % pattern_size)
		return cl_refuse(request->context, CL_INVALID_VALUE,
				 "the start %#zx or size %zu is not a multiple of pattern_size %zu",
				 position, size, pattern_size);
	return cl_request_submit(request, size ? &fill : NULL);
}
