// SPDX-License-Identifier: MIT
/* From a device's kernel timestamps, which wrap, to the host's clock. */
#include "base/clock.h"
#include "trace/record/level_zero_internal.h"

/* The two clocks are compared again after this long, as they drift. */
#define CALIBRATION_PERIOD_NS (100 * NS_PER_MS)
#define CALIBRATION_TRIES 3
/* By how much a timestamp may seem to precede its submission, without having wrapped. */
#define MOST_SKEW_NS NS_PER_MS

struct device_clock {
	struct device_clock *next;
	ze_device_handle_t device;
	double ns_per_tick;
	uint64_t mask; /* of the valid bits */
	/* One instant on both clocks. */
	uint64_t calibrated_ns, calibrated_ticks;
};

static struct device_clock *clocks;

/* Read both clocks a few times. The quickest reading pairs them most closely. */
static bool calibrate(struct device_clock *clock)
{
	uint64_t quickest = UINT64_MAX;

	for (int i = 0; i < CALIBRATION_TRIES; i++) {
		uint64_t before = mica_clock_ns(), host, ticks, taken;

		if (ze_loader.zeDeviceGetGlobalTimestamps(clock->device, &host, &ticks))
			return false;
		taken = mica_clock_ns() - before;
		if (taken < quickest) {
			quickest = taken;
			clock->calibrated_ns = before + taken / 2;
			clock->calibrated_ticks = ticks;
		}
	}
	return true;
}

struct device_clock *device_clock_of(ze_device_handle_t device)
{
	/* With this type, the resolution is in ticks a second. */
	ze_device_properties_t properties = { .stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 };
	struct device_clock *clock;
	uint32_t bits;

	for (clock = clocks; clock; clock = clock->next)
		if (clock->device == device)
			return clock;
	if (ze_loader.zeDeviceGetProperties(device, &properties) || !properties.timerResolution)
		return NULL;
	bits = MIN(properties.kernelTimestampValidBits, properties.timestampValidBits);
	clock = malloc(sizeof(*clock));
	if (clock)
		*clock = (struct device_clock){
			.next = clocks,
			.device = device,
			.ns_per_tick = (double)NS_PER_SECOND / properties.timerResolution,
			.mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX,
		};
	if (!clock || !bits || !calibrate(clock)) {
		free(clock);
		return NULL;
	}
	return clocks = clock;
}

uint64_t device_clock_duration(const struct device_clock *clock, uint64_t start, uint64_t end)
{
	return ((end - start) & clock->mask) * clock->ns_per_tick;
}

uint64_t device_clock_to_host(struct device_clock *clock, uint64_t ticks, uint64_t submitted_ns)
{
	uint64_t earliest_ns = submitted_ns - MOST_SKEW_NS, earliest_ticks;

	if (submitted_ns > clock->calibrated_ns + CALIBRATION_PERIOD_NS)
		calibrate(clock);
	earliest_ticks =
		clock->calibrated_ticks +
		(int64_t)((int64_t)(earliest_ns - clock->calibrated_ns) / clock->ns_per_tick);
	return earliest_ns + device_clock_duration(clock, earliest_ticks, ticks);
}
