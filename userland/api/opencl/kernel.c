// SPDX-License-Identifier: MIT
#include "api/opencl/kernel.h"

#include "api/opencl/error.h"
#include "base/guard.h"

static void destroy_kernel(void *object)
{
	cl_kernel kernel = object;
	cl_program program = kernel->program;

	for (cl_uint i = 0; i < kernel->kept_arguments; i++)
		if (kernel->first->bindings[i].holder)
			mica_object_put(kernel->first->bindings[i].holder);
	for (cl_uint i = 0; i < program->device_count; i++)
		if (kernel->instances[i])
			mica_kernel_destroy(kernel->instances[i]);
	pthread_mutex_lock(&program->lock);
	program->kernel_count--;
	pthread_mutex_unlock(&program->lock);
	cl_drop(program);
}

/* A kernel with no instances yet. While it lives, no build of @program starts. */
static cl_kernel attach_kernel(cl_program program)
{
	size_t size = sizeof(struct _cl_kernel) + program->device_count * sizeof(void *);
	cl_kernel kernel =
		cl_handle_create(CL_KIND_KERNEL, size, program->handle.context, destroy_kernel);

	if (!kernel)
		return NULL;
	kernel->program = cl_hold(program);
	guard(mutex, &program->lock);
	program->kernel_count++;
	return kernel;
}

/* A build that had started before the first kernel may still be ending. */
static struct mica_program *executable_for(cl_program program, cl_uint index)
{
	guard(mutex, &program->lock);
	return cl_program_executable(program, index);
}

static bool same_arguments(const struct mica_kernel *a, const struct mica_kernel *b)
{
	if (a->info->argument_count != b->info->argument_count)
		return false;
	for (uint32_t i = 0; i < a->info->argument_count; i++)
		if (mica_kernel_argument(a, i)->kind != mica_kernel_argument(b, i)->kind ||
		    mica_kernel_argument(a, i)->size != mica_kernel_argument(b, i)->size)
			return false;
	return true;
}

static cl_int instantiate(cl_kernel kernel, const char *name)
{
	cl_context context = kernel->handle.context;
	bool built = false, differs = false;

	for (cl_uint i = 0; i < kernel->program->device_count; i++) {
		struct mica_program *executable = executable_for(kernel->program, i);
		int index = executable ? mica_program_find_kernel(executable, name) : -1;
		enum mica_status status;

		built |= executable != NULL;
		differs |= executable && index < 0;
		if (index < 0)
			continue;
		status = mica_kernel_create(executable, index, &kernel->instances[i]);
		if (status != MICA_OK)
			return cl_status(context, status);
		kernel->first = kernel->first ?: kernel->instances[i];
		differs |= !same_arguments(kernel->first, kernel->instances[i]);
	}
	if (!built)
		return cl_refuse(context, CL_INVALID_PROGRAM_EXECUTABLE,
				 "program has not been built");
	if (!kernel->first)
		return cl_refuse(context, CL_INVALID_KERNEL_NAME, "program has no kernel \"%s\"",
				 name);
	if (differs)
		return cl_refuse(context, CL_INVALID_KERNEL_DEFINITION,
				 "kernel \"%s\" differs between the program's devices", name);
	return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
	cl_kernel kernel;

	if (!cl_is(program, CL_KIND_PROGRAM))
		return cl_fail(CL_INVALID_PROGRAM, errcode_ret);
	if (!kernel_name)
		return cl_fail(
			cl_refuse(program->handle.context, CL_INVALID_VALUE, "kernel_name is NULL"),
			errcode_ret);
	kernel = attach_kernel(program);
	if (!kernel)
		return cl_fail(CL_OUT_OF_HOST_MEMORY, errcode_ret);
	return cl_handle_created(kernel, instantiate(kernel, kernel_name), errcode_ret);
}

/* Kernels that differ between devices are left out. */
static cl_int create_all(cl_program program, const struct mica_binary *binary, cl_uint room,
			 cl_kernel *kernels, cl_uint *count)
{
	cl_uint total = binary->program->kernel_count, made = 0;

	if (kernels && room < total)
		return cl_refuse(program->handle.context, CL_INVALID_VALUE,
				 "num_kernels is %u but program has %u", room, total);
	for (cl_uint i = 0; kernels && i < total; i++) {
		const char *name = mica_binary_string(binary, mica_binary_kernel(binary, i)->name);
		cl_int status;

		kernels[made] = clCreateKernel(program, name, &status);
		made += status == CL_SUCCESS;
		if (!status || status == CL_INVALID_KERNEL_DEFINITION)
			continue;
		while (made--)
			cl_drop(kernels[made]);
		return status;
	}
	if (count)
		*count = kernels ? made : total;
	return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
				cl_uint *num_kernels_ret)
{
	struct mica_program *executable;
	cl_int status;

	if (!cl_is(program, CL_KIND_PROGRAM))
		return CL_INVALID_PROGRAM;
	pthread_mutex_lock(&program->lock);
	executable = cl_program_any_executable(program);
	if (executable)
		mica_object_get(&executable->object);
	pthread_mutex_unlock(&program->lock);
	if (!executable)
		return cl_refuse(program->handle.context, CL_INVALID_PROGRAM_EXECUTABLE,
				 "program has not been built");
	status = create_all(program, &executable->binary, num_kernels, kernels, num_kernels_ret);
	mica_object_put(&executable->object);
	return status;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
	enum mica_status status = MICA_OK;
	cl_kernel kernel;

	if (!cl_is(source_kernel, CL_KIND_KERNEL))
		return cl_fail(CL_INVALID_KERNEL, errcode_ret);
	kernel = attach_kernel(source_kernel->program);
	if (!kernel)
		return cl_fail(CL_OUT_OF_HOST_MEMORY, errcode_ret);
	for (cl_uint i = 0; i < kernel->program->device_count && status == MICA_OK; i++) {
		if (source_kernel->instances[i])
			status = mica_kernel_clone(source_kernel->instances[i],
						   &kernel->instances[i]);
		kernel->first = kernel->first ?: kernel->instances[i];
	}
	return cl_handle_created(kernel, cl_status(kernel->handle.context, status), errcode_ret);
}

CL_DEFINE_REFERENCE_CALLS(clRetainKernel, clReleaseKernel, cl_kernel, kernel, CL_KIND_KERNEL)

struct mica_kernel *cl_kernel_instance(cl_kernel kernel, cl_device_id device)
{
	int index = cl_program_device_index(kernel->program, device);

	if (index < 0)
		return NULL;
	return kernel->instances[index] ?: cl_kernel_instance(kernel, device->parent);
}

bool cl_kernel_lacks_arguments(cl_kernel kernel, cl_device_id device)
{
	return mica_kernel_missing_argument(cl_kernel_instance(kernel, device)) >= 0;
}

void cl_kernel_keep_arguments(cl_kernel kernel)
{
	for (cl_uint i = 0; i < kernel->first->info->argument_count; i++) {
		struct mica_object *holder = kernel->first->bindings[i].holder;

		/* The launch will refuse one that is gone. */
		if (holder && !mica_object_try_get(holder))
			break;
		kernel->kept_arguments++;
	}
	for (cl_uint i = 0; i < kernel->program->device_count; i++)
		if (kernel->instances[i])
			mica_kernel_freeze_owners(kernel->instances[i]);
}

cl_int cl_check_argument_index(cl_kernel kernel, cl_uint index)
{
	if (!cl_is(kernel, CL_KIND_KERNEL))
		return CL_INVALID_KERNEL;
	if (index >= kernel->first->info->argument_count)
		return cl_refuse(kernel->handle.context, CL_INVALID_ARG_INDEX,
				 "arg_index is %u but kernel %s has %u arguments", index,
				 kernel->first->name, kernel->first->info->argument_count);
	return CL_SUCCESS;
}
