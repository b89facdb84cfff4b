// SPDX-License-Identifier: MIT
#include "api/opencl/image.h"

#include <string.h>

#include "api/opencl/error.h"
#include "api/opencl/query.h"

enum {
	HEIGHT = 1 << 0,
	DEPTH = 1 << 1,
	LAYERS = 1 << 2,
};

#define TYPE(name) CL_MEM_OBJECT_IMAGE##name, MICA_IMAGE_##name

static const struct image_type {
	cl_mem_object_type name;
	enum mica_image_type type;
	unsigned int has; /* beside a width */
	const char *argument_names[2]; /* in OpenCL C: for colours, and for depths if it has them */
} image_types[] = {
	{ TYPE(1D), 0, { "image1d_t" } },
	{ TYPE(1D_BUFFER), 0, { "image1d_buffer_t" } },
	{ TYPE(1D_ARRAY), LAYERS, { "image1d_array_t" } },
	{ TYPE(2D), HEIGHT, { "image2d_t", "image2d_depth_t" } },
	{ TYPE(2D_ARRAY), HEIGHT | LAYERS, { "image2d_array_t", "image2d_array_depth_t" } },
	{ TYPE(3D), HEIGHT | DEPTH, { "image3d_t" } },
};

/* Orders under which one 2D image may be seen as another. */
static const cl_channel_order view_orders[][2] = {
	{ CL_sRGBA, CL_RGBA },
	{ CL_sBGRA, CL_BGRA },
	{ CL_DEPTH, CL_R },
};

static const struct image_type *find_type(cl_mem_object_type name)
{
	for (size_t i = 0; i < ARRAY_SIZE(image_types); i++)
		if (image_types[i].name == name)
			return &image_types[i];
	return NULL;
}

static bool is_named(const struct image_type *type, const char *name)
{
	return strcmp(type->argument_names[0], name) == 0 ||
	       (type->argument_names[1] && strcmp(type->argument_names[1], name) == 0);
}

bool cl_image_has_type_name(cl_mem image, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(image_types); i++)
		if (is_named(&image_types[i], name))
			return image_types[i].name == image->type;
	return true;
}

bool cl_image_has_slices(cl_mem image)
{
	return find_type(image->type)->has & (DEPTH | LAYERS);
}

cl_int cl_image_region(cl_mem image, const size_t *origin, const size_t *size,
		       struct mica_image_region *region)
{
	/* OpenCL gives the layer of a 1D array as y. */
	int y = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2 : 1, z = 3 - y;

	if (!origin || !size)
		return cl_refuse(image->handle.context, CL_INVALID_VALUE,
				 "an origin or the region is NULL");
	*region = (struct mica_image_region){ { origin[0], origin[y], origin[z] },
					      { size[0], size[y], size[z] } };
	if (!mica_image_contains(&image->image, region))
		return cl_refuse(
			image->handle.context, CL_INVALID_VALUE,
			"region (%zu, %zu, %zu) at (%zu, %zu, %zu) is empty or not within the image",
			size[0], size[1], size[2], origin[0], origin[1], origin[2]);
	return CL_SUCCESS;
}

static bool type_takes_order(const struct image_type *type, cl_channel_order order)
{
	return order != CL_DEPTH || type->argument_names[1];
}

/* Whether the specification defines this pair, which kernels may still be unable to use. */
static bool is_defined(const cl_image_format *format)
{
	cl_channel_order order = format->image_channel_order;
	cl_channel_type type = format->image_channel_data_type;
	bool packed = type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 ||
		      type == CL_UNORM_INT_101010;

	if (order < CL_R || order > CL_ABGR || type < CL_SNORM_INT8 || type > CL_UNORM_INT_101010_2)
		return false;
	if (type == CL_UNORM_INT_101010_2)
		return order == CL_RGBA;
	return packed == (order == CL_RGB || order == CL_RGBx);
}

static cl_int describe(cl_mem image, const cl_image_format *format, const cl_image_desc *desc)
{
	const struct image_type *type = find_type(image->type);
	cl_context context = image->handle.context;
	struct mica_image_format pixels;

	if (!format || !is_defined(format))
		return cl_refuse(context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
				 "image_format is NULL or not a format");
	if (!type)
		return cl_refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
				 "image_desc is NULL or its image_type is unknown");
	if (desc->num_mip_levels || desc->num_samples)
		return cl_refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
				 "num_mip_levels and num_samples must be 0");
	if (!mica_image_format_init(&pixels, format->image_channel_order,
				    format->image_channel_data_type) ||
	    !type_takes_order(type, format->image_channel_order))
		return cl_refuse(context, CL_IMAGE_FORMAT_NOT_SUPPORTED,
				 "channel order %#x with data type %#x is not supported",
				 format->image_channel_order, format->image_channel_data_type);
	if (!mica_image_init(&image->image, type->type, &pixels, desc->image_width,
			     desc->image_height,
			     type->has & LAYERS ? desc->image_array_size : desc->image_depth))
		return cl_refuse(context, CL_INVALID_IMAGE_SIZE,
				 "a size in image_desc is 0 or past the device's limit");
	return CL_SUCCESS;
}

/* Give @layout the pitches that @desc states for the application's memory or a buffer. */
static cl_int apply_pitches(cl_mem image, const cl_image_desc *desc,
			    struct mica_image_descriptor *layout)
{
	size_t limit = SIZE_MAX / MICA_MAX_IMAGE_2D_SIZE / MICA_MAX_IMAGE_LAYERS;
	size_t row = desc->image_row_pitch ?: layout->row_pitch;
	size_t slice = cl_image_has_slices(image) ? desc->image_slice_pitch : 0;

	if (row < layout->row_pitch || row > limit || row % layout->format.pixel_bytes)
		return cl_refuse(
			image->handle.context, CL_INVALID_IMAGE_DESCRIPTOR,
			"image_row_pitch %zu is not a whole number of pixels, at least a row", row);
	if (slice && (slice < row * layout->height || slice > limit || slice % row))
		return cl_refuse(
			image->handle.context, CL_INVALID_IMAGE_DESCRIPTOR,
			"image_slice_pitch %zu is not a whole number of rows, at least a slice",
			slice);
	layout->row_pitch = row;
	layout->slice_pitch = slice ?: row * layout->height;
	return CL_SUCCESS;
}

static cl_int allocate_image(cl_mem image, const cl_mem_properties *properties,
			     const cl_image_desc *desc, void *host_ptr)
{
	cl_context context = image->handle.context;
	struct mica_image_descriptor layout = image->image;
	bool imports = properties && properties[0];
	cl_int status = apply_pitches(image, desc, &layout);

	if (status)
		return status;
	if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
		return cl_refuse(context, CL_INVALID_IMAGE_DESCRIPTOR, "image_desc has no buffer");
	if (!host_ptr && !imports &&
	    !(image->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) &&
	    (desc->image_row_pitch || desc->image_slice_pitch))
		return cl_refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
				 "the pitches must be 0 without host_ptr");
	if (!(image->flags & CL_MEM_COPY_HOST_PTR))
		image->image = layout;
	image->size = mica_image_bytes(&image->image);
	if (image->size > cl_max_allocation(context))
		return cl_refuse(context, CL_MEM_OBJECT_ALLOCATION_FAILURE,
				 "the image takes %zu bytes, and %zu is the limit", image->size,
				 cl_max_allocation(context));
	status = cl_memory_allocate(image, properties, host_ptr);
	image->image.address = (uintptr_t)image->address;
	if (!status && image->flags & CL_MEM_COPY_HOST_PTR)
		status = cl_status(context, mica_image_store(&image->image, &layout, host_ptr));
	return status;
}

static cl_int fit_to_buffer(cl_mem image, cl_mem buffer, const cl_image_desc *desc)
{
	cl_context context = image->handle.context;
	cl_int status;

	if (image->type != CL_MEM_OBJECT_IMAGE1D_BUFFER && image->type != CL_MEM_OBJECT_IMAGE2D)
		return cl_refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
				 "only a 1D buffer image or a 2D image can be made from a buffer");
	status = apply_pitches(image, desc, &image->image);
	if (status)
		return status;
	if (mica_image_bytes(&image->image) > buffer->size)
		return cl_refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
				 "the image takes %zu bytes but the buffer has %zu",
				 mica_image_bytes(&image->image), buffer->size);
	if ((uintptr_t)buffer->address % image->image.format.pixel_bytes)
		return cl_refuse(context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
				 "the buffer's host pointer is not aligned to a pixel");
	return CL_SUCCESS;
}

static cl_int fit_to_image(cl_mem image, cl_mem parent, const cl_image_desc *desc)
{
	const struct mica_image_descriptor *other = &parent->image;
	cl_channel_order a = image->image.format.channel_order, b = other->format.channel_order;
	bool compatible = a == b;

	if (image->type != CL_MEM_OBJECT_IMAGE2D || parent->type != CL_MEM_OBJECT_IMAGE2D ||
	    image->image.width != other->width || image->image.height != other->height ||
	    (desc->image_row_pitch && desc->image_row_pitch != other->row_pitch))
		return cl_refuse(image->handle.context, CL_INVALID_IMAGE_DESCRIPTOR,
				 "an image and its view must be 2D, with the same sizes");
	for (size_t i = 0; i < ARRAY_SIZE(view_orders); i++)
		compatible |= (a == view_orders[i][0] && b == view_orders[i][1]) ||
			      (b == view_orders[i][0] && a == view_orders[i][1]);
	if (!compatible || image->image.format.channel_type != other->format.channel_type)
		return cl_refuse(image->handle.context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
				 "image_format is not compatible with that of mem_object");
	image->image.row_pitch = other->row_pitch;
	image->image.slice_pitch = other->slice_pitch;
	return CL_SUCCESS;
}

static cl_int share_image(cl_mem image, const cl_mem_properties *properties,
			  const cl_image_desc *desc, const void *host_ptr)
{
	cl_context context = image->handle.context;
	cl_mem parent = desc->mem_object;
	cl_int status;

	if (!cl_is(parent, CL_KIND_MEMORY) || parent->handle.context != context)
		return cl_refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
				 "mem_object is not a memory object of this context");
	status = first_error(
		cl_properties_parse(context, properties, NULL, 0, CL_INVALID_PROPERTY,
				    &image->properties),
		cl_memory_share(image, parent, 0),
		(cl_memory_is_image(parent) ? fit_to_image : fit_to_buffer)(image, parent, desc));
	if (!status && host_ptr)
		return cl_refuse(context, CL_INVALID_HOST_PTR, "host_ptr is given with mem_object");
	image->size = mica_image_bytes(&image->image);
	return status;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
				   cl_mem_flags flags, const cl_image_format *image_format,
				   const cl_image_desc *image_desc, void *host_ptr,
				   cl_int *errcode_ret)
{
	cl_mem image;
	cl_int status = first_error(
		cl_memory_create(context, image_desc ? image_desc->image_type : 0, flags, &image),
		describe(image, image_format, image_desc));

	if (!status && image_desc->mem_object)
		status = share_image(image, properties, image_desc, host_ptr);
	else if (!status)
		status = allocate_image(image, properties, image_desc, host_ptr);
	if (!status)
		image->image.address = (uintptr_t)image->address;
	return cl_handle_created(image, status, errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
		     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
	return clCreateImageWithProperties(context, NULL, flags, image_format, image_desc, host_ptr,
					   errcode_ret);
}

/* The calls of OpenCL 1.0 have no descriptor, and count a wrong pitch as a wrong size. */
static cl_mem create_legacy_image(cl_context context, cl_mem_flags flags,
				  const cl_image_format *format, const cl_image_desc *desc,
				  void *host_ptr, cl_int *errcode_ret)
{
	cl_mem image = clCreateImage(context, flags, format, desc, host_ptr, errcode_ret);

	if (errcode_ret && *errcode_ret == CL_INVALID_IMAGE_DESCRIPTOR)
		*errcode_ret = CL_INVALID_IMAGE_SIZE;
	return image;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
		       size_t image_width, size_t image_height, size_t image_row_pitch,
		       void *host_ptr, cl_int *errcode_ret)
{
	const cl_image_desc desc = { .image_type = CL_MEM_OBJECT_IMAGE2D,
				     .image_width = image_width,
				     .image_height = image_height,
				     .image_row_pitch = image_row_pitch };

	return create_legacy_image(context, flags, image_format, &desc, host_ptr, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
		       size_t image_width, size_t image_height, size_t image_depth,
		       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
		       cl_int *errcode_ret)
{
	const cl_image_desc desc = { .image_type = CL_MEM_OBJECT_IMAGE3D,
				     .image_width = image_width,
				     .image_height = image_height,
				     .image_depth = image_depth,
				     .image_row_pitch = image_row_pitch,
				     .image_slice_pitch = image_slice_pitch };

	return create_legacy_image(context, flags, image_format, &desc, host_ptr, errcode_ret);
}

/* Kernels read and write every format, so the flags do not narrow the list. */
cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
				  cl_mem_object_type image_type, cl_uint num_entries,
				  cl_image_format *image_formats, cl_uint *num_image_formats)
{
	const struct image_type *type = find_type(image_type);
	struct mica_image_format format;
	cl_uint count = 0;
	cl_int status;

	if (!cl_is(context, CL_KIND_CONTEXT))
		return CL_INVALID_CONTEXT;
	status = cl_check_memory_flags(context, flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
	if (status)
		return status;
	if (!type)
		return cl_refuse(context, CL_INVALID_VALUE, "image_type %#x is unknown",
				 image_type);
	if (image_formats && !num_entries)
		return cl_refuse(context, CL_INVALID_VALUE, "num_entries is 0");
	for (unsigned int i = 0; mica_image_format_list(&format, i); i++) {
		if (!type_takes_order(type, format.channel_order))
			continue;
		if (image_formats && count < num_entries)
			image_formats[count] =
				(cl_image_format){ format.channel_order, format.channel_type };
		count++;
	}
	if (num_image_formats)
		*num_image_formats = count;
	return CL_SUCCESS;
}

cl_int clGetImageInfo(cl_mem image, CL_QUERY_PARAMETERS)
{
	if (!cl_is(image, CL_KIND_MEMORY))
		return CL_INVALID_MEM_OBJECT;
	if (!cl_memory_is_image(image))
		return cl_refuse(image->handle.context, CL_INVALID_MEM_OBJECT, "image is a buffer");

	const struct image_type *type = find_type(image->type);
	const struct mica_image_descriptor *layout = &image->image;
	const struct cl_answer answers[] = {
		ANSWER(CL_IMAGE_FORMAT, cl_image_format,
		       { layout->format.channel_order, layout->format.channel_type }),
		ANSWER(CL_IMAGE_ELEMENT_SIZE, size_t, layout->format.pixel_bytes),
		ANSWER(CL_IMAGE_ROW_PITCH, size_t, layout->row_pitch),
		ANSWER(CL_IMAGE_SLICE_PITCH, size_t,
		       cl_image_has_slices(image) ? layout->slice_pitch : 0),
		ANSWER(CL_IMAGE_WIDTH, size_t, layout->width),
		ANSWER(CL_IMAGE_HEIGHT, size_t, type->has &HEIGHT ? layout->height : 0),
		ANSWER(CL_IMAGE_DEPTH, size_t, type->has &DEPTH ? layout->depth : 0),
		ANSWER(CL_IMAGE_ARRAY_SIZE, size_t, type->has &LAYERS ? layout->depth : 0),
		ANSWER(CL_IMAGE_BUFFER, cl_mem,
		       image->parent && !cl_memory_is_image(image->parent) ? image->parent : NULL),
		ANSWER(CL_IMAGE_NUM_MIP_LEVELS, cl_uint, 0),
		ANSWER(CL_IMAGE_NUM_SAMPLES, cl_uint, 0),
	};

	return cl_reply_from(image->handle.context, CL_THIS_QUERY, answers);
}
