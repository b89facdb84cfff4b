// SPDX-License-Identifier: MIT
/*
 * OpenCL forbids a kernel to keep its arguments alive, so one may have been released by the time of
 * a launch. The launch may use it as long as something else keeps it, such as an earlier command.
 */
#include "opencl/released_arguments.h"

#include "opencl/error.h"
#include "runtime/tool.h"

/* A tool lets the launch run, and reports each access to a buffer that was released. */
static struct mica_object *holder_of(const struct mica_binding *binding)
{
	return unlikely(attached_tool) && binding->is_buffer ? NULL : binding->holder;
}

static bool has_released_argument(const struct mica_kernel *kernel)
{
	for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
		struct mica_object *holder = holder_of(&kernel->bindings[i]);

		if (holder && !container_of(holder, struct cl_handle, object)->retained)
			return true;
	}
	return false;
}

/* Return how many arguments come before the first that is gone. Only those are held. */
static uint32_t hold_arguments(const struct mica_kernel *kernel)
{
	for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
		struct mica_object *holder = holder_of(&kernel->bindings[i]);

		if (holder && !mica_object_try_get(holder))
			return i;
	}
	return kernel->info->argument_count;
}

cl_int cl_submit_launch(const struct cl_request *request, const struct mica_command *command)
{
	const struct mica_kernel *kernel = command->launch.kernel;
	uint32_t held;
	cl_int status;

	if (likely(!has_released_argument(kernel)))
		return cl_request_submit(request, command);

	held = hold_arguments(kernel);
	if (held == kernel->info->argument_count)
		status = cl_request_submit(request, command);
	else
		status = cl_refuse(request->context, CL_INVALID_KERNEL_ARGS,
				   "argument %u of %s is a memory object that has been released",
				   held, kernel->name);
	for (uint32_t i = 0; i < held; i++)
		if (holder_of(&kernel->bindings[i]))
			mica_object_put(kernel->bindings[i].holder);
	return status;
}
