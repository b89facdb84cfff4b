// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <level_zero/zet_api.h>
#include <unistd.h>

#include "base/file.h"
#include "scenarios.h"

#define ITEMS 65536
#define FOREVER UINT64_MAX

#define OWN(call, object, release) (!(call) && keep(&all, object, release))

static const ze_command_queue_desc_t queue_desc = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC };
static const ze_command_list_desc_t list_desc = { ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC };

static struct belongings all;
static ze_module_desc_t module_desc = { ZE_STRUCTURE_TYPE_MODULE_DESC };
static ze_device_handle_t device;
static ze_context_handle_t context;

__attribute__((constructor)) static void read_module(void)
{
	char path[4096];
	int fd;

	snprintf(path, sizeof(path), "%s/tests/spirv/add.spv", getenv("MICA_BUILD") ?: "build");
	fd = open(path, O_RDONLY);
	expect(!mica_file_read(fd, (char **)&module_desc.pInputModule, &module_desc.inputSize));
	close(fd);
}

static bool begin(void)
{
	const ze_context_desc_t desc = { ZE_STRUCTURE_TYPE_CONTEXT_DESC };
	ze_driver_handle_t driver;

	all.count = 0;
	return !zeInit(0) && !zeDriverGet(&(uint32_t){ 1 }, &driver) &&
	       !zeDeviceGet(driver, &(uint32_t){ 1 }, &device) &&
	       OWN(zeContextCreate(driver, &desc, &context), context, zeContextDestroy);
}

static int free_memory(void *address)
{
	return zeMemFree(context, address);
}

static bool allocate(int **values)
{
	const ze_host_mem_alloc_desc_t desc = { ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC };

	return OWN(zeMemAllocHost(context, &desc, ITEMS * sizeof(int), 0, (void **)values), *values,
		   free_memory);
}

static bool make_pool(ze_event_pool_handle_t *pool, ze_event_pool_flags_t flags)
{
	const ze_event_pool_desc_t desc = { ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
					    ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags, 2 };

	return OWN(zeEventPoolCreate(context, &desc, 0, NULL, pool), *pool, zeEventPoolDestroy);
}

static bool make_event(ze_event_handle_t *event, ze_event_pool_handle_t pool, uint32_t index)
{
	const ze_event_desc_t desc = { ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, index };

	return OWN(zeEventCreate(pool, &desc, event), *event, zeEventDestroy);
}

static int finish_and_destroy(ze_command_queue_handle_t queue)
{
	zeCommandQueueSynchronize(queue, FOREVER);
	return zeCommandQueueDestroy(queue);
}

static bool execute(ze_command_list_handle_t list)
{
	const ze_fence_desc_t fence_desc = { ZE_STRUCTURE_TYPE_FENCE_DESC };
	ze_command_queue_handle_t queue;
	ze_fence_handle_t fence;

	return !zeCommandListClose(list) &&
	       OWN(zeCommandQueueCreate(context, device, &queue_desc, &queue), queue,
		   finish_and_destroy) &&
	       OWN(zeFenceCreate(queue, &fence_desc, &fence), fence, zeFenceDestroy) &&
	       !zeCommandQueueExecuteCommandLists(queue, 1, &list, fence) &&
	       !zeFenceHostSynchronize(fence, FOREVER);
}

static bool make_list(ze_command_list_handle_t *list)
{
	return OWN(zeCommandListCreate(context, device, &list_desc, list), *list,
		   zeCommandListDestroy);
}

static bool fill(ze_command_list_handle_t list, int *values, ze_event_handle_t signal)
{
	return !zeCommandListAppendMemoryFill(list, values, &(int){ 3 }, sizeof(int),
					      ITEMS * sizeof(int), signal, 0, NULL);
}

bool level_zero_commands(void)
{
	const ze_kernel_desc_t kernel_desc = { ZE_STRUCTURE_TYPE_KERNEL_DESC, NULL, 0, "add" };
	const ze_group_count_t groups = { ITEMS / 64, 1, 1 };
	ze_command_list_handle_t immediate, list;
	ze_event_handle_t filled, added;
	ze_event_pool_handle_t pool;
	ze_module_handle_t module;
	ze_kernel_handle_t kernel;
	int *values;
	bool done = begin() && allocate(&values) &&
		    OWN(zeModuleCreate(context, device, &module_desc, &module, NULL), module,
			zeModuleDestroy) &&
		    OWN(zeKernelCreate(module, &kernel_desc, &kernel), kernel, zeKernelDestroy) &&
		    make_pool(&pool, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) &&
		    make_event(&filled, pool, 0) && make_event(&added, pool, 1) &&
		    OWN(zeCommandListCreateImmediate(context, device, &queue_desc, &immediate),
			immediate, zeCommandListDestroy) &&
		    fill(immediate, values, filled) && !zeEventHostSynchronize(filled, FOREVER) &&
		    !zeKernelSetGroupSize(kernel, 64, 1, 1) &&
		    !zeKernelSetArgumentValue(kernel, 0, sizeof(values), &values) &&
		    !zeKernelSetArgumentValue(kernel, 1, sizeof(int), &(int){ 4 }) &&
		    make_list(&list) &&
		    !zeCommandListAppendLaunchKernel(list, kernel, &groups, added, 1, &filled) &&
		    !zeCommandListAppendEventReset(list, filled) && execute(list) &&
		    expect(values[ITEMS - 1] == 7 && !zeEventQueryStatus(added));

	return release_all(&all, done);
}

static int close_memory(void *address)
{
	return zeMemCloseIpcHandle(context, address);
}

static int free_reservation(void *address)
{
	return zeVirtualMemFree(context, address, ITEMS);
}

static int destroy_physical(void *memory)
{
	return zePhysicalMemDestroy(context, memory);
}

bool level_zero_sharing(void)
{
	ze_physical_mem_desc_t physical_desc = { ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, NULL, 0,
						 ITEMS };
	const ze_device_mem_alloc_desc_t desc = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC };
	ze_event_pool_handle_t pool, opened_pool;
	ze_ipc_event_pool_handle_t pool_handle;
	ze_event_handle_t event, opened_event;
	ze_physical_mem_handle_t physical;
	ze_ipc_mem_handle_t memory_handle;
	void *values, *opened, *reserved;
	ze_command_list_handle_t list;
	bool done = begin() &&
		    OWN(zeMemAllocDevice(context, &desc, ITEMS * sizeof(int), 0, device, &values),
			values, free_memory) &&
		    !zeMemGetIpcHandle(context, values, &memory_handle) &&
		    OWN(zeMemOpenIpcHandle(context, device, memory_handle, 0, &opened), opened,
			close_memory) &&
		    make_pool(&pool, ZE_EVENT_POOL_FLAG_IPC) && make_event(&event, pool, 0) &&
		    !zeEventPoolGetIpcHandle(pool, &pool_handle) &&
		    OWN(zeEventPoolOpenIpcHandle(context, pool_handle, &opened_pool), opened_pool,
			zeEventPoolCloseIpcHandle) &&
		    make_event(&opened_event, opened_pool, 0) &&
		    OWN(zePhysicalMemCreate(context, device, &physical_desc, &physical), physical,
			destroy_physical) &&
		    OWN(zeVirtualMemReserve(context, NULL, ITEMS, &reserved), reserved,
			free_reservation) &&
		    !zeVirtualMemMap(context, reserved, ITEMS, physical, 0,
				     ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE) &&
		    make_list(&list) && fill(list, values, event) &&
		    !zeCommandListAppendMemoryCopy(list, reserved, opened, ITEMS, NULL, 1,
						   &opened_event) &&
		    execute(list) && expect(*(int *)reserved == 3);

	return release_all(&all, done);
}

bool level_zero_metrics(void)
{
	zet_metric_streamer_desc_t streamer_desc = { ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC, NULL,
						     1, 1000000 };
	const zet_metric_query_pool_desc_t pool_desc = { ZET_STRUCTURE_TYPE_METRIC_QUERY_POOL_DESC,
							 NULL,
							 ZET_METRIC_QUERY_POOL_TYPE_PERFORMANCE,
							 1 };
	zet_metric_streamer_handle_t streamer;
	zet_metric_query_pool_handle_t pool;
	ze_event_pool_handle_t event_pool;
	zet_metric_group_handle_t group;
	zet_metric_query_handle_t query;
	ze_command_list_handle_t list;
	ze_event_handle_t ready;
	uint8_t data[8192];
	size_t size = sizeof(data);
	int *values;
	bool done =
		begin() && allocate(&values) && make_pool(&event_pool, 0) &&
		make_event(&ready, event_pool, 0) &&
		!zetMetricGroupGet(device, &(uint32_t){ 1 }, &group) &&
		!zetContextActivateMetricGroups(context, device, 1, &group) &&
		OWN(zetMetricStreamerOpen(context, device, group, &streamer_desc, ready, &streamer),
		    streamer, zetMetricStreamerClose) &&
		OWN(zetMetricQueryPoolCreate(context, device, group, &pool_desc, &pool), pool,
		    zetMetricQueryPoolDestroy) &&
		OWN(zetMetricQueryCreate(pool, 0, &query), query, zetMetricQueryDestroy) &&
		make_list(&list) && !zetCommandListAppendMetricQueryBegin(list, query) &&
		fill(list, values, NULL) &&
		!zetCommandListAppendMetricQueryEnd(list, query, NULL, 0, NULL) &&
		!zetCommandListAppendMetricStreamerMarker(list, streamer, 1) && execute(list) &&
		!zetMetricQueryGetData(query, &size, data) && expect(size) &&
		zetMetricStreamerReadData(streamer, 1, &size, data) != ZE_RESULT_ERROR_UNKNOWN &&
		expect(size);

	return release_all(&all, done);
}
