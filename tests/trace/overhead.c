// SPDX-License-Identifier: MIT
/* Print the nanoseconds for each call of a loop: overhead argument|launch|fill CALLS. */
#include <stdio.h>
#include <string.h>

#include "api/level_zero/current_abi.h"
#include "tests/bench/level_zero/device.h"

static cl_kernel kernel;
static cl_mem buffer;
static ze_command_list_handle_t list;
static ze_event_handle_t event;
static void *memory;

static void open_opencl(void)
{
	open_device();
	kernel = kernel_of(build("kernel void count(global int *n) { ++*n; }", ""), "count");
	buffer = buffer_of(sizeof(int), NULL);
	CHECK(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
}

static void open_level_zero(void)
{
	const ze_command_queue_desc_t list_desc = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
						    .flags = CURRENT_QUEUE_FLAG_IN_ORDER };
	const ze_event_pool_desc_t pool_desc = { ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .count = 1 };
	const ze_event_desc_t event_desc = { ZE_STRUCTURE_TYPE_EVENT_DESC };
	const ze_device_mem_alloc_desc_t memory_desc = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC };
	ze_device_handle_t ze_device;
	ze_context_handle_t context = open_level_zero_device(&ze_device);
	ze_event_pool_handle_t pool;

	CHECK(zeCommandListCreateImmediate(context, ze_device, &list_desc, &list));
	CHECK(zeEventPoolCreate(context, &pool_desc, 0, NULL, &pool));
	CHECK(zeEventCreate(pool, &event_desc, &event));
	CHECK(zeMemAllocDevice(context, &memory_desc, 64, 0, ze_device, &memory));
}

/* Each of these returns how many calls it made. */

static int set_argument(void)
{
	CHECK(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	return 1;
}

static int launch_and_wait(void)
{
	CHECK(clEnqueueNDRangeKernel(device.queue, kernel, 1, NULL, &(size_t){ 1 }, NULL, 0, NULL,
				     NULL));
	CHECK(clFinish(device.queue));
	return 2;
}

static int fill_and_wait(void)
{
	CHECK(zeCommandListAppendMemoryFill(list, memory, "", 1, 64, event, 0, NULL));
	CHECK(zeEventHostSynchronize(event, UINT64_MAX));
	CHECK(zeEventHostReset(event));
	return 3;
}

int main(int argc, char **argv)
{
	int (*step)(void);
	double start;
	long calls = 0;

	CHECK(argc != 3);
	step = !strcmp(argv[1], "argument") ? set_argument :
	       !strcmp(argv[1], "launch")   ? launch_and_wait :
					      fill_and_wait;
	(step == fill_and_wait ? open_level_zero : open_opencl)();
	step();
	start = now();
	for (long wanted = strtol(argv[2], NULL, 10); calls < wanted;)
		calls += step();
	printf("%.1f\n", 1e9 * (now() - start) / calls);
	return 0;
}
