/* SPDX-License-Identifier: MIT */
/* What every OpenCL object starts with: its identity, references and destructor callbacks. */
#ifndef MICA_OPENCL_HANDLE_H
#define MICA_OPENCL_HANDLE_H

#include "base/macros.h"
#include "opencl/current_abi.h"
#include "runtime/object.h"

/* Unlikely values, so that a wrong or released handle is refused. */
enum cl_kind {
	CL_KIND_PLATFORM = 0x6d1ca001,
	CL_KIND_DEVICE,
	CL_KIND_CONTEXT,
	CL_KIND_QUEUE,
	CL_KIND_MEMORY,
	CL_KIND_SAMPLER,
	CL_KIND_PROGRAM,
	CL_KIND_KERNEL,
	CL_KIND_EVENT,
	CL_KIND_COMMAND_BUFFER,
	CL_KIND_SEMAPHORE,
};

struct cl_handle {
	const cl_icd_dispatch *dispatch; /* the loader requires it to be first */
	enum cl_kind kind;
	/* The application's references. Together they hold one of @object. */
	atomic_uint retained;
	struct mica_object object;
	cl_context context; /* held; NULL for platforms, devices and contexts */
	void (*destroy)(void *object);
	struct cl_destructor *_Atomic destructors; /* newest first */
};

extern const cl_icd_dispatch cl_dispatch;

static inline bool cl_is(const void *object, enum cl_kind kind)
{
	return object && ((const struct cl_handle *)object)->kind == kind;
}

/*
 * A zeroed object of @size bytes, with one reference for the application. @destroy, which may be
 * NULL, undoes what the creator adds; it also meets objects whose creation failed half-way.
 */
void *cl_handle_create(enum cl_kind kind, size_t size, cl_context context,
		       void (*destroy)(void *object));
/* End a clCreate* call: store @status, and return @object or, on failure, discard it. */
void *cl_handle_created(void *object, cl_int status, cl_int *errcode_ret);

static inline void *cl_fail(cl_int status, cl_int *errcode_ret)
{
	return cl_handle_created(NULL, status, errcode_ret);
}

/* The driver's own references. Both accept NULL. */
void *cl_hold(void *object);
void cl_drop(void *object);

/* The application's references. Each returns the error for a handle that is not of @kind. */
cl_int cl_retain(void *object, enum cl_kind kind);
cl_int cl_release(void *object, enum cl_kind kind);
cl_uint cl_reference_count(const void *object);

typedef void CL_CALLBACK cl_destructor_callback(void *object, void *user_data);
cl_int cl_handle_add_destructor(void *object, enum cl_kind kind, cl_destructor_callback *callback,
				void *user_data);

/* Check that argument @name is an object of @kind that belongs to @context. */
cl_int cl_check_member(cl_context context, const void *object, enum cl_kind kind, const char *name);

#endif
