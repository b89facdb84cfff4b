/* SPDX-License-Identifier: MIT */
/* What every OpenCL object starts with: its identity, references and destructor callbacks. */
#ifndef MICA_API_OPENCL_HANDLE_H
#define MICA_API_OPENCL_HANDLE_H

#include "base/macros.h"
#include "api/opencl/current_abi.h"
#include "runtime/object.h"

/* Unlikely values, so that a wrong handle is refused. A destroyed one has none. */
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
	CL_KIND_MUTABLE_COMMAND,
};

struct cl_handle {
	/* The loader calls through these before mica sees a handle, so they outlast the object. */
	void *const *dispatch;
	void *dispatch_data;
	_Atomic enum cl_kind kind;
	/* The application's references. Together they hold one of @object. */
	atomic_uint retained;
	atomic_uint views; /* memory objects that were made from it, and can hand it back */
	struct mica_object object;
	cl_context context; /* held; NULL for platforms, devices and contexts */
	void (*destroy)(void *object);
	struct cl_destructor *_Atomic destructors; /* newest first */
};

/* The slots of a cl_icd_dispatch. */
extern void *const cl_dispatch[];
/* What a loader of cl_khr_icd 2.0 wants in every new object, or NULL. */
extern void *_Atomic cl_dispatch_data;

/*
 * An object that the application has released stays valid while another can hand it back. Commands
 * cannot, and they let go of a memory object at any moment, on any thread.
 */
static inline bool cl_is(const void *object, enum cl_kind kind)
{
	const struct cl_handle *handle = object;

	return handle && handle->kind == kind &&
	       (kind != CL_KIND_MEMORY || handle->retained || handle->views);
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

/* The two entry points of a kind that needs nothing more. @object names their parameter. */
#define CL_DEFINE_REFERENCE_CALLS(retain, release, type, object, kind) \
	cl_int retain(type object)                                     \
	{                                                              \
		return cl_retain(object, kind);                        \
	}                                                              \
	cl_int release(type object)                                    \
	{                                                              \
		return cl_release(object, kind);                       \
	}

typedef void CL_CALLBACK cl_destructor_callback(void *object, void *user_data);
cl_int cl_handle_add_destructor(void *object, enum cl_kind kind, cl_destructor_callback *callback,
				void *user_data);

/* Check that argument @name is an object of @kind that belongs to @context. */
cl_int cl_check_member(cl_context context, const void *object, enum cl_kind kind, const char *name);

#endif
