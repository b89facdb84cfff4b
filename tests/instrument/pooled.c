// SPDX-License-Identifier: MIT
/*
 * pooled LAYER right|overflow|freed: a Level Zero program above a layer that carves allocations out
 * of a slab, unless its switch says otherwise. LAYER is the runtime whose switch it obeys.
 */
#include <stdio.h>

#include "tests/api/harness/level_zero.h"

#define ITEMS 1000
#define BYTES (ITEMS * sizeof(int))
#define SLAB_BYTES (64 << 10)

/* "BUFFERS;POOL_BYTES;LARGEST_POOLED,CAPACITY", where the last part may be for one kind of memory. */
static bool unified_runtime_pools(size_t bytes)
{
	const char *setting = getenv("UR_L0_USM_ALLOCATOR");
	const char *limits = setting ? strrchr(setting, ';') : NULL;

	return !limits || strchr(limits, ':') || bytes <= strtoul(limits + 1, NULL, 10);
}

static bool is_zero(const char *variable)
{
	const char *setting = getenv(variable);

	return setting && strcmp(setting, "0") == 0;
}

static bool openmp_pools(void)
{
	return !is_zero("LIBOMPTARGET_LEVEL_ZERO_MEMORY_POOL") ||
	       !is_zero("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD");
}

int main(int argc, char **argv)
{
	const ze_device_mem_alloc_desc_t desc = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC };
	ze_kernel_handle_t kernel;
	void *memory;
	bool pools;

	if (argc != 3)
		return 2;
	pools = strcmp(argv[1], "openmp") == 0 ? openmp_pools() : unified_runtime_pools(BYTES);
	level_zero_setup(NULL);
	kernel = make_kernel("add");
	assert_ze(zeMemAllocDevice(ze.context, &desc, pools ? SLAB_BYTES : BYTES, 0, ze.device,
				   &memory));
	assert_ze(zeCommandListAppendMemoryFill(synchronous_list(), memory, "", 1,
						pools ? SLAB_BYTES : BYTES, ZE_NO_EVENTS));
	set_ze_argument(kernel, 0, memory);
	set_ze_argument(kernel, 1, 1);
	if (strcmp(argv[2], "freed") == 0 && !pools)
		assert_ze(zeMemFree(ze.context, memory));
	launch_and_wait(kernel, ITEMS + (strcmp(argv[2], "overflow") == 0), 1);
	return 0;
}
