/* SPDX-License-Identifier: MIT */
/* Memory objects: what buffers and images share. */
#ifndef MICA_API_OPENCL_MEMORY_H
#define MICA_API_OPENCL_MEMORY_H

#include "api/opencl/request.h"
#include "base/tree.h"
#include "runtime/memory/coherence.h"
#include "runtime/memory/image.h"
#include "runtime/memory/memory.h"

#define CL_KERNEL_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define CL_HOST_ACCESS_FLAGS \
	(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define CL_HOST_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

/*
 * Kernels and the host use the same bytes: under CL_MEM_USE_HOST_PTR, the application's. But in a
 * context with a discrete device the address is that device's: see mica_host_address().
 */
struct _cl_mem {
	struct cl_handle handle;
	cl_mem_object_type type;
	cl_mem_flags flags;
	char *address;
	size_t size;
	struct mica_memory *memory; /* NULL if the bytes are the application's or the parent's */
	cl_mem parent; /* held */
	size_t offset; /* in the parent */
	bool imported;
	bool is_addressable; /* the application may ask for its address, and give kernels that */
	struct mica_image_descriptor image;
	struct cl_property_list properties;

	pthread_mutex_t lock; /* over the rest */
	struct tree_node *mappings; /* the open ones */
	void (*remove_mapping)(cl_mem memory, struct tree_node *node); /* set with the first */
	size_t mapping_count;
};

static inline bool cl_memory_is_image(cl_mem memory)
{
	return memory->type != CL_MEM_OBJECT_BUFFER;
}

static inline void cl_buffer_will_use(cl_mem buffer, size_t bytes)
{
	if (buffer->memory)
		mica_memory_will_use(buffer->memory, bytes);
}

/* What its bytes lie in, or NULL if they are the application's. */
static inline const struct mica_memory *cl_memory_backing(cl_mem memory)
{
	while (memory->parent)
		memory = memory->parent;
	return memory->memory;
}

/* An object with valid flags and no bytes yet. Even on failure, end with cl_handle_created(). */
cl_int cl_memory_create(cl_context context, cl_mem_object_type type, cl_mem_flags flags,
			cl_mem *result);
/* Give it memory->size bytes, as its flags and @properties ask. The caller copies @host_ptr. */
cl_int cl_memory_allocate(cl_mem memory, const cl_mem_properties *properties, void *host_ptr);
/* Or make it a view of @parent, whose flags it may only narrow. */
cl_int cl_memory_share(cl_mem memory, cl_mem parent, size_t offset);

/* Check that buffers of @context can have device addresses. */
cl_int cl_check_device_addresses(cl_context context);
cl_int cl_check_memory_flags(cl_context context, cl_mem_flags flags);
cl_int cl_check_map_flags(cl_context context, cl_map_flags flags);
cl_int cl_check_migration_flags(cl_context context, cl_mem_migration_flags flags);
cl_int cl_check_host_access(cl_mem memory, bool reads, bool writes);
cl_int cl_check_buffer_range(cl_mem buffer, size_t offset, size_t size, const char *name);

/*
 * Check that argument @name is a buffer, or an image, of the request's context, and hold it. The
 * command touches a run of @bytes, or with SIZE_MAX any part.
 */
cl_int cl_request_use_buffer(struct cl_request *request, cl_mem buffer, size_t bytes,
			     const char *name);
cl_int cl_request_use_image(struct cl_request *request, cl_mem image, const char *name);
/* Check a list of memory objects that the command does not touch. */
cl_int cl_check_memory_list(cl_context context, const cl_mem *list, cl_uint count);

#endif
