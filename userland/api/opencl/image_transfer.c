// SPDX-License-Identifier: MIT
/* Reading, writing, copying and filling images. */
#include "api/opencl/command_buffer.h"
#include "api/opencl/error.h"
#include "api/opencl/image.h"
#include "api/opencl/transfer.h"

static cl_int use_region(struct cl_request *request, cl_mem image, const char *name,
			 const size_t *origin, const size_t *size, struct mica_image_region *region)
{
	return first_error(cl_request_use_image(request, image, name),
			   cl_image_region(image, origin, size, region));
}

static cl_int transfer(struct cl_request *request, cl_mem image, const size_t *origin,
		       const size_t *size, struct mica_surface host, bool writes)
{
	struct mica_image_region region;
	struct mica_command copy;
	cl_int status = first_error(use_region(request, image, "image", origin, size, &region),
				    cl_check_host_access(image, !writes, writes));

	if (status)
		return status;
	if (!host.address)
		return cl_refuse(request->context, CL_INVALID_VALUE, "ptr is NULL");
	if (host.slice_pitch && !cl_image_has_slices(image))
		return cl_refuse(request->context, CL_INVALID_VALUE,
				 "the slice pitch must be 0 for a 1D or 2D image");
	host = mica_image_linear_surface(&image->image, &region, host.address, host.row_pitch,
					 host.slice_pitch);
	if (host.row_pitch < region.size[0] * image->image.format.pixel_bytes ||
	    host.slice_pitch / region.size[1] < host.row_pitch)
		return cl_refuse(request->context, CL_INVALID_VALUE,
				 "the pitches %zu and %zu are too small for the region",
				 host.row_pitch, host.slice_pitch);
	copy = (writes ? mica_image_write : mica_image_read)(&image->image, &region, host);
	return cl_submit_host_copy(request, &copy);
}

static cl_int copy_image(struct cl_request *request, cl_mem from, cl_mem to,
			 const size_t *from_origin, const size_t *to_origin, const size_t *size)
{
	struct mica_image_region source, destination;
	struct mica_command copy;
	cl_int status =
		first_error(use_region(request, from, "src_image", from_origin, size, &source),
			    use_region(request, to, "dst_image", to_origin, size, &destination));

	if (status)
		return status;
	if (from->image.format.channel_order != to->image.format.channel_order ||
	    from->image.format.channel_type != to->image.format.channel_type)
		return cl_refuse(request->context, CL_IMAGE_FORMAT_MISMATCH,
				 "src_image and dst_image have different formats");
	copy = mica_image_read(&from->image, &source,
			       mica_image_surface(&to->image, destination.origin));
	/* The layers of a 1D array are the rows of any other kind of image. */
	if (from->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
		copy.copy.from.row_pitch = copy.copy.from.slice_pitch;
	if (to->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
		copy.copy.to.row_pitch = copy.copy.to.slice_pitch;
	copy.copy.size[1] = size[1];
	copy.copy.size[2] = size[2];
	return cl_submit_disjoint_copy(request, &copy);
}

static cl_int copy_with_buffer(struct cl_request *request, cl_mem image, cl_mem buffer,
			       const size_t *origin, const size_t *size, size_t offset, bool writes)
{
	const char *buffer_name = writes ? "src_buffer" : "dst_buffer";
	struct mica_image_region region;
	struct mica_surface packed;
	struct mica_command copy;
	cl_int status = first_error(cl_request_use_buffer(request, buffer, SIZE_MAX, buffer_name),
				    use_region(request, image, writes ? "dst_image" : "src_image",
					       origin, size, &region));

	if (status)
		return status;
	if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER && image->parent == buffer)
		return cl_refuse(request->context, CL_INVALID_MEM_OBJECT,
				 "the image was made from %s", buffer_name);
	packed = mica_image_linear_surface(&image->image, &region, buffer->address + offset, 0, 0);
	copy = (writes ? mica_image_write : mica_image_read)(&image->image, &region, packed);
	return first_error(cl_check_buffer_range(buffer, offset,
						 packed.slice_pitch * region.size[2], buffer_name),
			   cl_submit_disjoint_copy(request, &copy));
}

static cl_int fill_image(struct cl_request *request, cl_mem image, const void *colour,
			 const size_t *origin, const size_t *size)
{
	unsigned char pixel[MICA_MAX_PIXEL_BYTES];
	struct mica_image_region region;
	struct mica_command fill;
	cl_int status = use_region(request, image, "image", origin, size, &region);

	if (status)
		return status;
	if (!colour)
		return cl_refuse(request->context, CL_INVALID_VALUE, "fill_color is NULL");
	mica_image_pack_colour(&image->image.format, colour, pixel);
	fill = mica_image_fill(&image->image, &region, pixel);
	return cl_request_submit(request, &fill);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
			  const size_t *origin, const size_t *region, size_t row_pitch,
			  size_t slice_pitch, void *ptr, CL_ENQUEUE_ORDER)
{
	const struct mica_surface host = { ptr, row_pitch, slice_pitch };

	return cl_enqueue(CL_COMMAND_READ_IMAGE, blocking_read, transfer, image, origin, region,
			  host, false);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
			   const size_t *origin, const size_t *region, size_t input_row_pitch,
			   size_t input_slice_pitch, const void *ptr, CL_ENQUEUE_ORDER)
{
	const struct mica_surface host = { (void *)ptr, input_row_pitch, input_slice_pitch };

	return cl_enqueue(CL_COMMAND_WRITE_IMAGE, blocking_write, transfer, image, origin, region,
			  host, true);
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
			  const size_t *src_origin, const size_t *dst_origin, const size_t *region,
			  CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_COPY_IMAGE, CL_FALSE, copy_image, src_image, dst_image,
			  src_origin, dst_origin, region);
}

cl_int cl_record_copy_image(CL_RECORD_TARGET, cl_mem src_image, cl_mem dst_image,
			    const size_t *src_origin, const size_t *dst_origin,
			    const size_t *region, CL_RECORD_ORDER)
{
	return cl_record(copy_image, src_image, dst_image, src_origin, dst_origin, region);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
				  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
				  size_t dst_offset, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE, copy_with_buffer, src_image,
			  dst_buffer, src_origin, region, dst_offset, false);
}

cl_int cl_record_copy_image_to_buffer(CL_RECORD_TARGET, cl_mem src_image, cl_mem dst_buffer,
				      const size_t *src_origin, const size_t *region,
				      size_t dst_offset, CL_RECORD_ORDER)
{
	return cl_record(copy_with_buffer, src_image, dst_buffer, src_origin, region, dst_offset,
			 false);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
				  cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
				  const size_t *region, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE, copy_with_buffer, dst_image,
			  src_buffer, dst_origin, region, src_offset, true);
}

cl_int cl_record_copy_buffer_to_image(CL_RECORD_TARGET, cl_mem src_buffer, cl_mem dst_image,
				      size_t src_offset, const size_t *dst_origin,
				      const size_t *region, CL_RECORD_ORDER)
{
	return cl_record(copy_with_buffer, dst_image, src_buffer, dst_origin, region, src_offset,
			 true);
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
			  const size_t *origin, const size_t *region, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_FILL_IMAGE, CL_FALSE, fill_image, image, fill_color, origin,
			  region);
}

cl_int cl_record_fill_image(CL_RECORD_TARGET, cl_mem image, const void *fill_color,
			    const size_t *origin, const size_t *region, CL_RECORD_ORDER)
{
	return cl_record(fill_image, image, fill_color, origin, region);
}
