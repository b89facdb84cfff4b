// SPDX-License-Identifier: MIT
/*
 * Sysman: the device, its processes and its engines. Handles are the core API's, so both zesInit()
 * and a cast, as with ZES_ENABLE_SYSMAN, lead to them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/level_zero/handles.h"
#include "device/drm_clients.h"

struct _zes_engine_handle_t {
	struct ddi_header ddi;
	zes_engine_group_t type;
	bool computes, copies;
};

static struct _zes_engine_handle_t engines[] = {
	{ DDI_HEADER, ZES_ENGINE_GROUP_ALL, true, true },
	{ DDI_HEADER, ZES_ENGINE_GROUP_COMPUTE_ALL, true, false },
	{ DDI_HEADER, ZES_ENGINE_GROUP_COPY_ALL, false, true },
};

ze_result_t mica_zesInit(uint32_t flags)
{
	REQUIRE(flags <= 1, INVALID_ENUMERATION, "unknown flags %#x", flags);
	return zeInit(0);
}

ze_result_t mica_zesDriverGetExtensionProperties(zes_driver_handle_t driver, uint32_t *count,
						 ze_driver_extension_properties_t *properties)
{
	static const ze_driver_extension_properties_t mapping = {
		"ZES_experimental_sysman_device_mapping", ZE_MAKE_VERSION(1, 0)
	};

	ANSWER_LIST(driver, count, properties, 1, mapping);
}

/* Sysman sees a whole device if the core API lists any part of it. */
static uint32_t find_devices(zes_driver_handle_t driver, zes_device_handle_t devices[ENGINE_COUNT])
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < driver->listed_count; i++) {
		ze_device_handle_t root = &driver->roots[driver->listed[i]->dev->engine_index];

		if (!count || devices[count - 1] != root)
			devices[count++] = root;
	}
	return count;
}

ze_result_t mica_zesDeviceGet(zes_driver_handle_t driver, uint32_t *count,
			      zes_device_handle_t *devices)
{
	zes_device_handle_t found[ENGINE_COUNT] = { 0 };

	ANSWER_LIST(driver, count, devices, find_devices(driver, found), found[i]);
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
	zes_device_handle_t found[ENGINE_COUNT];

	REQUIRE_HANDLE(driver);
	REQUIRE_POINTER(device);
	REQUIRE_POINTER(on_subdevice);
	REQUIRE_POINTER(subdevice);
	for (uint32_t i = find_devices(driver, found); i--;) {
		uint32_t tile = 0, tiles = found[i]->subdevice_count;

		while (tile < tiles && !has_uuid(found[i]->subdevices[tile], &uuid))
			tile++;
		if (tile == tiles && !has_uuid(found[i], &uuid))
			continue;
		*device = found[i];
		*on_subdevice = tile < tiles;
		*subdevice = tile < tiles ? tile : 0;
		return ZE_RESULT_SUCCESS;
	}
	return ze_refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, "no device has that UUID");
}

ze_result_t mica_zesDeviceGetSubDevicePropertiesExp(zes_device_handle_t device, uint32_t *count,
						    struct current_sysman_subdevice *properties)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	for (uint32_t i = ze_count(count, properties, device->subdevice_count); i--;) {
		properties[i].subdeviceId = i;
		ze_device_uuid(device->subdevices[i], properties[i].uuid.id);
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
	snprintf(properties->modelName, sizeof(properties->modelName), "%s",
		 device->dev->caps.name);
	more = ze_find_in_chain(properties->pNext, CURRENT_STYPE_SYSMAN_DEVICE_EXT);
	if (more) {
		FILL(more, .type = core.type, .flags = core.flags);
		ze_device_uuid(device, more->uuid.id);
	}
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceGetState(zes_device_handle_t device, zes_device_state_t *state)
{
	ANSWER_PROPERTIES(device, state,
			  .reset = mica_device_status(device->dev) ? ZES_RESET_REASON_FLAG_WEDGED :
								     0,
			  .repaired = ZES_REPAIR_STATUS_UNSUPPORTED);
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
	uint64_t own_bytes;
	size_t found;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	REQUIRE_MEMORY(!device->dev->has_module || client_sample_take(&sample));
	usage = calloc(sample.count + 1, sizeof(*usage));
	found = usage ? client_sample_by_process(&(struct client_sample){ 0 }, &sample, usage) : 0;
	free(sample.clients);
	REQUIRE_MEMORY(usage);

	for (own = usage; own < usage + found && own->pid != getpid();)
		own++;
	found += own == usage + found;
	own->pid = getpid();
	own_bytes = mica_memory_used(device->dev);
	own->fields[CLIENT_TOTAL_KIB] =
		MAX(own->fields[CLIENT_TOTAL_KIB], DIV_ROUND_UP(own_bytes, 1024));
	own->fields[CLIENT_COMPUTE_NS] = mica_device_busy_ns(device->dev, false);
	own->fields[CLIENT_COPY_NS] = mica_device_busy_ns(device->dev, true);

	for (uint32_t i = ze_count(count, processes, found); i--;)
		describe_process(&usage[i], &processes[i]);
	free(usage);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumEngineGroups(zes_device_handle_t device, uint32_t *count,
				      zes_engine_handle_t *handles)
{
	ANSWER_LIST(device, count, handles,
		    device->dev->caps.host_sensors ? ARRAY_SIZE(engines) : 0, &engines[i]);
}

ze_result_t zesEngineGetProperties(zes_engine_handle_t engine, zes_engine_properties_t *properties)
{
	ANSWER_PROPERTIES(engine, properties, .type = engine->type);
}

/* Both classes run on the same threads, so their times add up to no more than the time passed. */
ze_result_t zesEngineGetActivity(zes_engine_handle_t engine, zes_engine_stats_t *stats)
{
	const struct mica_device *dev = &mica_devices[HOST_ENGINE];

	REQUIRE_HANDLE(engine);
	REQUIRE_POINTER(stats);
	stats->activeTime = ((engine->computes ? mica_device_busy_ns(dev, false) : 0) +
			     (engine->copies ? mica_device_busy_ns(dev, true) : 0)) /
			    NS_PER_US;
	stats->timestamp = mica_clock_ns() / NS_PER_US;
	return ZE_RESULT_SUCCESS;
}
