/* SPDX-License-Identifier: MIT */
/*
 * What a transport implements. Each operation is the function of device.h with the same name, after
 * device.c has checked counts and rounded sizes up to pages. A transport embeds struct device, bo
 * and hw_context in its own structures, and fills in all their fields but device->dump.
 */
#ifndef MICA_DEVICE_TRANSPORT_H
#define MICA_DEVICE_TRANSPORT_H

#include "device/oa.h"

struct device_ops {
	void (*close)(struct device *device);
	int (*correlate)(struct device *device, clockid_t clock, uint64_t *ticks,
			 uint64_t *host_ns);
	/*
	 * Called only when no fence was signalled a moment ago. With more than
	 * DEVICE_FENCES_PER_CALL, it may return -EOPNOTSUPP.
	 */
	int (*wait)(struct device *device, const struct memory_fence *fences, unsigned int count,
		    uint64_t timeout_ns);
	int (*doorbell)(struct device *device, const void *address, size_t size);

	int (*bo_create)(struct device *device, size_t size, unsigned int flags, struct bo **bo);
	int (*bo_export)(struct bo *bo);
	int (*bo_import)(struct device *device, int fd, unsigned int flags, struct bo **bo);
	void (*bo_destroy)(struct bo *bo);

	int (*context_create)(struct device *device, const struct hw_context_config *config,
			      struct hw_context **context);
	void (*context_destroy)(struct hw_context *context);
	int (*submit)(struct hw_context *context, struct submission *submission);
	int (*complete)(struct hw_context *context);
	int (*cancel)(struct hw_context *context);
	int (*fault)(struct hw_context *context, struct mica_fault *fault);

	int (*oa_open)(struct device *device, struct oa_config *config, struct oa_stream **stream);
};

int embedded_device_open(struct device **result);
/* -ENODEV: there is no mica render node. */
int drm_device_open(struct device **device);

/* Sleep for a moment, but no more than @most_ns, before a call that was refused is repeated. */
void device_pause(uint64_t most_ns);

#endif
