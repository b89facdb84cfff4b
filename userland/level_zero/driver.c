// SPDX-License-Identifier: MIT
/* Initialisation, the driver and its contexts. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "level_zero/handles.h"
#include "runtime/gtpin.h"
#include "runtime/card.h"

/* The newest version whose core calls clients may count on. */
#define API_VERSION ((ze_api_version_t)ZE_MAKE_VERSION(1, 17))
#define CARD_BIT (1u << MICA_MAX_TILES)
#define ALL_TILES (CARD_BIT - 1)

static const ze_driver_extension_properties_t extensions[] = {
	{ "ZET_experimental_calculate_multiple_metrics", ZE_MAKE_VERSION(1, 0) },
	{ "ZET_experimental_concurrent_metric_groups", ZE_MAKE_VERSION(1, 0) },
	{ "ZET_experimental_global_metric_timestamps", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_experimental_event_pool_counter_based", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_experimental_global_offset", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_experimental_image_memory_properties", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_experimental_image_view", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_experimental_immediate_command_list_append", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_experimental_module_program", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_experimental_relaxed_allocation_limits", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_bfloat16_conversions", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_device_cache_line_size", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_device_usablemem_size_properties", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_device_vector_sizes", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_eu_count", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_event_query_kernel_timestamps", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_float_atomics", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_image_copy", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_image_format_support", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_image_query_alloc_properties", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_image_view", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_ipc_mem_handle_type", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_kernel_max_group_size_properties", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_linkonce_odr", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_memory_free_policies", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_relaxed_allocation_limits", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_srgb", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_subgroups", ZE_MAKE_VERSION(1, 0) },
	{ "ZE_extension_virtual_mem_readonly_properties", ZE_MAKE_VERSION(1, 0) },
};

/* Unified Runtime and LLVM's offload ask for these by name. */
static const struct {
	const char *name;
	void *function;
} extension_functions[] = {
	{ "zeCommandListAppendHostFunction", mica_zeCommandListAppendHostFunction },
	/* Its descriptor has the layout of the core one. */
	{ "zexCounterBasedEventCreate2", mica_zeEventCounterBasedCreate },
	{ "zexKernelGetArgumentSize", mica_zexKernelGetArgumentSize },
};

struct _ze_driver_handle_t ze_driver;
static struct _ze_context_handle_t default_context = { &ze_driver };

/*
 * The tiles that ZE_AFFINITY_MASK names. Its entries are DEVICE or DEVICE.TILE; where tiles are
 * listed as devices, they are TILE. An entry that names nothing is skipped, as the API says. The
 * result has CARD_BIT if one is @card_index.
 */
static uint32_t visible_tiles(bool flat, unsigned int card_index)
{
	const char *text = mica_setting_text(MICA_SETTING_ZE_AFFINITY_MASK);
	uint32_t mask = *text ? 0 : ALL_TILES | CARD_BIT;

	while (*text) {
		char *end;
		unsigned long device = strtoul(text, &end, 10);
		bool has_tile = *end == '.';
		unsigned long tile = has_tile ? strtoul(end + 1, &end, 10) : 0;

		if (end != text && (!*end || *end == ',')) {
			if (device == card_index && !tile)
				mask |= CARD_BIT;
			else if (flat && !has_tile && device < MICA_MAX_TILES)
				mask |= 1u << device;
			else if (!flat && device == 0 && tile < MICA_MAX_TILES)
				mask |= has_tile ? 1u << tile : ALL_TILES;
		}
		text = end + strcspn(end, ",");
		text += *text == ',';
	}
	return mask;
}

static void find_devices(void)
{
	struct mica_gpu *gpu = mica_gpu_get();
	uint64_t hierarchy = mica_setting(MICA_SETTING_ZE_FLAT_DEVICE_HIERARCHY);
	bool flat = hierarchy != MICA_HIERARCHY_COMPOSITE;
	uint32_t named, visible;
	bool whole;

	if (!gpu)
		return;
	named = visible_tiles(flat, !mica_gpu_lists_cpu() ? 0 : flat ? gpu->tile_count : 1);
	visible = mica_gpu_lists_cpu() ? named & gpu->tile_mask : 0;
	whole = visible == gpu->tile_mask && (!flat || gpu->tile_count == 1);
	ze_driver.whole.gpu = gpu;
	ze_driver.whole.subdevice_count = gpu->tile_count > 1 ? gpu->tile_count : 0;
	if (whole)
		ze_driver.listed[ze_driver.listed_count++] = &ze_driver.whole;
	for (unsigned int i = 0; i < gpu->tile_count; i++) {
		ze_driver.tiles[i] = (struct _ze_device_handle_t){
			.gpu = &gpu->tiles[i],
			.root = whole || hierarchy == MICA_HIERARCHY_COMBINED ? &ze_driver.whole :
										NULL,
			.is_subdevice = whole,
		};
		if (!whole && visible & 1u << i)
			ze_driver.listed[ze_driver.listed_count++] = &ze_driver.tiles[i];
	}
	ze_driver.card.gpu = named & CARD_BIT ? mica_gpu_card() : NULL;
	if (ze_driver.card.gpu)
		ze_driver.listed[ze_driver.listed_count++] = &ze_driver.card;
}

ze_result_t zeInit(ze_init_flags_t flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *fault;

	REQUIRE(flags <= (ZE_INIT_FLAG_GPU_ONLY | ZE_INIT_FLAG_VPU_ONLY), INVALID_ENUMERATION,
		"unknown flags %#x", flags);
	REQUIRE(flags != ZE_INIT_FLAG_VPU_ONLY, UNINITIALIZED, "mica is not a VPU");
	fault = gtpin_open(GTPIN_LEVEL_ZERO);
	REQUIRE(!fault, DEPENDENCY_UNAVAILABLE, "%s", fault);
	pthread_once(&once, find_devices);
	REQUIRE(ze_driver.listed_count, UNINITIALIZED, "no device is available");
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers)
{
	REQUIRE_POINTER(count);
	REQUIRE(ze_driver.listed_count, UNINITIALIZED, "the driver is not initialised");
	if (ze_count(count, drivers, 1))
		drivers[0] = &ze_driver;
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers,
			       struct current_value *types)
{
	REQUIRE_POINTER(count);
	REQUIRE_POINTER(types);
	REQUIRE(types->value, INVALID_ENUMERATION, "no driver type is asked for");
	if (!(types->value & CURRENT_DRIVER_TYPE_GPU)) {
		*count = 0;
		return ZE_RESULT_SUCCESS;
	}
	return zeInit(0) ?: zeDriverGet(count, drivers);
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t driver, ze_api_version_t *version)
{
	ANSWER(driver, version, MIN(API_VERSION, driver->loader_version));
}

/* Clients read a byte each of major and minor version, then 16 bits of patch level. */
static uint32_t packed_version(void)
{
	char *at;
	uint32_t major = strtoul(MICA_VERSION, &at, 10);
	uint32_t minor = strtoul(at + 1, &at, 10);

	return major << 24 | minor << 16 | strtoul(at + 1, NULL, 10);
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t driver, ze_driver_properties_t *properties)
{
	ze_driver_memory_free_ext_properties_t *policies;

	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(properties);
	FILL(properties, .uuid = { "mica " MICA_VERSION }, .driverVersion = packed_version());
	policies = ze_find_in_chain(properties->pNext,
				    ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES);
	if (policies)
		policies->freePolicies = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE |
					 ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetIpcProperties(ze_driver_handle_t driver,
				     ze_driver_ipc_properties_t *properties)
{
	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(properties);
	properties->flags = ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionProperties(ze_driver_handle_t driver, uint32_t *count,
					   ze_driver_extension_properties_t *properties)
{
	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(count);
	for (uint32_t i = ze_count(count, properties, ARRAY_SIZE(extensions)); i--;)
		properties[i] = extensions[i];
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionFunctionAddress(ze_driver_handle_t driver, const char *name,
						void **function)
{
	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(name);
	REQUIRE_POINTER(function);
	*function = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(extension_functions); i++)
		if (!strcmp(name, extension_functions[i].name))
			*function = extension_functions[i].function;
	REQUIRE(*function, INVALID_ARGUMENT, "there is no extension function %s", name);
	return ZE_RESULT_SUCCESS;
}

ze_context_handle_t mica_zeDriverGetDefaultContext(ze_driver_handle_t driver)
{
	return driver ? &default_context : NULL;
}

ze_result_t zeContextCreate(ze_driver_handle_t driver, const ze_context_desc_t *desc,
			    ze_context_handle_t *context)
{
	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(context);
	*context = malloc(sizeof(**context));
	REQUIRE_MEMORY(*context);
	(*context)->driver = driver;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreateEx(ze_driver_handle_t driver, const ze_context_desc_t *desc,
			      uint32_t device_count, ze_device_handle_t *devices,
			      ze_context_handle_t *context)
{
	REQUIRE(devices || !device_count, INVALID_SIZE, "devices is null, but its count is not 0");
	return zeContextCreate(driver, desc, context);
}

ze_result_t zeContextDestroy(ze_context_handle_t context)
{
	REQUIRE_HANDLE(context);
	REQUIRE(context != &default_context, INVALID_ARGUMENT,
		"the default context belongs to the driver");
	ze_forget_attributes(context);
	mica_virtual_free_owned(context);
	mica_memory_free_owned(context);
	free(context);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextGetStatus(ze_context_handle_t context)
{
	REQUIRE_HANDLE(context);
	return zeDeviceGetStatus(&context->driver->whole);
}

/* The device shares the host's coherent caches. */
ze_result_t zeContextSystemBarrier(ze_context_handle_t context, ze_device_handle_t device)
{
	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(device);
	atomic_thread_fence(memory_order_seq_cst);
	return ZE_RESULT_SUCCESS;
}
