// SPDX-License-Identifier: MIT
/*
 * Entry points of features that mica reports as absent. The loader calls whatever the dispatch
 * table holds, so each needs a function that returns the error which the specification gives.
 */
#include "api/opencl/error.h"
#include "api/opencl/request.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_int lacks(void *object, enum cl_kind kind, cl_int invalid, const char *feature)
{
	if (!cl_is(object, kind))
		return invalid;
	return cl_refuse(((struct cl_handle *)object)->context ?: object, CL_INVALID_OPERATION,
			 "%s is not supported", feature);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
		    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
		    cl_int *errcode_ret)
{
	return cl_fail(lacks(context, CL_KIND_CONTEXT, CL_INVALID_CONTEXT, "a pipe"), errcode_ret);
}

cl_int clGetPipeInfo(cl_mem pipe, CL_QUERY_PARAMETERS)
{
	return CL_INVALID_MEM_OBJECT;
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
				      cl_command_queue command_queue)
{
	return lacks(context, CL_KIND_CONTEXT, CL_INVALID_CONTEXT, "an on-device queue");
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
				 cl_command_queue_properties properties, cl_bool enable,
				 cl_command_queue_properties *old_properties)
{
	return lacks(command_queue, CL_KIND_QUEUE, CL_INVALID_COMMAND_QUEUE,
		     "changing a queue's properties");
}

cl_int clSetProgramReleaseCallback(cl_program program,
				   void(CL_CALLBACK *pfn_notify)(cl_program, void *),
				   void *user_data)
{
	return lacks(program, CL_KIND_PROGRAM, CL_INVALID_PROGRAM, "a program-scope destructor");
}

/* No context is made from an OpenGL context, and no object from an OpenGL object. */

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint bufobj,
			    cl_int *errcode_ret)
{
	return cl_fail(CL_INVALID_CONTEXT, errcode_ret);
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
			     cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
	return cl_fail(CL_INVALID_CONTEXT, errcode_ret);
}

cl_int clGetGLObjectInfo(cl_mem memobj, cl_gl_object_type *gl_object_type,
			 cl_GLuint *gl_object_name)
{
	return CL_INVALID_GL_OBJECT;
}

cl_int clGetGLTextureInfo(cl_mem memobj, CL_QUERY_PARAMETERS)
{
	return CL_INVALID_GL_OBJECT;
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue command_queue, cl_uint num_objects,
				 const cl_mem *mem_objects, CL_ENQUEUE_ORDER)
{
	return CL_INVALID_CONTEXT;
}

cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, CL_QUERY_PARAMETERS)
{
	return CL_INVALID_OPERATION;
}
