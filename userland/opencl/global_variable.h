/* SPDX-License-Identifier: MIT */
/* Entry points that no header declares. dispatch.c has their public names. */
#ifndef MICA_OPENCL_GLOBAL_VARIABLE_H
#define MICA_OPENCL_GLOBAL_VARIABLE_H

#include "opencl/request.h"

cl_int cl_get_variable_pointer(cl_device_id device, cl_program program, const char *name,
			       size_t *size, void **address);
cl_int cl_read_variable(cl_command_queue command_queue, cl_program program, const char *name,
			cl_bool blocking, size_t size, size_t offset, void *to, CL_ENQUEUE_ORDER);
cl_int cl_write_variable(cl_command_queue command_queue, cl_program program, const char *name,
			 cl_bool blocking, size_t size, size_t offset, const void *from,
			 CL_ENQUEUE_ORDER);

#endif
