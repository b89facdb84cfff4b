// SPDX-License-Identifier: MIT
/* Handles that the application uses after it has released or destroyed them, in both APIs. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>

#include "tests/api/harness/level_zero.h"
#include "tests/api/harness/opencl.h"

static const char *source = "kernel void k(global int *x, sampler_t s) { *x = 1; }";

static void *entry_point(const char *name)
{
	return clGetExtensionFunctionAddressForPlatform(cl.platform, name) ?:
		       dlsym(RTLD_DEFAULT, name);
}

static void *make_device(void)
{
	const cl_device_partition_property numa[] = { CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
						      CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0 };
	cl_device_id tiles[2];

	assert_cl(clCreateSubDevices(cl.device, numa, 2, tiles, NULL));
	assert_cl(clReleaseDevice(tiles[1]));
	return tiles[0];
}

static void *make_context(void)
{
	return create_checked(clCreateContext, NULL, 1, &cl.device, NULL, NULL);
}

static void *make_cl_queue(void)
{
	return open_queue(0);
}

static void *make_memory(void)
{
	return create_checked(clCreateBuffer, cl.context, 0, 4, NULL);
}

static void *make_sampler(void)
{
	return create_checked(clCreateSamplerWithProperties, cl.context, NULL);
}

static void *make_program(void)
{
	return create_checked(clCreateProgramWithSource, cl.context, 1, &source, NULL);
}

static void *make_cl_kernel(void)
{
	return build_kernel(source, NULL, "k");
}

static void *make_cl_event(void)
{
	return create_checked(clCreateUserEvent, cl.context);
}

static void *make_command_buffer(void)
{
	clCreateCommandBufferKHR_fn create = extension_function("clCreateCommandBufferKHR");

	return create_checked(create, 1, &cl.queue, NULL);
}

static void *make_semaphore(void)
{
	clCreateSemaphoreWithPropertiesKHR_fn create =
		extension_function("clCreateSemaphoreWithPropertiesKHR");
	const cl_semaphore_properties_khr binary[] = { CL_SEMAPHORE_TYPE_KHR,
						       CL_SEMAPHORE_TYPE_BINARY_KHR, 0 };

	return create_checked(create, cl.context, binary);
}

enum kind {
	DEVICE,
	CONTEXT,
	QUEUE,
	MEMORY,
	SAMPLER,
	PROGRAM,
	KERNEL,
	EVENT,
	COMMAND_BUFFER,
	SEMAPHORE,
	KINDS
};

/* The entry points whose first parameter is of a kind. The first of each list releases it. */
static const struct {
	void *(*make)(void);
	cl_int error;
	const char *returning_errors, *returning_pointers;
} kinds[KINDS] = {
	[DEVICE] = { make_device, CL_INVALID_DEVICE,
		     "ReleaseDevice RetainDevice GetDeviceInfo CreateSubDevices GetHostTimer "
		     "GetDeviceAndHostTimer SetPerformanceConfigurationINTEL",
		     "" },
	[CONTEXT] = { make_context, CL_INVALID_CONTEXT,
		      "ReleaseContext RetainContext GetContextInfo SetContextDestructorCallback "
		      "GetSupportedImageFormats SetDefaultDeviceCommandQueue MemFreeINTEL "
		      "MemBlockingFreeINTEL GetMemAllocInfoINTEL",
		      "CreateCommandQueue CreateCommandQueueWithProperties CreateBuffer "
		      "CreateBufferWithProperties CreateImage CreateImage2D CreateImage3D "
		      "CreateImageWithProperties CreatePipe CreateSampler CreateSamplerWithProperties "
		      "CreateProgramWithSource CreateProgramWithBinary CreateProgramWithIL "
		      "CreateProgramWithBuiltInKernels LinkProgram CreateUserEvent SVMAlloc "
		      "HostMemAllocINTEL DeviceMemAllocINTEL SharedMemAllocINTEL "
		      "CreateSemaphoreWithPropertiesKHR CreatePerfCountersCommandQueueINTEL" },
	[QUEUE] = { make_cl_queue, CL_INVALID_COMMAND_QUEUE,
		    "ReleaseCommandQueue RetainCommandQueue GetCommandQueueInfo Flush Finish "
		    "SetCommandQueueProperty EnqueueReadBuffer EnqueueWriteBuffer EnqueueCopyBuffer "
		    "EnqueueFillBuffer EnqueueReadBufferRect EnqueueWriteBufferRect "
		    "EnqueueCopyBufferRect EnqueueReadImage EnqueueWriteImage EnqueueCopyImage "
		    "EnqueueFillImage EnqueueCopyImageToBuffer EnqueueCopyBufferToImage "
		    "EnqueueUnmapMemObject EnqueueMigrateMemObjects EnqueueNDRangeKernel EnqueueTask "
		    "EnqueueNativeKernel EnqueueMarker EnqueueBarrier EnqueueWaitForEvents "
		    "EnqueueMarkerWithWaitList EnqueueBarrierWithWaitList EnqueueSVMFree "
		    "EnqueueSVMMemcpy EnqueueSVMMemFill EnqueueSVMMap EnqueueSVMUnmap "
		    "EnqueueSVMMigrateMem EnqueueMemcpyINTEL EnqueueMemFillINTEL EnqueueMemsetINTEL "
		    "EnqueueMigrateMemINTEL EnqueueMemAdviseINTEL EnqueueReadGlobalVariableINTEL "
		    "EnqueueWriteGlobalVariableINTEL EnqueueWaitSemaphoresKHR "
		    "EnqueueSignalSemaphoresKHR EnqueueAcquireExternalMemObjectsKHR "
		    "EnqueueReleaseExternalMemObjectsKHR GetKernelSuggestedLocalWorkSizeKHR",
		    "EnqueueMapBuffer EnqueueMapImage" },
	[MEMORY] = { make_memory, CL_INVALID_MEM_OBJECT,
		     "ReleaseMemObject RetainMemObject GetMemObjectInfo GetImageInfo GetPipeInfo "
		     "SetMemObjectDestructorCallback",
		     "CreateSubBuffer" },
	[SAMPLER] = { make_sampler, CL_INVALID_SAMPLER,
		      "ReleaseSampler RetainSampler GetSamplerInfo", "" },
	[PROGRAM] = { make_program, CL_INVALID_PROGRAM,
		      "ReleaseProgram RetainProgram GetProgramInfo GetProgramBuildInfo BuildProgram "
		      "CompileProgram CreateKernelsInProgram SetProgramReleaseCallback "
		      "SetProgramSpecializationConstant",
		      "CreateKernel" },
	[KERNEL] = { make_cl_kernel, CL_INVALID_KERNEL,
		     "ReleaseKernel RetainKernel GetKernelInfo GetKernelArgInfo GetKernelWorkGroupInfo "
		     "GetKernelSubGroupInfo SetKernelArg SetKernelArgSVMPointer SetKernelExecInfo",
		     "CloneKernel" },
	[EVENT] = { make_cl_event, CL_INVALID_EVENT,
		    "ReleaseEvent RetainEvent GetEventInfo GetEventProfilingInfo SetEventCallback "
		    "SetUserEventStatus",
		    "" },
	[COMMAND_BUFFER] = { make_command_buffer, CL_INVALID_COMMAND_BUFFER_KHR,
			     "ReleaseCommandBufferKHR RetainCommandBufferKHR FinalizeCommandBufferKHR "
			     "GetCommandBufferInfoKHR CommandBarrierWithWaitListKHR "
			     "CommandCopyBufferKHR CommandCopyBufferRectKHR CommandCopyImageKHR "
			     "CommandCopyBufferToImageKHR CommandCopyImageToBufferKHR "
			     "CommandFillBufferKHR CommandFillImageKHR CommandNDRangeKernelKHR "
			     "CommandSVMMemcpyKHR CommandSVMMemFillKHR",
			     "" },
	[SEMAPHORE] = { make_semaphore, CL_INVALID_SEMAPHORE_KHR,
			"ReleaseSemaphoreKHR RetainSemaphoreKHR GetSemaphoreInfoKHR "
			"GetSemaphoreHandleForTypeKHR ReImportSemaphoreSyncFdKHR",
			"" },
};

/* Call the entry point whose name starts @names, with zeros for all but its first parameter. */
static intptr_t call_with(const char *names, void *handle)
{
	intptr_t (*function)(void *, long, long, long, long, long, long, long, long, long, long,
			     long, long, long, long, long);
	char name[64];

	snprintf(name, sizeof(name), "cl%.*s", (int)strcspn(names, " "), names);
	function = entry_point(name);
	if (!function)
		fail_msg("there is no %s", name);
	return function(handle, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

static const char *next_name(const char *names)
{
	names += strcspn(names, " ");
	return names + !!*names;
}

static cl_int release(enum kind kind, void *handle)
{
	return (cl_int)call_with(kinds[kind].returning_errors, handle);
}

static void *released(enum kind kind)
{
	void *handle = kinds[kind].make();

	assert_cl(release(kind, handle));
	return handle;
}

static void every_entry_point_refuses_a_released_handle(void **state)
{
	for (enum kind kind = on_card() ? CONTEXT : DEVICE; kind < KINDS; kind++) {
		void *stale = released(kind), *successor = kinds[kind].make();

		for (const char *at = kinds[kind].returning_errors; *at; at = next_name(at))
			if ((cl_int)call_with(at, stale) != kinds[kind].error)
				fail_msg("%.30s... gave %d", at, (cl_int)call_with(at, stale));
		for (const char *at = kinds[kind].returning_pointers; *at; at = next_name(at))
			if (call_with(at, stale))
				fail_msg("%.30s... gave an object", at);
		assert_cl(release(kind, successor));
	}
}

static void released_handle_is_refused_as_a_later_argument(void **state)
{
	cl_kernel kernel = make_cl_kernel(), stale_kernel = released(KERNEL);
	cl_mem buffer = make_memory(), stale_buffer = released(MEMORY);
	const cl_image_desc view = { CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, .buffer = stale_buffer };
	cl_program stale_program = released(PROGRAM);
	cl_sampler stale_sampler = released(SAMPLER);
	cl_event stale_event = released(EVENT);
	cl_int word;

	assert_cl_error(clWaitForEvents(1, &stale_event), CL_INVALID_EVENT);
	assert_cl_error(clEnqueueMarkerWithWaitList(cl.queue, 1, &stale_event, NULL),
			CL_INVALID_EVENT_WAIT_LIST);
	assert_cl_error(clEnqueueTask(cl.queue, stale_kernel, NO_EVENTS), CL_INVALID_KERNEL);
	assert_cl_error(clSetKernelArg(kernel, 0, sizeof(cl_mem), &stale_buffer),
			CL_INVALID_MEM_OBJECT);
	assert_cl_error(clSetKernelArg(kernel, 1, sizeof(cl_sampler), &stale_sampler),
			CL_INVALID_SAMPLER);
	assert_cl_error(
		clEnqueueReadBuffer(cl.queue, stale_buffer, CL_TRUE, 0, 4, &word, NO_EVENTS),
		CL_INVALID_MEM_OBJECT);
	assert_cl_error(clEnqueueCopyBuffer(cl.queue, buffer, stale_buffer, 0, 0, 4, NO_EVENTS),
			CL_INVALID_MEM_OBJECT);
	assert_cl_error(clEnqueueMigrateMemObjects(cl.queue, 1, &stale_buffer, 0, NO_EVENTS),
			CL_INVALID_MEM_OBJECT);
	assert_create_fails(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, cl.context, 0,
			    &(cl_image_format){ CL_R, CL_FLOAT }, &view, NULL);
	assert_create_fails(CL_INVALID_PROGRAM, clLinkProgram, cl.context, 0, NULL, NULL, 1,
			    &stale_program, NULL, NULL);
	if (!on_card())
		assert_create_fails(CL_INVALID_DEVICE, clCreateCommandQueue, cl.context,
				    released(DEVICE), 0);
	assert_cl(clReleaseMemObject(buffer));
	assert_cl(clReleaseKernel(kernel));
}

static void released_buffer_is_valid_only_while_a_sub_buffer_can_name_it(void **state)
{
	cl_mem in_flight = make_memory(), parent = make_memory();
	cl_mem child = create_checked(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
				      &(cl_buffer_region){ 0, 4 });
	cl_event gate = make_cl_event();

	assert_cl(clEnqueueFillBuffer(cl.queue, in_flight, "x", 1, 0, 4, 1, &gate, NULL));
	assert_cl(clReleaseMemObject(in_flight));
	assert_cl_error(clRetainMemObject(in_flight), CL_INVALID_MEM_OBJECT);
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE) || clReleaseEvent(gate));

	assert_cl(clReleaseMemObject(parent));
	assert_ptr_equal(query(cl_mem, clGetMemObjectInfo, child, CL_MEM_ASSOCIATED_MEMOBJECT),
			 parent);
	assert_int_equal(query(size_t, clGetMemObjectInfo, parent, CL_MEM_SIZE), 4);
	assert_cl_error(clReleaseMemObject(parent), CL_INVALID_MEM_OBJECT);
	assert_cl(clReleaseMemObject(child));
	assert_cl_error(clRetainMemObject(parent), CL_INVALID_MEM_OBJECT);
}

static size_t heap_bytes(void)
{
	return mallinfo2().uordblks;
}

static void handles_are_reused_late_and_take_bounded_memory(void **state)
{
	void *first = released(SAMPLER);
	size_t before = heap_bytes();
	int others = 0;

	while (others < 100000 && released(SAMPLER) != first)
		others++;
	assert_in_range(others, 2000, 99999);
	for (int i = 0; i < 100000; i++)
		released(SAMPLER);
	assert_true(heap_bytes() <= before + (2 << 20));
}

#define assert_destroyed(call) assert_ze_error(call, INVALID_NULL_HANDLE)

/* Make @handle with the arguments @..., destroy it, and see that a second time is refused. */
#define DESTROYED(kind, handle, ...)                         \
	do {                                                 \
		assert_ze(ze##kind##Create(__VA_ARGS__));    \
		assert_ze(ze##kind##Destroy(handle));        \
		assert_destroyed(ze##kind##Destroy(handle)); \
	} while (0)

static void level_zero_refuses_a_destroyed_handle(void **state)
{
	const ze_command_queue_desc_t queue_desc = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC };
	const ze_command_list_desc_t list_desc = { ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC };
	const ze_event_pool_desc_t pool_desc = { ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 1 };
	const ze_kernel_desc_t kernel_desc = { ZE_STRUCTURE_TYPE_KERNEL_DESC,
					       .pKernelName = "add" };
	const ze_module_desc_t module_desc = spirv_module("add");
	ze_command_queue_handle_t queue, live_queue = make_queue(COMPUTE_GROUP);
	ze_command_list_handle_t list, live_list = make_list(COMPUTE_GROUP);
	ze_context_handle_t context;
	ze_event_pool_handle_t pool;
	ze_sampler_handle_t sampler;
	ze_module_handle_t module;
	ze_kernel_handle_t kernel;
	ze_event_handle_t event;
	ze_fence_handle_t fence;
	void *address;

	DESTROYED(Context, context, ze.driver,
		  &(ze_context_desc_t){ ZE_STRUCTURE_TYPE_CONTEXT_DESC }, &context);
	DESTROYED(CommandQueue, queue, ze.context, ze.device, &queue_desc, &queue);
	DESTROYED(CommandList, list, ze.context, ze.device, &list_desc, &list);
	DESTROYED(Fence, fence, live_queue, &(ze_fence_desc_t){ ZE_STRUCTURE_TYPE_FENCE_DESC },
		  &fence);
	DESTROYED(EventPool, pool, ze.context, &pool_desc, 0, NULL, &pool);
	DESTROYED(Event, event, make_pool(0, 1), &(ze_event_desc_t){ ZE_STRUCTURE_TYPE_EVENT_DESC },
		  &event);
	DESTROYED(Sampler, sampler, ze.context, ze.device,
		  &(ze_sampler_desc_t){ ZE_STRUCTURE_TYPE_SAMPLER_DESC }, &sampler);
	DESTROYED(Module, module, ze.context, ze.device, &module_desc, &module, NULL);
	DESTROYED(Kernel, kernel, make_module(module_desc), &kernel_desc, &kernel);

	assert_destroyed(zeMemAllocHost(
		context, &(ze_host_mem_alloc_desc_t){ ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC }, 4, 0,
		&address));
	assert_destroyed(zeEventHostSignal(event));
	assert_destroyed(zeCommandListAppendBarrier(list, ZE_NO_EVENTS));
	assert_destroyed(zeCommandListAppendBarrier(live_list, event, 0, NULL));
	assert_destroyed(zeCommandListAppendBarrier(live_list, NULL, 1, &event));
	assert_destroyed(
		zeCommandListAppendLaunchKernel(live_list, kernel, GROUPS(1), ZE_NO_EVENTS));
	assert_ze(zeCommandListClose(live_list));
	assert_destroyed(zeCommandQueueExecuteCommandLists(queue, 1, &live_list, NULL));
	assert_destroyed(zeCommandQueueExecuteCommandLists(live_queue, 1, &list, NULL));
	assert_destroyed(zeCommandQueueExecuteCommandLists(live_queue, 1, &live_list, fence));
}

static int open_both(void **state)
{
	return opencl_setup(state) || level_zero_setup(state);
}

static int close_both(void **state)
{
	return level_zero_teardown(state) || opencl_teardown(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_entry_point_refuses_a_released_handle),
		cmocka_unit_test(released_handle_is_refused_as_a_later_argument),
		cmocka_unit_test(released_buffer_is_valid_only_while_a_sub_buffer_can_name_it),
		cmocka_unit_test(handles_are_reused_late_and_take_bounded_memory),
		ze_test(level_zero_refuses_a_destroyed_handle),
	};

	setenv("MICA_THREADS", "2", true);
	setenv("MICA_TILES", "2", true);
	return cmocka_run_group_tests(tests, open_both, close_both);
}
