// SPDX-License-Identifier: MIT
/* Devices and their properties. A tile is a slice, and each of its threads an execution unit. */
#include <stdio.h>
#include <string.h>

#include "abi/features.h"
#include "base/settings.h"
#include "level_zero/handles.h"
#include "runtime/printf.h"
#include "runtime/spirv.h"

/* Queues are not tied to hardware, so any number may share an index. */
#define QUEUES_PER_GROUP 1
/* What the kernel module lets one process have, by default. */
#define HARDWARE_CONTEXTS 4096
/* The width of a memory channel. How many the machine has, only its firmware knows. */
#define MEMORY_BUS_BITS 64
/* Of the types that a kernel can have, in elements. */
#define WIDEST_VECTOR 16u

void ze_device_uuid(ze_device_handle_t device, uint8_t id[ZE_MAX_DEVICE_UUID_SIZE])
{
	static const char prefix[ZE_MAX_DEVICE_UUID_SIZE] = "mica";

	memcpy(id, prefix, sizeof(prefix));
	id[ZE_MAX_DEVICE_UUID_SIZE - 2] = device->gpu->card != NULL;
	id[ZE_MAX_DEVICE_UUID_SIZE - 1] = device->gpu->parent ? device->gpu->tile_index + 1 : 0;
}

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices)
{
	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(count);
	for (uint32_t i = ze_count(count, devices, driver->listed_count); i--;)
		devices[i] = driver->listed[i];
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t device, uint32_t *count,
				  ze_device_handle_t *subdevices)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	for (uint32_t i = ze_count(count, subdevices, device->subdevice_count); i--;)
		subdevices[i] = &ze_driver.tiles[i];
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zeDeviceGetRootDevice(ze_device_handle_t device, ze_device_handle_t *root)
{
	ANSWER(device, root, device->root);
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *properties)
{
	const struct mica_gpu *gpu;
	struct current_value *timestamps, *read_only;
	struct current_usable_memory *usable;
	ze_eu_count_ext_t *units;
	unsigned int slices;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(properties);
	gpu = device->gpu;
	slices = gpu->tile_count && gpu->threads % gpu->tile_count == 0 ? gpu->tile_count : 1;
	FILL(properties,
	     .type = !gpu->card && mica_setting(MICA_SETTING_DEVICE_TYPE) == MICA_DEVICE_TYPE_CPU ?
			     ZE_DEVICE_TYPE_CPU :
			     ZE_DEVICE_TYPE_GPU,
	     .flags = ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING |
		      (gpu->card ? 0 : ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) |
		      (gpu->card && gpu->card->corrects_errors ? ZE_DEVICE_PROPERTY_FLAG_ECC : 0) |
		      (device->is_subdevice ? ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE : 0),
	     .subdeviceId = device->is_subdevice ? gpu->tile_index : 0,
	     .coreClockRate = gpu->clock_mhz, .maxMemAllocSize = gpu->max_allocation_bytes,
	     .maxHardwareContexts = HARDWARE_CONTEXTS, .numThreadsPerEU = 1,
	     .physicalEUSimdWidth = gpu->vector_bytes / sizeof(float),
	     .numEUsPerSubslice = gpu->threads / slices, .numSubslicesPerSlice = 1,
	     .numSlices = slices,
	     .timerResolution = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ?
					gpu->ticks_per_second :
					NS_PER_SECOND / gpu->ticks_per_second,
	     .timestampValidBits = 64, .kernelTimestampValidBits = MICA_STAMP_BITS);
	ze_device_uuid(device, properties->uuid.id);
	snprintf(properties->name, sizeof(properties->name), "mica (%s)", gpu->cpu_name);
	units = ze_find_in_chain(properties->pNext, ZE_STRUCTURE_TYPE_EU_COUNT_EXT);
	if (units)
		units->numTotalEUs = gpu->threads;
	usable = ze_find_in_chain(properties->pNext, CURRENT_STYPE_USABLE_MEMORY);
	if (usable)
		usable->currUsableMemSize = ze_free_memory(gpu);
	read_only = ze_find_in_chain(properties->pNext, CURRENT_STYPE_READ_ONLY_MEMORY);
	if (read_only)
		read_only->value = gpu->card ? 0 : CURRENT_READ_ONLY_ENFORCED;
	timestamps = ze_find_in_chain(properties->pNext, CURRENT_STYPE_TIMESTAMP_KINDS);
	if (timestamps)
		timestamps->value = CURRENT_TIMESTAMPS_KERNEL | CURRENT_TIMESTAMPS_SYNCHRONIZED;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t device,
					 ze_device_compute_properties_t *properties)
{
	static const uint32_t sizes[] = { MICA_SUB_GROUP_SIZES };
	const struct mica_gpu *gpu;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(properties);
	gpu = device->gpu;
	FILL(properties, .maxTotalGroupSize = gpu->max_group_items,
	     .maxGroupSizeX = gpu->max_group_items, .maxGroupSizeY = gpu->max_group_items,
	     .maxGroupSizeZ = gpu->max_group_depth, .maxGroupCountX = UINT32_MAX,
	     .maxGroupCountY = UINT32_MAX, .maxGroupCountZ = UINT32_MAX,
	     .maxSharedLocalMemory = gpu->local_bytes, .numSubGroupSizes = ARRAY_SIZE(sizes),
	     .subGroupSizes = { MICA_SUB_GROUP_SIZES });
	return ZE_RESULT_SUCCESS;
}

/* Kernels are vectorised across their items, so scalars are preferred. */
ze_result_t mica_zeDeviceGetVectorWidthPropertiesExt(ze_device_handle_t device, uint32_t *count,
						     struct current_vector_widths *properties)
{
	static const uint32_t element_bytes[CURRENT_VECTOR_TYPES] = { 1, 2, 4, 8, 4, 8, 2 };

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	if (!ze_count(count, properties, 1))
		return ZE_RESULT_SUCCESS;
	properties->size = device->gpu->vector_bytes / sizeof(float);
	for (int i = 0; i < CURRENT_VECTOR_TYPES; i++) {
		properties->preferred[i] = 1;
		properties->native[i] =
			device->gpu->card ?
				1 :
				MIN(device->gpu->vector_bytes / element_bytes[i], WIDEST_VECTOR);
	}
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t device,
					ze_device_module_properties_t *properties)
{
	const ze_device_fp_flags_t ieee = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
					  ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
					  ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO |
					  ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
	const ze_device_fp_atomic_ext_flags_t all_atomics =
		(ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE |
		 ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
		 ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX |
		 ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
		 ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD |
		 ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX);
	ze_float_atomic_ext_properties_t *atomics;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(properties);
	FILL(properties, .spirvVersionSupported = ZE_MAKE_VERSION(1, MICA_SPIRV_MINOR_VERSION),
	     .flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 |
		      ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS | ZE_DEVICE_MODULE_FLAG_DP4A,
	     .fp16flags = ieee, .fp32flags = ieee | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
	     .fp64flags = ieee, .maxArgumentsSize = MICA_MAX_ARGUMENT_BYTES,
	     .printfBufferSize = MICA_PRINTF_BUFFER_BYTES,
	     .nativeKernelSupported = { MICA_BINARY_MAGIC });
	atomics =
		ze_find_in_chain(properties->pNext, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES);
	if (atomics)
		FILL(atomics, .fp16Flags = all_atomics, .fp32Flags = all_atomics,
		     .fp64Flags = all_atomics);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count,
						   ze_command_queue_group_properties_t *properties)
{
	static const ze_command_queue_group_property_flags_t flags[GROUP_COUNT] = {
		[GROUP_COMPUTE] = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
				  ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
				  ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS,
		[GROUP_COPY] = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
	};

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	for (uint32_t i = ze_count(count, properties, GROUP_COUNT); i--;)
		FILL(&properties[i], .flags = flags[i],
		     .maxMemoryFillPatternSize =
			     i == GROUP_COPY ? MICA_MAX_PATTERN_BYTES : SIZE_MAX,
		     .numQueues = QUEUES_PER_GROUP);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
					ze_device_memory_properties_t *properties)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	if (!ze_count(count, properties, 1))
		return ZE_RESULT_SUCCESS;
	if (device->gpu->card)
		FILL(properties, .maxClockRate = device->gpu->card->memory_clock_mhz,
		     .maxBusWidth = device->gpu->card->memory_bus_bits,
		     .totalSize = device->gpu->memory_bytes, .name = "VRAM");
	else
		FILL(properties, .maxBusWidth = MEMORY_BUS_BITS,
		     .totalSize = device->gpu->memory_bytes, .name = "DDR");
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryAccessProperties(ze_device_handle_t device,
					      ze_device_memory_access_properties_t *properties)
{
	const ze_memory_access_cap_flags_t own =
		ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
	const ze_memory_access_cap_flags_t all = own | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT |
						 ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(properties);
	/* A card's atomics are not atomic to the host, and it reaches no ordinary memory. */
	if (device->gpu->card)
		FILL(properties, .hostAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW,
		     .deviceAllocCapabilities = own, .sharedSingleDeviceAllocCapabilities = own,
		     .sharedCrossDeviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW);
	else
		FILL(properties, .hostAllocCapabilities = all, .deviceAllocCapabilities = all,
		     .sharedSingleDeviceAllocCapabilities = all,
		     .sharedCrossDeviceAllocCapabilities = all,
		     .sharedSystemAllocCapabilities = all);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCacheProperties(ze_device_handle_t device, uint32_t *count,
				       ze_device_cache_properties_t *properties)
{
	struct current_cache_line_size *line;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	if (!ze_count(count, properties, 1))
		return ZE_RESULT_SUCCESS;
	FILL(properties, .cacheSize = device->gpu->cache_bytes);
	line = ze_find_in_chain(properties->pNext, CURRENT_STYPE_CACHE_LINE_SIZE);
	if (line)
		line->cacheLineSize = device->gpu->card ? CARD_CACHE_LINE_BYTES : CACHE_LINE_BYTES;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetImageProperties(ze_device_handle_t device,
				       ze_device_image_properties_t *properties)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(properties);
	FILL(properties, .maxImageDims1D = MICA_MAX_IMAGE_2D_SIZE,
	     .maxImageDims2D = MICA_MAX_IMAGE_2D_SIZE, .maxImageDims3D = MICA_MAX_IMAGE_3D_SIZE,
	     .maxImageBufferSize = MICA_MAX_IMAGE_BUFFER_SIZE,
	     .maxImageArraySlices = MICA_MAX_IMAGE_LAYERS,
	     .maxSamplers = MICA_MAX_SAMPLER_ARGUMENTS,
	     .maxReadImageArgs = MICA_MAX_IMAGE_ARGUMENTS,
	     .maxWriteImageArgs = MICA_MAX_IMAGE_ARGUMENTS);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetExternalMemoryProperties(ze_device_handle_t device,
						ze_device_external_memory_properties_t *properties)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(properties);
	FILL(properties,
	     .memoryAllocationImportTypes = device->gpu->card ? 0 : ze_external_memory_types());
	properties->memoryAllocationExportTypes = properties->memoryAllocationImportTypes;
	properties->imageImportTypes = properties->memoryAllocationImportTypes;
	properties->imageExportTypes = properties->memoryAllocationImportTypes;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetP2PProperties(ze_device_handle_t device, ze_device_handle_t peer,
				     ze_device_p2p_properties_t *properties)
{
	REQUIRE_HANDLE(device);
	REQUIRE_HANDLE(peer);
	REQUIRE_POINTER(properties);
	properties->flags =
		device->gpu->card != peer->gpu->card ?
			0 :
			ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer,
				  ze_bool_t *can)
{
	REQUIRE_HANDLE(peer);
	ANSWER(device, can, device->gpu->card == peer->gpu->card);
}

ze_result_t zeDeviceGetStatus(ze_device_handle_t device)
{
	REQUIRE_HANDLE(device);
	return ze_result(mica_gpu_status(device->gpu));
}

ze_result_t zeDeviceGetGlobalTimestamps(ze_device_handle_t device, uint64_t *host_ns,
					uint64_t *ticks)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(host_ns);
	REQUIRE_POINTER(ticks);
	/* The API names no clock. Clients take it for this one, and read it themselves too. */
	return ze_result(mica_gpu_timestamp(device->gpu, CLOCK_MONOTONIC_RAW, ticks, host_ns));
}

ze_result_t mica_zeDeviceSynchronize(ze_device_handle_t device)
{
	REQUIRE_HANDLE(device);
	return ze_mark_queues(NULL, device, NULL, true);
}
