// SPDX-License-Identifier: MIT
/* Reading, writing, copying and filling buffers. */
#include "api/opencl/command_buffer.h"
#include "api/opencl/error.h"
#include "api/opencl/transfer.h"

/* One side of a rectangular transfer, as the application gives it. */
struct rectangle {
	const char *name;
	const size_t *origin;
	size_t row_pitch;
	size_t slice_pitch;
};

/* From the parameters whose names start with @prefix. */
#define RECTANGLE(name, prefix) { name, prefix##_origin, prefix##_row_pitch, prefix##_slice_pitch }

static cl_int use_for_host(struct cl_request *request, cl_mem buffer, size_t size, const void *ptr,
			   bool writes)
{
	cl_int status = cl_request_use_buffer(request, buffer, size, "buffer");

	if (!status && !ptr)
		return cl_refuse(request->context, CL_INVALID_VALUE, "ptr is NULL");
	return status ?: cl_check_host_access(buffer, !writes, writes);
}

static cl_int transfer(struct cl_request *request, cl_mem buffer, size_t offset, size_t size,
		       const void *ptr, bool writes)
{
	struct mica_command copy;
	cl_int status = first_error(use_for_host(request, buffer, size, ptr, writes),
				    cl_check_buffer_range(buffer, offset, size, "buffer"));

	if (status)
		return status;
	copy = writes ? mica_command_copy(buffer->address + offset, ptr, size) :
			mica_command_copy((void *)ptr, buffer->address + offset, size);
	return cl_submit_host_copy(request, &copy);
}

static cl_int copy_buffer(struct cl_request *request, cl_mem from, cl_mem to, size_t from_offset,
			  size_t to_offset, size_t size)
{
	struct mica_command copy;
	cl_int status = first_error(cl_request_use_buffer(request, from, size, "src_buffer"),
				    cl_request_use_buffer(request, to, size, "dst_buffer"),
				    cl_check_buffer_range(from, from_offset, size, "src_buffer"),
				    cl_check_buffer_range(to, to_offset, size, "dst_buffer"));

	if (status)
		return status;
	copy = mica_command_copy(to->address + to_offset, from->address + from_offset, size);
	return cl_submit_disjoint_copy(request, &copy);
}

static cl_int fill_buffer(struct cl_request *request, cl_mem buffer, const void *pattern,
			  size_t pattern_size, size_t offset, size_t size)
{
	return first_error(cl_request_use_buffer(request, buffer, size, "buffer"),
			   cl_check_buffer_range(buffer, offset, size, "buffer"),
			   cl_submit_fill(request, buffer->address + offset, offset, size, pattern,
					  pattern_size));
}

/* @count * @pitch + @start, or SIZE_MAX if that does not fit. */
static size_t advance(size_t start, size_t count, size_t pitch)
{
	size_t result;

	if (__builtin_mul_overflow(count, pitch, &result) ||
	    __builtin_add_overflow(result, start, &result))
		return SIZE_MAX;
	return result;
}

/* Place @side in @buffer or, if that is NULL, at @host. */
static cl_int locate(cl_context context, cl_mem buffer, const void *host,
		     const struct rectangle *side, const size_t *region,
		     struct mica_surface *surface)
{
	size_t row, slice, start, span;

	if (!side->origin)
		return cl_refuse(context, CL_INVALID_VALUE, "the origin of %s is NULL", side->name);
	if (!region || !region[0] || !region[1] || !region[2])
		return cl_refuse(context, CL_INVALID_VALUE, "region is NULL or has a size of 0");
	row = side->row_pitch ?: region[0];
	slice = side->slice_pitch ?: advance(0, region[1], row);
	if (row < region[0] || slice < advance(0, region[1], row) || slice % row)
		return cl_refuse(
			context, CL_INVALID_VALUE,
			"the pitches of %s, %zu and %zu, do not hold whole rows of the region",
			side->name, row, slice);
	start = advance(advance(side->origin[0], side->origin[1], row), side->origin[2], slice);
	span = advance(advance(region[0], region[1] - 1, row), region[2] - 1, slice);
	if (advance(start, 1, span) > PTRDIFF_MAX)
		return cl_refuse(context, CL_INVALID_VALUE,
				 "the region of %s is larger than the address space", side->name);
	*surface = (struct mica_surface){ (buffer ? buffer->address : (char *)host) + start, row,
					  slice };
	return buffer ? cl_check_buffer_range(buffer, start, span, side->name) : CL_SUCCESS;
}

static struct mica_command copy_region(struct mica_surface to, struct mica_surface from,
				       const size_t region[3])
{
	return (struct mica_command){
		.kind = MICA_COMMAND_COPY,
		.copy = { to, from, { region[0], region[1], region[2] } },
	};
}

static cl_int transfer_rectangle(struct cl_request *request, cl_mem buffer,
				 const struct rectangle sides[2], const size_t *region,
				 const void *ptr, bool writes)
{
	struct mica_surface device, host;
	struct mica_command copy;
	cl_int status =
		first_error(use_for_host(request, buffer, SIZE_MAX, ptr, writes),
			    locate(request->context, buffer, NULL, &sides[0], region, &device),
			    locate(request->context, NULL, ptr, &sides[1], region, &host));

	if (status)
		return status;
	copy = writes ? copy_region(device, host, region) : copy_region(host, device, region);
	return cl_submit_host_copy(request, &copy);
}

static cl_int copy_rectangle(struct cl_request *request, cl_mem from, cl_mem to,
			     const struct rectangle sides[2], const size_t *region)
{
	struct mica_surface source, destination;
	struct mica_command copy;
	cl_int status =
		first_error(cl_request_use_buffer(request, from, SIZE_MAX, "src_buffer"),
			    cl_request_use_buffer(request, to, SIZE_MAX, "dst_buffer"),
			    locate(request->context, from, NULL, &sides[0], region, &source),
			    locate(request->context, to, NULL, &sides[1], region, &destination));

	if (status)
		return status;
	if (from == to && source.row_pitch != destination.row_pitch &&
	    source.slice_pitch != destination.slice_pitch)
		return cl_refuse(request->context, CL_INVALID_VALUE,
				 "a copy within one buffer has two pairs of pitches");
	copy = copy_region(destination, source, region);
	return cl_submit_disjoint_copy(request, &copy);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
			   size_t offset, size_t size, void *ptr, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_READ_BUFFER, blocking_read, transfer, buffer, offset, size,
			  ptr, false);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
			    size_t offset, size_t size, const void *ptr, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_WRITE_BUFFER, blocking_write, transfer, buffer, offset, size,
			  ptr, true);
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
			   size_t src_offset, size_t dst_offset, size_t size, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_COPY_BUFFER, CL_FALSE, copy_buffer, src_buffer, dst_buffer,
			  src_offset, dst_offset, size);
}

cl_int cl_record_copy_buffer(CL_RECORD_TARGET, cl_mem src_buffer, cl_mem dst_buffer,
			     size_t src_offset, size_t dst_offset, size_t size, CL_RECORD_ORDER)
{
	return cl_record(copy_buffer, src_buffer, dst_buffer, src_offset, dst_offset, size);
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
			   size_t pattern_size, size_t offset, size_t size, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_FILL_BUFFER, CL_FALSE, fill_buffer, buffer, pattern,
			  pattern_size, offset, size);
}

cl_int cl_record_fill_buffer(CL_RECORD_TARGET, cl_mem buffer, const void *pattern,
			     size_t pattern_size, size_t offset, size_t size, CL_RECORD_ORDER)
{
	return cl_record(fill_buffer, buffer, pattern, pattern_size, offset, size);
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
			       const size_t *buffer_origin, const size_t *host_origin,
			       const size_t *region, size_t buffer_row_pitch,
			       size_t buffer_slice_pitch, size_t host_row_pitch,
			       size_t host_slice_pitch, void *ptr, CL_ENQUEUE_ORDER)
{
	const struct rectangle sides[] = { RECTANGLE("buffer", buffer), RECTANGLE("ptr", host) };

	return cl_enqueue(CL_COMMAND_READ_BUFFER_RECT, blocking_read, transfer_rectangle, buffer,
			  sides, region, ptr, false);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
				cl_bool blocking_write, const size_t *buffer_origin,
				const size_t *host_origin, const size_t *region,
				size_t buffer_row_pitch, size_t buffer_slice_pitch,
				size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
				CL_ENQUEUE_ORDER)
{
	const struct rectangle sides[] = { RECTANGLE("buffer", buffer), RECTANGLE("ptr", host) };

	return cl_enqueue(CL_COMMAND_WRITE_BUFFER_RECT, blocking_write, transfer_rectangle, buffer,
			  sides, region, ptr, true);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
			       const size_t *src_origin, const size_t *dst_origin,
			       const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
			       size_t dst_row_pitch, size_t dst_slice_pitch, CL_ENQUEUE_ORDER)
{
	const struct rectangle sides[] = { RECTANGLE("src_buffer", src),
					   RECTANGLE("dst_buffer", dst) };

	return cl_enqueue(CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, copy_rectangle, src_buffer,
			  dst_buffer, sides, region);
}

cl_int cl_record_copy_buffer_rect(CL_RECORD_TARGET, cl_mem src_buffer, cl_mem dst_buffer,
				  const size_t *src_origin, const size_t *dst_origin,
				  const size_t *region, size_t src_row_pitch,
				  size_t src_slice_pitch, size_t dst_row_pitch,
				  size_t dst_slice_pitch, CL_RECORD_ORDER)
{
	const struct rectangle sides[] = { RECTANGLE("src_buffer", src),
					   RECTANGLE("dst_buffer", dst) };

	return cl_record(copy_rectangle, src_buffer, dst_buffer, sides, region);
}
