/* SPDX-License-Identifier: MIT */
/* Streams of reports from the kernel module. */
#ifndef MICA_DEVICE_DRM_OA_H
#define MICA_DEVICE_DRM_OA_H

#include "device/oa.h"

/* As oa_stream_open(), on the render node @node_fd. */
int drm_oa_open(int node_fd, struct oa_config *config, struct oa_stream **result);

#endif
