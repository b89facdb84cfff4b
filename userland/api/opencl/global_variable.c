// SPDX-License-Identifier: MIT
/* The host's access to program-scope variables, by Intel's calls. SYCL's device globals use them. */
#include "api/opencl/error.h"
#include "api/opencl/extension_calls.h"
#include "api/opencl/program.h"

/* With the lock. It is chosen as for a kernel: the device's own, or else its parent's. */
static struct mica_program *executable_of(cl_program program, cl_device_id device)
{
	int index = cl_program_device_index(program, device);

	if (index < 0)
		return NULL;
	return cl_program_executable(program, index) ?: executable_of(program, device->parent);
}

static cl_int find_variable(cl_program program, cl_device_id device, const char *name, size_t *size,
			    void **address, struct mica_program **holder)
{
	enum mica_status status = MICA_OK;
	struct mica_program *executable;

	if (!cl_is(program, CL_KIND_PROGRAM))
		return CL_INVALID_PROGRAM;
	if (cl_program_device_index(program, device) < 0)
		return cl_refuse(program->handle.context, CL_INVALID_DEVICE,
				 "the device is not one of the program's");
	*address = NULL;
	pthread_mutex_lock(&program->lock);
	executable = executable_of(program, device);
	if (executable)
		status = cl_program_own_variables(program, device, &executable);
	if (executable && !status && name)
		*address = mica_program_find_global(executable, name, size);
	if (*address)
		mica_object_get(&executable->object);
	pthread_mutex_unlock(&program->lock);
	if (!executable)
		return cl_refuse(program->handle.context, CL_INVALID_PROGRAM_EXECUTABLE,
				 "the program is not built for the device");
	if (status)
		return cl_refuse(program->handle.context,
				 status == MICA_ERROR_HOST_MEMORY ? CL_OUT_OF_HOST_MEMORY :
								    CL_OUT_OF_RESOURCES,
				 "there is no room for the sub-device's variables");
	if (!*address)
		return cl_refuse(program->handle.context, CL_INVALID_ARG_VALUE,
				 "the program has no variable %s", name ?: "without a name");
	*holder = executable;
	return CL_SUCCESS;
}

cl_int cl_get_variable_pointer(cl_device_id device, cl_program program, const char *name,
			       size_t *size, void **address)
{
	struct mica_program *holder = NULL;
	void *found = NULL;
	cl_int error = find_variable(program, device, name, size, &found, &holder);

	if (error)
		return error;
	if (address)
		*address = found;
	mica_object_put(&holder->object);
	return CL_SUCCESS;
}

static cl_int transfer(struct cl_request *request, cl_program program, const char *name,
		       size_t size, size_t offset, void *host)
{
	struct mica_program *holder = NULL;
	struct mica_command command;
	void *variable = NULL;
	size_t whole = 0;
	cl_int error =
		find_variable(program, request->queue->device, name, &whole, &variable, &holder);

	if (error)
		return error;
	if (!host || offset > whole || size > whole - offset) {
		error = cl_refuse(
			request->context, CL_INVALID_VALUE,
			"the pointer is null, or the range is outside the %zu bytes of %s", whole,
			name);
	} else {
		variable = (char *)variable + offset;
		command = request->type == CL_COMMAND_READ_BUFFER ?
				  mica_command_copy(host, variable, size) :
				  mica_command_copy(variable, host, size);
		request->holds[request->hold_count++] = &holder->object;
		error = cl_request_submit(request, size ? &command : NULL);
	}
	mica_object_put(&holder->object);
	return error;
}

cl_int cl_read_variable(cl_command_queue command_queue, cl_program program, const char *name,
			cl_bool blocking, size_t size, size_t offset, void *to, CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_READ_BUFFER, blocking, transfer, program, name, size, offset,
			  to);
}

cl_int cl_write_variable(cl_command_queue command_queue, cl_program program, const char *name,
			 cl_bool blocking, size_t size, size_t offset, const void *from,
			 CL_ENQUEUE_ORDER)
{
	return cl_enqueue(CL_COMMAND_WRITE_BUFFER, blocking, transfer, program, name, size, offset,
			  (void *)from);
}
