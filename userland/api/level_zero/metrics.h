/* SPDX-License-Identifier: MIT */
/* What the handles of metric groups point to. */
#ifndef MICA_API_LEVEL_ZERO_METRICS_H
#define MICA_API_LEVEL_ZERO_METRICS_H

#include "api/level_zero/handles.h"
#include "runtime/observe/metrics.h"

/* A group's handle points to a struct mica_metric_group, and serves every device. */
static inline const struct mica_metric_group *zet_group_of(zet_metric_group_handle_t group)
{
	return (const struct mica_metric_group *)group;
}

/* Refuse a group that zetContextActivateMetricGroups() has not activated for @device. */
ze_result_t zet_check_active(ze_device_handle_t device, zet_metric_group_handle_t group);

#endif
