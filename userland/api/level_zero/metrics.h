/* SPDX-License-Identifier: MIT */
/* What the handles of metric groups point to. */
#ifndef MICA_API_LEVEL_ZERO_METRICS_H
#define MICA_API_LEVEL_ZERO_METRICS_H

#include "api/level_zero/handles.h"
#include "runtime/observe/metrics.h"

struct _zet_metric_handle_t {
	struct ddi_header ddi;
	const struct mica_metric *metric;
};

/* It serves every device. */
struct _zet_metric_group_handle_t {
	struct ddi_header ddi;
	const struct mica_metric_group *group;
	struct _zet_metric_handle_t metrics[MICA_MOST_METRICS];
};

/* NULL for a null handle. */
static inline const struct mica_metric_group *zet_group_of(zet_metric_group_handle_t group)
{
	return group ? group->group : NULL;
}

static inline zet_value_type_t zet_value_type(const struct mica_metric *metric)
{
	return mica_metric_is_real(metric) ? ZET_VALUE_TYPE_FLOAT32 : ZET_VALUE_TYPE_UINT64;
}

ze_result_t zet_check_enabled(ze_device_handle_t device);
/* Refuse a group that zetContextActivateMetricGroups() has not activated for @device. */
ze_result_t zet_check_active(ze_device_handle_t device, zet_metric_group_handle_t group);

#endif
