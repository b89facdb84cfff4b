/* SPDX-License-Identifier: MIT */
/* Entry points that the oldest supported headers do not declare. dispatch.c has their public names. */
#ifndef MICA_API_OPENCL_EXTENSION_CALLS_H
#define MICA_API_OPENCL_EXTENSION_CALLS_H

#include "api/opencl/request.h"

cl_command_queue cl_create_perf_counters_queue(cl_context context, cl_device_id device,
					       cl_command_queue_properties properties,
					       cl_uint configuration, cl_int *errcode_ret);
cl_int cl_set_performance_configuration(cl_device_id device, cl_uint count, const cl_uint *offsets,
					const cl_uint *values);
cl_int cl_set_device_pointer(cl_kernel kernel, cl_uint arg_index, cl_ulong arg_value);
cl_int cl_reimport_sync_file(cl_semaphore_khr semaphore, const cl_properties *properties, int fd);
cl_int cl_get_variable_pointer(cl_device_id device, cl_program program, const char *name,
			       size_t *size, void **address);
cl_int cl_read_variable(cl_command_queue command_queue, cl_program program, const char *name,
			cl_bool blocking, size_t size, size_t offset, void *to, CL_ENQUEUE_ORDER);
cl_int cl_write_variable(cl_command_queue command_queue, cl_program program, const char *name,
			 cl_bool blocking, size_t size, size_t offset, const void *from,
			 CL_ENQUEUE_ORDER);

#endif
