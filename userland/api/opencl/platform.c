// SPDX-License-Identifier: MIT
#include "api/opencl/platform.h"

#include "api/opencl/extensions.h"
#include "api/opencl/query.h"
#include "runtime/device.h"

struct _cl_platform_id cl_platform = {
	.handle = { .dispatch = cl_dispatch, .kind = CL_KIND_PLATFORM },
};

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
	if (platforms ? !num_entries : !num_platforms)
		return CL_INVALID_VALUE;
	if (platforms)
		platforms[0] = &cl_platform;
	if (num_platforms)
		*num_platforms = 1;
	return CL_SUCCESS;
}

MICA_EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
					  cl_uint *num_platforms)
{
	return clGetPlatformIDs(num_entries, platforms, num_platforms);
}

MICA_EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, CL_QUERY_PARAMETERS)
{
	const struct cl_extensions *extensions = cl_extensions(mica_host_device());
	const struct cl_answer answers[] = {
		ANSWER_TEXT(CL_PLATFORM_PROFILE, "FULL_PROFILE"),
		ANSWER_TEXT(CL_PLATFORM_VERSION, CL_MICA_VERSION_TEXT),
		ANSWER(CL_PLATFORM_NUMERIC_VERSION, cl_version, CL_MICA_VERSION),
		ANSWER_TEXT(CL_PLATFORM_NAME, "mica"),
		ANSWER_TEXT(CL_PLATFORM_VENDOR, "mica"),
		ANSWER_TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "MICA"),
		ANSWER_TEXT(CL_PLATFORM_EXTENSIONS, extensions->text),
		ANSWER_BYTES(CL_PLATFORM_EXTENSIONS_WITH_VERSION, extensions->list,
			     extensions->list_bytes),
		ANSWER(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
		ANSWER(CL_PLATFORM_SEMAPHORE_TYPES_KHR, cl_semaphore_type_khr,
		       CL_SEMAPHORE_TYPE_BINARY_KHR),
		ANSWER_BYTES(CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR,
			     &extensions->semaphore_handle, extensions->handle_bytes),
		ANSWER_BYTES(CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
			     &extensions->semaphore_handle, extensions->handle_bytes),
		ANSWER_BYTES(CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR,
			     &extensions->memory_handle, extensions->handle_bytes),
	};

	if (platform && platform != &cl_platform)
		return CL_INVALID_PLATFORM;
	return cl_reply_from(NULL, CL_THIS_QUERY, answers);
}

/* The compiler is a process that has ended by now. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
	return platform == &cl_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int clUnloadCompiler(void)
{
	return CL_SUCCESS;
}
