// SPDX-License-Identifier: MIT
/*
 * Sysman: the device, its processes and its engines. Handles are the core API's, so both zesInit()
 * and a cast, as with ZES_ENABLE_SYSMAN, lead to them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/drm_clients.h"
#include "level_zero/handles.h"

struct _zes_engine_handle_t {
	zes_engine_group_t type;
	bool computes, copies;
};

static struct _zes_engine_handle_t engines[] = {
	{ ZES_ENGINE_GROUP_ALL, true, true },
	{ ZES_ENGINE_GROUP_COMPUTE_ALL, true, false },
	{ ZES_ENGINE_GROUP_COPY_ALL, false, true },
};

ze_result_t mica_zesInit(uint32_t flags)
{
	REQUIRE(flags <= 1, INVALID_ENUMERATION, "unknown flags %#x", flags);
	return zeInit(0);
}

ze_result_t mica_zesDriverGetExtensionProperties(zes_driver_handle_t driver, uint32_t *count,
						 ze_driver_extension_properties_t *properties)
{
	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(count);
	if (ze_count(count, properties, 1))
		*properties = (ze_driver_extension_properties_t){
			"ZES_experimental_sysman_device_mapping", ZE_MAKE_VERSION(1, 0)
		};
	return ZE_RESULT_SUCCESS;
}

/* Sysman sees the whole device, however the core API lists it. */
ze_result_t mica_zesDeviceGet(zes_driver_handle_t driver, uint32_t *count,
			      zes_device_handle_t *devices)
{
	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(count);
	if (ze_count(count, devices, 1))
		devices[0] = &driver->whole;
	return ZE_RESULT_SUCCESS;
}

static bool has_uuid(ze_device_handle_t device, const struct current_uuid *uuid)
{
	struct current_uuid own;

	ze_device_uuid(device, own.id);
	return !memcmp(&own, uuid, sizeof(own));
}

ze_result_t mica_zesDriverGetDeviceByUuidExp(zes_driver_handle_t driver, struct current_uuid uuid,
					     zes_device_handle_t *device, ze_bool_t *on_subdevice,
					     uint32_t *subdevice)
{
	uint32_t tile = 0;

	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(device);
	REQUIRE_POINTER(on_subdevice);
	REQUIRE_POINTER(subdevice);
	while (tile < driver->whole.subdevice_count && !has_uuid(&driver->tiles[tile], &uuid))
		tile++;
	*on_subdevice = tile < driver->whole.subdevice_count;
	REQUIRE(*on_subdevice || has_uuid(&driver->whole, &uuid), INVALID_ARGUMENT,
		"no device has that UUID");
	*device = &driver->whole;
	*subdevice = *on_subdevice ? tile : 0;
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zesDeviceGetSubDevicePropertiesExp(zes_device_handle_t device, uint32_t *count,
						    struct current_sysman_subdevice *properties)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	for (uint32_t i = ze_count(count, properties, device->subdevice_count); i--;) {
		properties[i].subdeviceId = i;
		ze_device_uuid(&ze_driver.tiles[i], properties[i].uuid.id);
	}
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGetProperties(zes_device_handle_t device, zes_device_properties_t *properties)
{
	ze_device_properties_t core = { .stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES };
	struct current_sysman_device *more;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(properties);
	zeDeviceGetProperties(device, &core);
	FILL(properties, .core = core, .numSubdevices = device->subdevice_count,
	     .serialNumber = "unknown", .boardNumber = "unknown", .brandName = "mica",
	     .vendorName = "mica", .driverVersion = MICA_VERSION);
	snprintf(properties->modelName, sizeof(properties->modelName), "%s", device->gpu->cpu_name);
	more = ze_find_in_chain(properties->pNext, CURRENT_STYPE_SYSMAN_DEVICE_EXT);
	if (more) {
		FILL(more, .type = core.type, .flags = core.flags);
		ze_device_uuid(device, more->uuid.id);
	}
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGetState(zes_device_handle_t device, zes_device_state_t *state)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(state);
	FILL(state, .reset = mica_gpu_status(device->gpu) ? ZES_RESET_REASON_FLAG_WEDGED : 0,
	     .repaired = ZES_REPAIR_STATUS_UNSUPPORTED);
	return ZE_RESULT_SUCCESS;
}

static void describe_process(const struct client_usage *usage, zes_process_state_t *process)
{
	FILL(process, .processId = usage->pid, .memSize = usage->fields[CLIENT_TOTAL_KIB] * 1024,
	     .sharedSize = usage->fields[CLIENT_SHARED_KIB] * 1024,
	     .engines = (usage->fields[CLIENT_COMPUTE_NS] ? ZES_ENGINE_TYPE_FLAG_COMPUTE : 0) |
			(usage->fields[CLIENT_COPY_NS] ? ZES_ENGINE_TYPE_FLAG_DMA : 0));
}

/*
 * Only the module knows of other processes, and of their memory only what it holds for them. Our
 * own allocations we know better.
 */
ze_result_t zesDeviceProcessesGetState(zes_device_handle_t device, uint32_t *count,
				       zes_process_state_t *processes)
{
	struct client_sample sample = { 0 };
	struct client_usage *usage, *own;
	size_t found;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	REQUIRE_MEMORY(!device->gpu->has_module || client_sample_take(&sample));
	usage = calloc(sample.count + 1, sizeof(*usage));
	found = usage ? client_sample_by_process(&(struct client_sample){ 0 }, &sample, usage) : 0;
	free(sample.clients);
	REQUIRE_MEMORY(usage);

	for (own = usage; own < usage + found && own->pid != getpid();)
		own++;
	found += own == usage + found;
	own->pid = getpid();
	own->fields[CLIENT_TOTAL_KIB] =
		MAX(own->fields[CLIENT_TOTAL_KIB], DIV_ROUND_UP(mica_memory_used(), 1024));
	own->fields[CLIENT_COMPUTE_NS] = mica_gpu_busy_ns(device->gpu, false);
	own->fields[CLIENT_COPY_NS] = mica_gpu_busy_ns(device->gpu, true);

	for (uint32_t i = ze_count(count, processes, found); i--;)
		describe_process(&usage[i], &processes[i]);
	free(usage);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumEngineGroups(zes_device_handle_t device, uint32_t *count,
				      zes_engine_handle_t *handles)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	for (uint32_t i = ze_count(count, handles, device->gpu->card ? 0 : ARRAY_SIZE(engines));
	     i--;)
		handles[i] = &engines[i];
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesEngineGetProperties(zes_engine_handle_t engine, zes_engine_properties_t *properties)
{
	REQUIRE_HANDLE(engine);
	REQUIRE_POINTER(properties);
	FILL(properties, .type = engine->type);
	return ZE_RESULT_SUCCESS;
}

/* Both classes run on the same threads, so their times add up to no more than the time passed. */
ze_result_t zesEngineGetActivity(zes_engine_handle_t engine, zes_engine_stats_t *stats)
{
	const struct mica_gpu *gpu = ze_driver.whole.gpu;

	REQUIRE_HANDLE(engine);
	REQUIRE_POINTER(stats);
	stats->activeTime = ((engine->computes ? mica_gpu_busy_ns(gpu, false) : 0) +
			     (engine->copies ? mica_gpu_busy_ns(gpu, true) : 0)) /
			    NS_PER_US;
	stats->timestamp = mica_clock_ns() / NS_PER_US;
	return ZE_RESULT_SUCCESS;
}
