// SPDX-License-Identifier: MIT
/* Launching kernels. */
#include "opencl/command_buffer.h"
#include "opencl/error.h"
#include "opencl/kernel.h"
#include "opencl/released_arguments.h"

/* The instance of @kernel for @queue's device, if it is ready to run. */
static cl_int find_runnable(cl_command_queue queue, cl_kernel kernel,
			    const struct mica_kernel **result)
{
	cl_context context = queue->handle.context;
	cl_int status = cl_check_member(context, kernel, CL_KIND_KERNEL, "kernel");
	const struct mica_kernel *instance;
	int missing;

	if (status)
		return status;
	instance = cl_kernel_instance(kernel, queue->device);
	if (!instance)
		return cl_refuse(context, CL_INVALID_PROGRAM_EXECUTABLE,
				 "kernel %s was not built for the queue's device",
				 kernel->first->name);
	missing = mica_kernel_missing_argument(instance);
	if (missing >= 0)
		return cl_refuse(context, CL_INVALID_KERNEL_ARGS, "argument %d of %s is not set",
				 missing, instance->name);
	if (mica_kernel_local_bytes(instance) > queue->device->gpu->local_bytes)
		return cl_refuse(context, CL_OUT_OF_RESOURCES,
				 "kernel %s needs %lu bytes of local memory, and %u is the limit",
				 instance->name, mica_kernel_local_bytes(instance),
				 queue->device->gpu->local_bytes);
	*result = instance;
	return CL_SUCCESS;
}

static cl_int set_global_range(cl_context context, struct mica_range *range, cl_uint dimensions,
			       const size_t *offset, const size_t *global)
{
	uint64_t items = 1;

	if (dimensions < 1 || dimensions > 3)
		return cl_refuse(context, CL_INVALID_WORK_DIMENSION, "work_dim %u is not 1, 2 or 3",
				 dimensions);
	*range = (struct mica_range){ .dimensions = dimensions, .global = { 1, 1, 1 } };
	for (cl_uint i = 0; i < dimensions; i++) {
		range->global[i] = global ? global[i] : 0;
		range->offset[i] = offset ? offset[i] : 0;
		if (range->global[i] > SIZE_MAX - range->offset[i])
			return cl_refuse(context, CL_INVALID_GLOBAL_OFFSET,
					 "global_work_offset[%u] plus the size overflows", i);
		if (__builtin_mul_overflow(items, range->global[i], &items))
			return cl_refuse(context, CL_INVALID_GLOBAL_WORK_SIZE,
					 "global_work_size has more than 2^64 items");
	}
	return CL_SUCCESS;
}

/* With neither a given nor a required size, it stays 0 for the runtime to choose. */
static cl_int set_local_size(cl_context context, struct mica_range *range,
			     const struct mica_kernel *kernel, const size_t *given)
{
	const uint32_t *required = kernel->info->required_size;
	const struct mica_gpu *gpu = kernel->program->gpu;
	size_t size[3];

	if (!given && !required[0])
		return CL_SUCCESS;
	for (cl_uint i = 0; i < 3; i++) {
		unsigned int limit = i < 2 ? gpu->max_group_items : gpu->max_group_depth;

		size[i] = i >= range->dimensions ? 1 : given ? given[i] : required[i];
		if (required[0] && size[i] != required[i])
			return cl_refuse(context, CL_INVALID_WORK_GROUP_SIZE,
					 "kernel %s requires a local size of (%u, %u, %u)",
					 kernel->name, required[0], required[1], required[2]);
		if (size[i] > limit)
			return cl_refuse(context, CL_INVALID_WORK_ITEM_SIZE,
					 "local_work_size[%u] is %zu, and %u is the limit", i,
					 size[i], limit);
		range->local[i] = size[i];
	}
	if (size[0] * size[1] * size[2] - 1 >= gpu->max_group_items)
		return cl_refuse(context, CL_INVALID_WORK_GROUP_SIZE,
				 "local_work_size has %zu items, not from 1 to %u",
				 size[0] * size[1] * size[2], gpu->max_group_items);
	for (cl_uint i = 0; i < 3; i++)
		if (kernel->info->flags & MICA_KERNEL_UNIFORM_GROUPS && range->global[i] % size[i])
			return cl_refuse(
				context, CL_INVALID_WORK_GROUP_SIZE,
				"local_work_size[%u], %zu, does not divide the global size %lu", i,
				size[i], range->global[i]);
	return CL_SUCCESS;
}

static cl_int launch(const struct cl_request *request, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offset, const size_t *global, const size_t *local)
{
	struct mica_command command = { .kind = MICA_COMMAND_LAUNCH };
	struct mica_range *range = &command.launch.range;
	cl_int status =
		first_error(find_runnable(request->queue, kernel, &command.launch.kernel),
			    set_global_range(request->context, range, dimensions, offset, global));

	if (status)
		return status;
	if (!range->global[0] || !range->global[1] || !range->global[2])
		return cl_request_submit(request, NULL);
	return first_error(set_local_size(request->context, range, command.launch.kernel, local),
			   cl_submit_launch(request, &command));
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
			      const size_t *global_work_offset, const size_t *global_work_size,
			      const size_t *local_work_size, CL_ENQUEUE_ORDER)
{
	struct cl_request request;

	return first_error(cl_request_begin(&request, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE),
			   launch(&request, kernel, work_dim, global_work_offset, global_work_size,
				  local_work_size));
}

cl_int cl_record_launch(CL_RECORD_TARGET, cl_kernel kernel, cl_uint work_dim,
			const size_t *global_work_offset, const size_t *global_work_size,
			const size_t *local_work_size, CL_RECORD_ORDER)
{
	struct cl_request request;

	return first_error(cl_request_record(&request),
			   launch(&request, kernel, work_dim, global_work_offset, global_work_size,
				  local_work_size));
}

cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel, CL_ENQUEUE_ORDER)
{
	const size_t one = 1;
	struct cl_request request;

	return first_error(cl_request_begin(&request, CL_COMMAND_TASK, CL_FALSE),
			   launch(&request, kernel, 1, NULL, &one, &one));
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue command_queue, cl_kernel kernel,
					    cl_uint work_dim, const size_t *global_work_offset,
					    const size_t *global_work_size,
					    size_t *suggested_local_work_size)
{
	const struct mica_kernel *instance;
	struct mica_range range;
	cl_context context;
	cl_int status;

	if (!cl_is(command_queue, CL_KIND_QUEUE))
		return CL_INVALID_COMMAND_QUEUE;
	context = command_queue->handle.context;
	status = first_error(
		find_runnable(command_queue, kernel, &instance),
		set_global_range(context, &range, work_dim, global_work_offset, global_work_size));
	if (status)
		return status;
	if (!range.global[0] || !range.global[1] || !range.global[2])
		return cl_refuse(context, CL_INVALID_GLOBAL_WORK_SIZE,
				 "global_work_size is NULL or has a size of 0");
	if (!suggested_local_work_size)
		return cl_refuse(context, CL_INVALID_VALUE, "suggested_local_work_size is NULL");
	mica_kernel_suggest_local_size(instance, command_queue->device->gpu, range.global,
				       range.local);
	for (cl_uint i = 0; i < work_dim; i++)
		suggested_local_work_size[i] = instance->info->required_size[i] ?: range.local[i];
	return CL_SUCCESS;
}
