/* SPDX-License-Identifier: MIT */
/*
 * Telling contexts that the module has changed their rings. An ioctl returns the changes that it
 * made. A thread listens for the rest: those made by the module's worker or by another process.
 */
#ifndef MICA_DEVICE_DRM_RINGS_H
#define MICA_DEVICE_DRM_RINGS_H

#include <liburing.h>
#include <pthread.h>

#include "base/list.h"
#include "device/device.h"
#include "uapi/mica_drm.h"

struct ring_listener {
	struct hw_context *context;
	struct list_head link;
};

struct ring_watch {
	int fd; /* the render node */
	int stop_fd;
	pthread_t thread;
	bool has_uring; /* at the start; the thread closes it */
	struct io_uring uring;
	/* The contexts that share a bit of the mask. The lock is held while they are told. */
	struct ring_bucket {
		pthread_mutex_t lock;
		struct list_head listeners;
	} buckets[DRM_MICA_RING_BITS];
};

int ring_watch_start(struct ring_watch *watch, int fd);
void ring_watch_stop(struct ring_watch *watch);

void ring_watch_add(struct ring_watch *watch, struct ring_listener *listener);
/* No callback runs once this has returned. */
void ring_watch_remove(struct ring_watch *watch, struct ring_listener *listener);
/* @rings is the mask that an ioctl returned. */
void ring_watch_notify(struct ring_watch *watch, uint64_t rings);

#endif
