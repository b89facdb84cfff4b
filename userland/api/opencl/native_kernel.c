// SPDX-License-Identifier: MIT
/* Native kernels: functions of the application, run by an engine in the order of a queue. */
#include <stdlib.h>
#include <string.h>

#include "api/opencl/error.h"
#include "api/opencl/memory.h"

typedef void CL_CALLBACK native_function(void *arguments);

struct native_call {
	native_function *function;
	size_t size;
	_Alignas(max_align_t) char arguments[];
};

static void run_native_call(void *data)
{
	struct native_call *call = data;

	call->function(call->size ? call->arguments : NULL);
}

/* Write the address of @buffer where @location says, in the copy of @arguments. */
static cl_int patch_buffer(cl_context context, struct native_call *call, const void *arguments,
			   const void *location, cl_mem buffer)
{
	size_t offset = (uintptr_t)location - (uintptr_t)arguments;
	void *address = NULL;

	if (buffer && (!cl_is(buffer, CL_KIND_MEMORY) || cl_memory_is_image(buffer)))
		return cl_refuse(context, CL_INVALID_MEM_OBJECT,
				 "an entry of mem_list is not a buffer");
	if (call->size < sizeof(address) || offset > call->size - sizeof(address))
		return cl_refuse(context, CL_INVALID_VALUE,
				 "an entry of args_mem_loc is outside args");
	if (buffer) {
		cl_buffer_will_use(buffer, SIZE_MAX);
		address = mica_host_address(buffer->address);
	}
	memcpy(call->arguments + offset, &address, sizeof(address));
	return CL_SUCCESS;
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, native_function *user_func, void *args,
			     size_t cb_args, cl_uint num_mem_objects, const cl_mem *mem_list,
			     const void **args_mem_loc, CL_ENQUEUE_ORDER)
{
	struct mica_submission submission = { 0 };
	struct mica_command *commands;
	struct mica_object **holds;
	struct cl_request request;
	struct native_call *call;
	cl_int status = first_error(
		cl_request_begin(&request, CL_COMMAND_NATIVE_KERNEL, CL_FALSE),
		cl_check_array(request.context, args, cb_args, CL_INVALID_VALUE, "args"),
		cl_check_array(request.context, mem_list, num_mem_objects, CL_INVALID_VALUE,
			       "mem_list"),
		cl_check_array(request.context, args_mem_loc, num_mem_objects, CL_INVALID_VALUE,
			       "args_mem_loc"));

	if (status)
		return status;
	if (!command_queue->device->dev->caps.host_code)
		return cl_refuse(request.context, CL_INVALID_OPERATION,
				 "the queue's device runs no native kernels");
	if (!user_func)
		return cl_refuse(request.context, CL_INVALID_VALUE, "user_func is NULL");
	call = cb_args < SIZE_MAX / 2 ? malloc(sizeof(*call) + cb_args) : NULL;
	holds = calloc(num_mem_objects + (size_t)1, sizeof(*holds));
	commands = calloc(num_mem_objects + (size_t)1, sizeof(*commands));
	if (!call || !holds || !commands) {
		status = CL_OUT_OF_HOST_MEMORY;
		goto out;
	}
	*call = (struct native_call){ user_func, cb_args };
	if (args)
		memcpy(call->arguments, args, cb_args);
	for (cl_uint i = 0; i < num_mem_objects; i++) {
		status = patch_buffer(request.context, call, args, args_mem_loc[i], mem_list[i]);
		if (status)
			goto out;
		if (!mem_list[i])
			continue;
		holds[i] = &mem_list[i]->handle.object;
		/* Alone, the call carries its own tag, and so its times leave out the engine's start. */
		if (request.context->discrete)
			commands[submission.command_count++] = mica_command_map(
				mem_list[i]->address, mem_list[i]->size, USE_UPDATE);
	}
	commands[submission.command_count++] =
		mica_command_call(run_native_call, call, sizeof(*call) + cb_args);
	submission.commands = commands;
	submission.holds = holds;
	submission.hold_count = num_mem_objects;
	status = cl_request_enqueue(&request, &submission);
out:
	free(commands);
	free(holds);
	free(call);
	return status;
}
