// SPDX-License-Identifier: MIT
/* How the loader finds the entry points: the ICD dispatch table, and extension functions by name. */
#include <string.h>

#include "api/opencl/command_buffer.h"
#include "api/opencl/extension_calls.h"
#include "api/opencl/platform.h"

/* clang-format off */
#define TABLE_FUNCTIONS(X) \
	X(clGetPlatformInfo) \
	X(clGetDeviceIDs) \
	X(clGetDeviceInfo) \
	X(clCreateContext) \
	X(clCreateContextFromType) \
	X(clRetainContext) \
	X(clReleaseContext) \
	X(clGetContextInfo) \
	X(clCreateCommandQueue) \
	X(clRetainCommandQueue) \
	X(clReleaseCommandQueue) \
	X(clGetCommandQueueInfo) \
	X(clSetCommandQueueProperty) \
	X(clCreateBuffer) \
	X(clCreateImage2D) \
	X(clCreateImage3D) \
	X(clRetainMemObject) \
	X(clReleaseMemObject) \
	X(clGetSupportedImageFormats) \
	X(clGetMemObjectInfo) \
	X(clGetImageInfo) \
	X(clCreateSampler) \
	X(clRetainSampler) \
	X(clReleaseSampler) \
	X(clGetSamplerInfo) \
	X(clCreateProgramWithSource) \
	X(clCreateProgramWithBinary) \
	X(clRetainProgram) \
	X(clReleaseProgram) \
	X(clBuildProgram) \
	X(clGetProgramInfo) \
	X(clGetProgramBuildInfo) \
	X(clCreateKernel) \
	X(clCreateKernelsInProgram) \
	X(clRetainKernel) \
	X(clReleaseKernel) \
	X(clSetKernelArg) \
	X(clGetKernelInfo) \
	X(clGetKernelWorkGroupInfo) \
	X(clWaitForEvents) \
	X(clGetEventInfo) \
	X(clRetainEvent) \
	X(clReleaseEvent) \
	X(clGetEventProfilingInfo) \
	X(clFlush) \
	X(clFinish) \
	X(clEnqueueReadBuffer) \
	X(clEnqueueWriteBuffer) \
	X(clEnqueueCopyBuffer) \
	X(clEnqueueReadImage) \
	X(clEnqueueWriteImage) \
	X(clEnqueueCopyImage) \
	X(clEnqueueCopyImageToBuffer) \
	X(clEnqueueCopyBufferToImage) \
	X(clEnqueueMapBuffer) \
	X(clEnqueueMapImage) \
	X(clEnqueueUnmapMemObject) \
	X(clEnqueueNDRangeKernel) \
	X(clEnqueueTask) \
	X(clEnqueueNativeKernel) \
	X(clEnqueueMarker) \
	X(clEnqueueWaitForEvents) \
	X(clEnqueueBarrier) \
	X(clGetExtensionFunctionAddress) \
	X(clCreateFromGLBuffer) \
	X(clGetGLObjectInfo) \
	X(clGetGLTextureInfo) \
	X(clEnqueueAcquireGLObjects) \
	X(clGetGLContextInfoKHR) \
	X(clSetEventCallback) \
	X(clCreateSubBuffer) \
	X(clSetMemObjectDestructorCallback) \
	X(clCreateUserEvent) \
	X(clSetUserEventStatus) \
	X(clEnqueueReadBufferRect) \
	X(clEnqueueWriteBufferRect) \
	X(clEnqueueCopyBufferRect) \
	X(clCreateSubDevices) \
	X(clRetainDevice) \
	X(clReleaseDevice) \
	X(clCreateImage) \
	X(clCreateProgramWithBuiltInKernels) \
	X(clCompileProgram) \
	X(clLinkProgram) \
	X(clUnloadPlatformCompiler) \
	X(clGetKernelArgInfo) \
	X(clEnqueueFillBuffer) \
	X(clEnqueueFillImage) \
	X(clEnqueueMigrateMemObjects) \
	X(clEnqueueMarkerWithWaitList) \
	X(clEnqueueBarrierWithWaitList) \
	X(clGetExtensionFunctionAddressForPlatform) \
	X(clCreateFromGLTexture) \
	X(clCreateCommandQueueWithProperties) \
	X(clCreatePipe) \
	X(clGetPipeInfo) \
	X(clSVMAlloc) \
	X(clSVMFree) \
	X(clEnqueueSVMFree) \
	X(clEnqueueSVMMemcpy) \
	X(clEnqueueSVMMemFill) \
	X(clEnqueueSVMMap) \
	X(clEnqueueSVMUnmap) \
	X(clCreateSamplerWithProperties) \
	X(clSetKernelArgSVMPointer) \
	X(clSetKernelExecInfo) \
	X(clCloneKernel) \
	X(clCreateProgramWithIL) \
	X(clEnqueueSVMMigrateMem) \
	X(clGetDeviceAndHostTimer) \
	X(clGetHostTimer) \
	X(clGetKernelSubGroupInfo) \
	X(clSetDefaultDeviceCommandQueue) \
	X(clSetProgramReleaseCallback) \
	X(clSetProgramSpecializationConstant) \
	X(clCreateBufferWithProperties) \
	X(clCreateImageWithProperties) \
	X(clSetContextDestructorCallback)
/* Those that another function serves. */
#define TABLE_ALIASES(X) \
	X(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo) \
	X(clCreateFromGLTexture2D, clCreateFromGLTexture) \
	X(clCreateFromGLTexture3D, clCreateFromGLTexture) \
	X(clCreateFromGLRenderbuffer, clCreateFromGLBuffer) \
	X(clEnqueueReleaseGLObjects, clEnqueueAcquireGLObjects)
/* clang-format on */

#define SLOT(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))
#define AS_ALIAS_SLOT(name, function) [SLOT(name)] = (function),
#define AS_SLOT(name) AS_ALIAS_SLOT(name, name)

/*
 * Loaders of cl_khr_icd 1.0 call through this table, but never through the two slots that have the
 * tag. Newer ones see the tag, ask for each function by name, and call through a table of their own.
 */
void *const cl_dispatch[] = {
	[SLOT(clGetPlatformIDs)] = (void *)CL_ICD2_TAG_KHR,
	[SLOT(clUnloadCompiler)] = (void *)CL_ICD2_TAG_KHR,
	/* OpenCL 3.1 added this slot, which the oldest supported headers lack. */
	[SLOT(clSetContextDestructorCallback) + 1] = clGetKernelSuggestedLocalWorkSizeKHR,
	TABLE_FUNCTIONS(AS_SLOT) TABLE_ALIASES(AS_ALIAS_SLOT)
};

struct named_function {
	const char *name;
	void *function;
};

#define NAMED(function) { #function, function }
#define AS_NAMED_ALIAS(name, function) { #name, function },
#define AS_NAMED(name) AS_NAMED_ALIAS(name, name)

static const struct named_function core_functions[] = {
	NAMED(clGetPlatformIDs),
	NAMED(clUnloadCompiler),
	{ "clGetKernelSuggestedLocalWorkSize", clGetKernelSuggestedLocalWorkSizeKHR },
	TABLE_FUNCTIONS(AS_NAMED) TABLE_ALIASES(AS_NAMED_ALIAS)
};

static void *find_function(const struct named_function *functions, size_t count, const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (strcmp(functions[i].name, name) == 0)
			return functions[i].function;
	return NULL;
}

static void *get_function_for_loader(cl_platform_id platform, const char *name)
{
	if (platform != &cl_platform)
		return NULL;
	return find_function(core_functions, ARRAY_SIZE(core_functions), name) ?:
		       clGetExtensionFunctionAddress(name);
}

/* A loader that is opened again after dlclose() sets it again, while the root devices remain. */
static cl_int set_dispatch_data(cl_platform_id platform, void *data)
{
	if (platform != &cl_platform)
		return CL_INVALID_PLATFORM;
	cl_dispatch_data = data;
	platform->handle.dispatch_data = data;
	cl_devices_set_dispatch_data(data);
	return CL_SUCCESS;
}

static const struct named_function extension_functions[] = {
	NAMED(clIcdGetPlatformIDsKHR),
	{ "clIcdGetFunctionAddressForPlatformKHR", get_function_for_loader },
	{ "clIcdSetPlatformDispatchDataKHR", set_dispatch_data },
	/* Some loaders ask for this one by name before they trust the table. */
	NAMED(clGetPlatformInfo),
	{ "clCreateCommandQueueWithPropertiesKHR", clCreateCommandQueueWithProperties },
	{ "clCreateProgramWithILKHR", clCreateProgramWithIL },
	{ "clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfo },
	NAMED(clGetKernelSuggestedLocalWorkSizeKHR),
	{ "clCreatePerfCountersCommandQueueINTEL", cl_create_perf_counters_queue },
	{ "clSetPerformanceConfigurationINTEL", cl_set_performance_configuration },
	NAMED(clCreateCommandBufferKHR),
	NAMED(clRetainCommandBufferKHR),
	NAMED(clReleaseCommandBufferKHR),
	NAMED(clFinalizeCommandBufferKHR),
	NAMED(clEnqueueCommandBufferKHR),
	NAMED(clGetCommandBufferInfoKHR),
	NAMED(clGetMutableCommandInfoKHR),
	{ "clUpdateMutableCommandsKHR", cl_update_mutable_commands },
	{ "clCommandBarrierWithWaitListKHR", cl_record_barrier },
	{ "clCommandCopyBufferKHR", cl_record_copy_buffer },
	{ "clCommandCopyBufferRectKHR", cl_record_copy_buffer_rect },
	{ "clCommandCopyBufferToImageKHR", cl_record_copy_buffer_to_image },
	{ "clCommandCopyImageKHR", cl_record_copy_image },
	{ "clCommandCopyImageToBufferKHR", cl_record_copy_image_to_buffer },
	{ "clCommandFillBufferKHR", cl_record_fill_buffer },
	{ "clCommandFillImageKHR", cl_record_fill_image },
	{ "clCommandNDRangeKernelKHR", cl_record_launch },
	{ "clCommandSVMMemcpyKHR", cl_record_svm_copy },
	{ "clCommandSVMMemFillKHR", cl_record_svm_fill },
	NAMED(clCreateSemaphoreWithPropertiesKHR),
	NAMED(clRetainSemaphoreKHR),
	NAMED(clReleaseSemaphoreKHR),
	NAMED(clEnqueueWaitSemaphoresKHR),
	NAMED(clEnqueueSignalSemaphoresKHR),
	NAMED(clGetSemaphoreInfoKHR),
	NAMED(clGetSemaphoreHandleForTypeKHR),
	NAMED(clEnqueueAcquireExternalMemObjectsKHR),
	NAMED(clEnqueueReleaseExternalMemObjectsKHR),
	NAMED(clHostMemAllocINTEL),
	NAMED(clDeviceMemAllocINTEL),
	NAMED(clSharedMemAllocINTEL),
	NAMED(clMemFreeINTEL),
	NAMED(clMemBlockingFreeINTEL),
	NAMED(clGetMemAllocInfoINTEL),
	NAMED(clEnqueueMemcpyINTEL),
	NAMED(clEnqueueMemFillINTEL),
	NAMED(clEnqueueMemsetINTEL),
	NAMED(clEnqueueMigrateMemINTEL),
	NAMED(clEnqueueMemAdviseINTEL),
	{ "clEnqueueReadGlobalVariableINTEL", cl_read_variable },
	{ "clEnqueueWriteGlobalVariableINTEL", cl_write_variable },
	{ "clGetDeviceGlobalVariablePointerINTEL", cl_get_variable_pointer },
	{ "clReImportSemaphoreSyncFdKHR", cl_reimport_sync_file },
	{ "clSetKernelArgDevicePointerEXT", cl_set_device_pointer },
	{ "clSetKernelArgMemPointerINTEL", clSetKernelArgSVMPointer },
};

MICA_EXPORT void *clGetExtensionFunctionAddress(const char *func_name)
{
	return find_function(extension_functions, ARRAY_SIZE(extension_functions), func_name);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
	return platform == &cl_platform ? clGetExtensionFunctionAddress(func_name) : NULL;
}
