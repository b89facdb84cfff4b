// SPDX-License-Identifier: MIT
/* Recording launches, and the handles by which cl_khr_command_buffer_mutable_dispatch names them. */
#include "api/opencl/command_buffer.h"
#include "api/opencl/extensions.h"
#include "api/opencl/kernel.h"
#include "base/guard.h"

struct launch_request {
	struct cl_request base;
	cl_mutable_command_khr command;
	cl_kernel kernel;
};

static void destroy_command(void *object)
{
	cl_mutable_command_khr command = object;

	cl_drop(command->state.arguments);
	cl_drop(command->kernel);
}

static cl_int take_properties(cl_mutable_command_khr command, const cl_properties *properties,
			      bool has_local)
{
	struct cl_property known[] = {
		{ .name = CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
		  .value = CL_MICA_MUTABLE_FIELDS },
		{ .name = CL_MUTABLE_DISPATCH_ASSERTS_KHR },
	};
	cl_context context = command->handle.context;
	cl_int status =
		first_error(cl_properties_parse(context, properties, known, ARRAY_SIZE(known),
						CL_INVALID_VALUE, &command->properties),
			    cl_check_dispatch_asserts(context, known[1].value));

	if (status)
		return status;
	command->fields = known[0].value;
	if (command->fields & ~CL_MICA_MUTABLE_FIELDS)
		return cl_refuse(context, CL_INVALID_OPERATION,
				 "the updatable fields %#lx have unknown bits", command->fields);
	if (!has_local && (known[1].value || command->buffer->asserts))
		return cl_refuse(
			context, CL_INVALID_VALUE,
			"an assertion about the number of work-groups needs a local_work_size");
	return CL_SUCCESS;
}

/* The kernel has been checked by now. */
static cl_int append_with_handle(const struct cl_request *base,
				 const struct mica_submission *submission)
{
	const struct launch_request *request = container_of(base, struct launch_request, base);
	struct cl_launch_state *state = &request->command->state;
	cl_int status;

	request->command->kernel = cl_hold(request->kernel);
	state->lacks_arguments = cl_kernel_lacks_arguments(request->kernel, base->queue->device);
	state->arguments = clCloneKernel(request->kernel, &status);
	if (status)
		return status;
	cl_kernel_keep_arguments(state->arguments);
	return cl_command_buffer_append(base, submission, request->command);
}

static void keep_sizes(cl_mutable_command_khr command, cl_uint dimensions, const size_t *offset,
		       const size_t *global, const size_t *local)
{
	/* The launch refuses any other count. */
	command->dimensions = dimensions <= 3 ? dimensions : 0;
	command->state.has_local = local;
	for (cl_uint i = 0; i < command->dimensions; i++) {
		command->state.offset[i] = offset ? offset[i] : 0;
		command->state.global[i] = global ? global[i] : 0;
		command->state.local[i] = local ? local[i] : 0;
	}
}

static cl_int record(const struct cl_request *base, const cl_properties *properties,
		     cl_mutable_command_khr *handle, cl_kernel kernel, cl_uint dimensions,
		     const size_t *offset, const size_t *global, const size_t *local)
{
	cl_mutable_command_khr command = cl_handle_create(CL_KIND_MUTABLE_COMMAND, sizeof(*command),
							  base->context, destroy_command);
	struct launch_request request = { *base, command, kernel };
	cl_int status;

	if (!command)
		return CL_OUT_OF_HOST_MEMORY;
	command->buffer = base->recording;
	keep_sizes(command, dimensions, offset, global, local);
	status = take_properties(command, properties, local);
	if (handle) {
		request.base.record = append_with_handle;
		request.base.may_lack_arguments =
			command->buffer->is_mutable &&
			command->fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR;
	}
	if (!status)
		status =
			cl_request_launch(&request.base, kernel, dimensions, offset, global, local);
	if (status || !handle)
		cl_drop(command);
	else
		*handle = command;
	return status;
}

cl_int cl_record_launch(CL_RECORD_TARGET, cl_kernel kernel, cl_uint work_dim,
			const size_t *global_work_offset, const size_t *global_work_size,
			const size_t *local_work_size, CL_RECORD_ORDER)
{
	struct cl_request request;

	if (!cl_is(command_buffer, CL_KIND_COMMAND_BUFFER))
		return CL_INVALID_COMMAND_BUFFER_KHR;
	if (!cl_has_host_extensions(command_buffer->queue->device->dev))
		return cl_record(cl_request_launch, kernel, work_dim, global_work_offset,
				 global_work_size, local_work_size);
	return first_error(cl_command_buffer_open(&request, command_buffer, command_queue, NULL,
						  num_sync_points_in_wait_list,
						  sync_point_wait_list, sync_point, NULL),
			   record(&request, properties, mutable_handle, kernel, work_dim,
				  global_work_offset, global_work_size, local_work_size));
}

static struct cl_launch_state state_of(cl_mutable_command_khr command)
{
	guard(mutex, &command->buffer->lock);
	return command->state;
}

cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr command, CL_QUERY_PARAMETERS)
{
	if (!cl_is(command, CL_KIND_MUTABLE_COMMAND))
		return CL_INVALID_MUTABLE_COMMAND_KHR;

	const struct cl_launch_state state = state_of(command);
	size_t bytes = command->dimensions * sizeof(size_t);
	const struct cl_answer answers[] = {
		ANSWER(CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR, cl_command_queue,
		       command->buffer->queue),
		ANSWER(CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR, cl_command_buffer_khr,
		       command->buffer),
		ANSWER(CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR, cl_command_type,
		       CL_COMMAND_NDRANGE_KERNEL),
		ANSWER_BYTES(CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR, command->properties.words,
			     command->properties.bytes),
		ANSWER(CL_MUTABLE_DISPATCH_KERNEL_KHR, cl_kernel, command->kernel),
		ANSWER(CL_MUTABLE_DISPATCH_DIMENSIONS_KHR, cl_uint, command->dimensions),
		ANSWER_BYTES(CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR, state.offset, bytes),
		ANSWER_BYTES(CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR, state.global, bytes),
		ANSWER_BYTES(CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR, state.local, bytes),
	};

	return cl_reply_from(command->handle.context, CL_THIS_QUERY, answers);
}
