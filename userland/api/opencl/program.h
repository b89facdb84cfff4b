/* SPDX-License-Identifier: MIT */
/* Programs. Each device of one has its own build, and its own program-scope variables. */
#ifndef MICA_API_OPENCL_PROGRAM_H
#define MICA_API_OPENCL_PROGRAM_H

#include "api/opencl/context.h"
#include "runtime/program/program.h"

enum cl_program_origin {
	CL_FROM_SOURCE,
	CL_FROM_IL,
	CL_FROM_BINARY,
	CL_FROM_LINKER,
};

struct cl_device_build {
	cl_build_status status;
	char *options, *log; /* or NULL */
	struct mica_program *given; /* by clCreateProgramWithBinary, or NULL */
	bool given_was_built; /* so its variables may have changed */
	struct mica_program *result; /* or NULL */
	struct cl_inherited_build *heirs; /* copies of @result, for sub-devices without a build */
};

struct _cl_program {
	struct cl_handle handle;
	enum cl_program_origin origin;
	char *text; /* source or IL, and a NUL */
	size_t text_size;
	cl_uint device_count;
	cl_device_id *devices; /* held */

	pthread_mutex_t lock; /* over the rest */
	unsigned int kernel_count; /* of objects; while there are any, no build changes */
	struct mica_spec_constant *constants;
	size_t constant_count;
	struct cl_device_build builds[]; /* one for each device */
};

/* For @devices, or with NULL for all of the context's. Even on failure, end with cl_handle_created(). */
cl_int cl_program_create(cl_context context, enum cl_program_origin origin,
			 const cl_device_id *devices, cl_uint device_count, cl_program *result);
/* The index of @device, or else of its parent, among the program's. -1 if it has neither. */
int cl_program_device_index(cl_program program, cl_device_id device);
/* With the lock: the build that counts for @device. Until a sub-device has its own, its parent's. */
const struct cl_device_build *cl_program_build_for(cl_program program, cl_device_id device);
/* With the lock: the executable for device number @index, or NULL. */
struct mica_program *cl_program_executable(cl_program program, cl_uint index);
/* Likewise, that of the first device that has one. */
struct mica_program *cl_program_any_executable(cl_program program);
/*
 * With the lock. @executable is that of @device, or of its parent. Replace it by the one that has
 * @device's variables, which lasts until the device's release or the program's next build.
 */
enum mica_status cl_program_own_variables(cl_program program, cl_device_id device,
					  struct mica_program **executable);
void cl_device_build_clear(struct cl_device_build *build);

#endif
