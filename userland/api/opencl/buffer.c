// SPDX-License-Identifier: MIT
/* Creating buffers and sub-buffers. */
#include "api/opencl/error.h"
#include "api/opencl/memory.h"

static cl_int allocate_buffer(cl_mem buffer, const cl_mem_properties *properties, size_t size,
			      void *host_ptr)
{
	cl_context context = buffer->handle.context;
	cl_int status;

	if (!size || size > cl_max_allocation(context))
		return cl_refuse(context, CL_INVALID_BUFFER_SIZE, "size %zu is not from 1 to %zu",
				 size, cl_max_allocation(context));
	buffer->size = size;
	status = cl_memory_allocate(buffer, properties, host_ptr);
	if (!status && buffer->flags & CL_MEM_COPY_HOST_PTR)
		status = cl_status(context, mica_memory_store(buffer->address, host_ptr, size));
	return status;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
				    cl_mem_flags flags, size_t size, void *host_ptr,
				    cl_int *errcode_ret)
{
	cl_mem buffer;
	cl_int status = first_error(cl_memory_create(context, CL_MEM_OBJECT_BUFFER, flags, &buffer),
				    allocate_buffer(buffer, properties, size, host_ptr));

	return cl_handle_created(buffer, status, errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
		      cl_int *errcode_ret)
{
	return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, errcode_ret);
}

static cl_int place_sub_buffer(cl_mem child, cl_mem parent, cl_buffer_create_type type,
			       const cl_buffer_region *region)
{
	cl_context context = parent->handle.context;
	cl_int status;

	if (cl_memory_is_image(parent) || parent->parent)
		return cl_refuse(context, CL_INVALID_MEM_OBJECT,
				 "buffer is an image or a sub-buffer");
	if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
		return cl_refuse(context, CL_INVALID_VALUE, "buffer_create_info is not a region");
	if (!region->size)
		return cl_refuse(context, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
	child->size = region->size;
	status = first_error(cl_check_buffer_range(parent, region->origin, region->size, "buffer"),
			     cl_memory_share(child, parent, region->origin));
	if (!status && region->origin % MICA_KERNEL_ALIGNMENT)
		return cl_refuse(context, CL_MISALIGNED_SUB_BUFFER_OFFSET,
				 "the region's origin %zu is not a multiple of %d", region->origin,
				 MICA_KERNEL_ALIGNMENT);
	return status;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
			 cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
			 cl_int *errcode_ret)
{
	cl_mem child;
	cl_int status;

	if (!cl_is(buffer, CL_KIND_MEMORY))
		return cl_fail(CL_INVALID_MEM_OBJECT, errcode_ret);
	status = first_error(
		cl_memory_create(buffer->handle.context, CL_MEM_OBJECT_BUFFER, flags, &child),
		place_sub_buffer(child, buffer, buffer_create_type, buffer_create_info));
	return cl_handle_created(child, status, errcode_ret);
}
