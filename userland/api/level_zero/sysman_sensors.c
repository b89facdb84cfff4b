// SPDX-License-Identifier: MIT
/* Sysman's memory, frequency, power and temperature: one of each, where the machine exposes it. */
#include "api/level_zero/handles.h"
#include "runtime/observe/sensors.h"

/* Sysman's value for a number that is not known. */
#define UNKNOWN (-1)

/* None of the four has any state, so each handle is just the device's. */
#define ENUMERATE(device, count, handles, exists) \
	ANSWER_LIST(device, count, handles, exists, (void *)(device))

#define REQUIRE_SENSOR(reading) REQUIRE(reading, NOT_AVAILABLE, "the sensor cannot be read")

ze_result_t zes_enumerate_nothing(zes_device_handle_t device, uint32_t *count,
				  void **handles __attribute__((unused)))
{
	ANSWER(device, count, 0);
}

ze_result_t zesDeviceEnumMemoryModules(zes_device_handle_t device, uint32_t *count,
				       zes_mem_handle_t *handles)
{
	ENUMERATE(device, count, handles, true);
}

static const struct mica_device *owner_of(zes_mem_handle_t memory)
{
	const struct mica_device *dev = ((ze_device_handle_t)memory)->dev;

	return dev->parent ?: dev;
}

ze_result_t zesMemoryGetProperties(zes_mem_handle_t memory, zes_mem_properties_t *properties)
{
	ANSWER_PROPERTIES(memory, properties, .type = ZES_MEM_TYPE_DDR,
			  .location = owner_of(memory)->caps.host_memory ? ZES_MEM_LOC_SYSTEM :
									   ZES_MEM_LOC_DEVICE,
			  .physicalSize = owner_of(memory)->caps.memory_bytes, .busWidth = UNKNOWN,
			  .numChannels = UNKNOWN);
}

ze_result_t zesMemoryGetState(zes_mem_handle_t memory, zes_mem_state_t *state)
{
	ANSWER_PROPERTIES(memory, state, .health = ZES_MEM_HEALTH_UNKNOWN,
			  .free = mica_memory_unused(owner_of(memory)),
			  .size = owner_of(memory)->caps.memory_bytes);
}

ze_result_t zesDeviceEnumFrequencyDomains(zes_device_handle_t device, uint32_t *count,
					  zes_freq_handle_t *handles)
{
	ENUMERATE(device, count, handles,
		  device->dev->caps.host_sensors &&
			  mica_sense_frequency("", &(struct mica_frequency){ 0 }));
}

static ze_result_t read_frequency(zes_freq_handle_t domain, const void *answer,
				  struct mica_frequency *frequency)
{
	REQUIRE_HANDLE(domain);
	REQUIRE_POINTER(answer);
	REQUIRE_SENSOR(mica_sense_frequency("", frequency));
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesFrequencyGetProperties(zes_freq_handle_t domain, zes_freq_properties_t *properties)
{
	struct mica_frequency now;

	REQUIRE_SUCCESS(read_frequency(domain, properties, &now));
	FILL(properties, .type = ZES_FREQ_DOMAIN_GPU, .min = now.lowest, .max = now.highest);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesFrequencyGetRange(zes_freq_handle_t domain, zes_freq_range_t *range)
{
	struct mica_frequency now;

	REQUIRE_SUCCESS(read_frequency(domain, range, &now));
	*range = (zes_freq_range_t){ now.floor, now.ceiling };
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesFrequencyGetState(zes_freq_handle_t domain, zes_freq_state_t *state)
{
	struct mica_frequency now;

	REQUIRE_SUCCESS(read_frequency(domain, state, &now));
	FILL(state, .currentVoltage = UNKNOWN, .request = UNKNOWN, .tdp = UNKNOWN,
	     .efficient = UNKNOWN, .actual = now.actual);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumPowerDomains(zes_device_handle_t device, uint32_t *count,
				      zes_pwr_handle_t *handles)
{
	ENUMERATE(device, count, handles,
		  device->dev->caps.host_sensors && mica_sense_energy("", &(uint64_t){ 0 }));
}

ze_result_t zesPowerGetProperties(zes_pwr_handle_t domain, zes_power_properties_t *properties)
{
	ANSWER_PROPERTIES(domain, properties, .defaultLimit = UNKNOWN, .minLimit = UNKNOWN,
			  .maxLimit = UNKNOWN);
}

ze_result_t zesPowerGetEnergyCounter(zes_pwr_handle_t domain, zes_power_energy_counter_t *counter)
{
	REQUIRE_HANDLE(domain);
	REQUIRE_POINTER(counter);
	REQUIRE_SENSOR(mica_sense_energy("", &counter->energy));
	counter->timestamp = mica_clock_ns() / NS_PER_US;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumTemperatureSensors(zes_device_handle_t device, uint32_t *count,
					    zes_temp_handle_t *handles)
{
	ENUMERATE(device, count, handles,
		  device->dev->caps.host_sensors && mica_sense_temperature("", &(double){ 0 }));
}

ze_result_t zesTemperatureGetProperties(zes_temp_handle_t sensor, zes_temp_properties_t *properties)
{
	ANSWER_PROPERTIES(sensor, properties, .type = ZES_TEMP_SENSORS_GLOBAL);
}

ze_result_t zesTemperatureGetState(zes_temp_handle_t sensor, double *celsius)
{
	REQUIRE_HANDLE(sensor);
	REQUIRE_POINTER(celsius);
	REQUIRE_SENSOR(mica_sense_temperature("", celsius));
	return ZE_RESULT_SUCCESS;
}
