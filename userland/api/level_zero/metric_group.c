// SPDX-License-Identifier: MIT
/* Metric groups: their properties, their activation, and values from raw data. */
#include <stdio.h>
#include <string.h>

#include "api/level_zero/metrics.h"
#include "base/settings.h"

/* Walks raw data, which is a run of struct mica_interval that may lack alignment. */
struct calculation {
	const struct mica_metric_group *group;
	zet_metric_group_calculation_type_t type;
	const uint8_t *data;
	size_t intervals;
	/* Values are counted beyond @room, but not written. */
	zet_typed_value_t *values;
	size_t room, count;
};

static const zet_metric_type_t metric_types[] = {
	[MICA_METRIC_START] = ZET_METRIC_TYPE_TIMESTAMP,
	[MICA_METRIC_DURATION] = ZET_METRIC_TYPE_DURATION,
	[MICA_METRIC_REASON] = ZET_METRIC_TYPE_RAW,
	[MICA_METRIC_CONTEXT] = ZET_METRIC_TYPE_RAW,
	[MICA_METRIC_MARKER] = ZET_METRIC_TYPE_RAW,
	[MICA_METRIC_TIME] = ZET_METRIC_TYPE_DURATION,
	[MICA_METRIC_EVENTS] = ZET_METRIC_TYPE_EVENT,
	[MICA_METRIC_BYTES] = ZET_METRIC_TYPE_THROUGHPUT,
	[MICA_METRIC_SHARE_OF_TIME] = ZET_METRIC_TYPE_RATIO,
	[MICA_METRIC_SHARE_OF_THREAD_TIME] = ZET_METRIC_TYPE_RATIO,
	[MICA_METRIC_PER_CYCLE] = ZET_METRIC_TYPE_RATIO,
};

static struct _zet_metric_group_handle_t group_handles[MICA_METRIC_GROUPS];

static void make_handles(void)
{
	for (unsigned int i = 0; i < MICA_METRIC_GROUPS; i++) {
		const struct mica_metric_group *group = &mica_metric_groups()[i];

		group_handles[i].ddi = (struct ddi_header)DDI_HEADER;
		group_handles[i].group = group;
		for (unsigned int j = 0; j < group->count; j++)
			group_handles[i].metrics[j] =
				(struct _zet_metric_handle_t){ DDI_HEADER, group->metrics[j] };
	}
}

/* Each group is a domain of its own: any of them can be measured together. */
static uint32_t domain_of(zet_metric_group_handle_t group)
{
	return group - group_handles;
}

ze_result_t zetMetricGroupGet(zet_device_handle_t device, uint32_t *count,
			      zet_metric_group_handle_t *groups)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(count);
	REQUIRE(mica_setting(MICA_SETTING_ZET_ENABLE_METRICS), UNINITIALIZED,
		"metrics need ZET_ENABLE_METRICS=1");
	pthread_once(&once, make_handles);
	for (uint32_t i = ze_count(count, groups, MICA_METRIC_GROUPS); i--;)
		groups[i] = &group_handles[i];
	return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricGroupGetProperties(zet_metric_group_handle_t group,
					zet_metric_group_properties_t *properties)
{
	REQUIRE_HANDLE(group);
	REQUIRE_POINTER(properties);
	FILL(properties,
	     .samplingType = ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED |
			     ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED,
	     .domain = domain_of(group), .metricCount = zet_group_of(group)->count);
	snprintf(properties->name, sizeof(properties->name), "%s", zet_group_of(group)->name);
	snprintf(properties->description, sizeof(properties->description), "%s",
		 zet_group_of(group)->description);

	FILL_EXTENSION(properties, struct current_metric_clock, CURRENT_STYPE_METRIC_CLOCK,
		       .timerResolution = MICA_TICKS_PER_SECOND, .timestampValidBits = 64);
	FILL_EXTENSION(properties, struct current_value, CURRENT_STYPE_METRIC_GROUP_TYPE,
		       .value = CURRENT_METRIC_GROUP_OTHER);
	FILL_EXTENSION(properties, struct current_value, CURRENT_STYPE_METRIC_SOURCE, .value = 0);
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zetMetricGroupGetGlobalTimestampsExp(zet_metric_group_handle_t group,
						      ze_bool_t on_host, uint64_t *global,
						      uint64_t *metric)
{
	uint64_t host;

	REQUIRE_HANDLE(group);
	REQUIRE_POINTER(global);
	REQUIRE_POINTER(metric);
	REQUIRE_SUCCESS(zeDeviceGetGlobalTimestamps(&ze_driver.roots[HOST_ENGINE], &host, metric));
	*global = on_host ? host : *metric;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zetMetricGet(zet_metric_group_handle_t group, uint32_t *count,
			 zet_metric_handle_t *metrics)
{
	ANSWER_LIST(group, count, metrics, zet_group_of(group)->count, &group->metrics[i]);
}

static zet_value_type_t value_type_of(const struct mica_metric *metric)
{
	return mica_metric_is_real(metric) ? ZET_VALUE_TYPE_FLOAT32 : ZET_VALUE_TYPE_UINT64;
}

ze_result_t zetMetricGetProperties(zet_metric_handle_t handle, zet_metric_properties_t *properties)
{
	const struct mica_metric *metric;

	REQUIRE_HANDLE(handle);
	REQUIRE_POINTER(properties);
	metric = handle->metric;
	FILL(properties, .component = "GPU", .tierNumber = 1,
	     .metricType = metric_types[metric->kind], .resultType = value_type_of(metric));
	snprintf(properties->name, sizeof(properties->name), "%s", metric->name);
	snprintf(properties->description, sizeof(properties->description), "%s",
		 metric->description);
	snprintf(properties->resultUnits, sizeof(properties->resultUnits), "%s", metric->units);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zetContextActivateMetricGroups(zet_context_handle_t context, zet_device_handle_t device,
					   uint32_t count, zet_metric_group_handle_t *groups)
{
	uint32_t domains = 0;

	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(device);
	REQUIRE(groups || !count, INVALID_SIZE, "groups is null, but its count is not 0");
	for (uint32_t i = 0; i < count; i++) {
		REQUIRE_HANDLE(groups[i]);
		REQUIRE(!(domains & 1u << domain_of(groups[i])), INVALID_ARGUMENT,
			"two groups share a domain");
		domains |= 1u << domain_of(groups[i]);
	}
	device->active_metric_domains = domains;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zet_check_active(ze_device_handle_t device, zet_metric_group_handle_t group)
{
	uint32_t domains = device->active_metric_domains;

	if (device->root)
		domains |= device->root->active_metric_domains;
	REQUIRE(domains & 1u << domain_of(group), NOT_AVAILABLE, "the group %s is not active",
		zet_group_of(group)->name);
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zetDeviceGetConcurrentMetricGroupsExp(zet_device_handle_t device, uint32_t count,
						       zet_metric_group_handle_t *groups,
						       uint32_t *set_sizes, uint32_t *set_count)
{
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(groups);
	REQUIRE_POINTER(set_count);
	if (ze_count(set_count, set_sizes, count > 0))
		set_sizes[0] = count;
	return ZE_RESULT_SUCCESS;
}

static struct mica_interval interval_at(const struct calculation *calculation, size_t index)
{
	struct mica_interval interval;

	memcpy(&interval, calculation->data + index * sizeof(interval), sizeof(interval));
	return interval;
}

/* Check the raw data, and say which tiles it has and whether any of it was dropped. */
static ze_result_t open_calculation(struct calculation *calculation, size_t size, uint32_t *tiles,
				    bool *dropped)
{
	REQUIRE(calculation->group, INVALID_NULL_HANDLE, "group is null");
	REQUIRE(calculation->data, INVALID_NULL_POINTER, "the raw data is null");
	REQUIRE(calculation->type <= ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES,
		INVALID_ENUMERATION, "no such calculation");
	REQUIRE(size % sizeof(struct mica_interval) == 0, INVALID_SIZE,
		"the raw data is not a whole number of reports");
	calculation->intervals = size / sizeof(struct mica_interval);
	REQUIRE(calculation->intervals <= UINT32_MAX / MICA_MOST_METRICS, INVALID_SIZE,
		"the raw data has too many values to count");

	*tiles = 0;
	*dropped = false;
	for (size_t i = 0; i < calculation->intervals; i++) {
		struct mica_interval interval = interval_at(calculation, i);

		REQUIRE(interval.version == MICA_INTERVAL_VERSION &&
				IS_POWER_OF_2(interval.tile_mask) &&
				!(calculation->group->metric_set & ~interval.metric_set),
			INVALID_ARGUMENT, "report %zu is not raw data of the group %s", i,
			calculation->group->name);
		*tiles |= interval.tile_mask;
		*dropped |= interval.lost != 0;
	}
	return ZE_RESULT_SUCCESS;
}

/* What each counter would be if it had grown as fast as it can, where there is such a bound. */
static void raise_to_bounds(struct mica_interval *interval)
{
	for (unsigned int i = MICA_COUNTER_COMPUTE_BUSY; i <= MICA_COUNTER_COPY_IDLE; i++)
		interval->counters[i] = interval->duration;
	interval->counters[MICA_COUNTER_EU_ACTIVE] = interval->duration * interval->threads;
}

static void add_values(struct calculation *calculation, struct mica_interval interval)
{
	if (calculation->type == ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES)
		raise_to_bounds(&interval);
	for (unsigned int i = 0; i < calculation->group->count; i++, calculation->count++) {
		const struct mica_metric *metric = calculation->group->metrics[i];
		zet_typed_value_t value = { .type = value_type_of(metric) };

		if (calculation->count >= calculation->room)
			continue;
		if (mica_metric_is_real(metric))
			value.value.fp32 = mica_metric_real(metric, &interval);
		else
			value.value.ui64 = mica_metric_whole(metric, &interval);
		calculation->values[calculation->count] = value;
	}
}

static ze_result_t close_calculation(const struct calculation *calculation, uint32_t *count,
				     bool dropped)
{
	ze_count(count, NULL, calculation->count);
	return dropped && calculation->room ? ZE_RESULT_WARNING_DROPPED_DATA : ZE_RESULT_SUCCESS;
}

/* One set of values for each sample, with the tiles summed. */
ze_result_t zetMetricGroupCalculateMetricValues(zet_metric_group_handle_t group,
						zet_metric_group_calculation_type_t type,
						size_t size, const uint8_t *data, uint32_t *count,
						zet_typed_value_t *values)
{
	struct calculation calculation = { zet_group_of(group), type, data, .values = values };
	uint32_t tiles;
	bool dropped;

	REQUIRE_SUCCESS(open_calculation(&calculation, size, &tiles, &dropped));
	REQUIRE_POINTER(count);
	calculation.room = values ? *count : 0;
	for (size_t i = 0; i < calculation.intervals;) {
		struct mica_interval sum = interval_at(&calculation, i);

		while (++i < calculation.intervals) {
			struct mica_interval next = interval_at(&calculation, i);

			if (!mica_interval_add_tile(&sum, &next))
				break;
		}
		add_values(&calculation, sum);
	}
	return close_calculation(&calculation, count, false);
}

/* All the samples of one tile, then those of the next. */
ze_result_t zetMetricGroupCalculateMultipleMetricValuesExp(zet_metric_group_handle_t group,
							   zet_metric_group_calculation_type_t type,
							   size_t size, const uint8_t *data,
							   uint32_t *set_count, uint32_t *count,
							   uint32_t *set_sizes,
							   zet_typed_value_t *values)
{
	struct calculation calculation = { zet_group_of(group), type, data, .values = values };
	uint32_t tiles, sizes_wanted;
	bool dropped;

	REQUIRE_SUCCESS(open_calculation(&calculation, size, &tiles, &dropped));
	REQUIRE_POINTER(set_count);
	REQUIRE_POINTER(count);
	calculation.room = values ? *count : 0;
	sizes_wanted = ze_count(set_count, set_sizes, __builtin_popcount(tiles));

	for (uint32_t set = 0; set < *set_count; set++, tiles &= tiles - 1) {
		size_t first = calculation.count;
		size_t limit = calculation.room ?: SIZE_MAX;

		for (size_t i = 0; i < calculation.intervals; i++) {
			struct mica_interval interval = interval_at(&calculation, i);

			if (interval.tile_mask == (tiles & -tiles))
				add_values(&calculation, interval);
		}
		if (set < sizes_wanted)
			set_sizes[set] = MIN(calculation.count, limit) - MIN(first, limit);
	}
	return close_calculation(&calculation, count, dropped);
}
