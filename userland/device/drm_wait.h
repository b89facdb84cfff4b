/* SPDX-License-Identifier: MIT */
/* Waiting for memory fences on the module: one ioctl, or several io_uring commands at once. */
#ifndef MICA_DEVICE_DRM_WAIT_H
#define MICA_DEVICE_DRM_WAIT_H

#include <liburing.h>
#include <pthread.h>

#include "device/device.h"
#include "uapi/mica_drm.h"

struct fence_waiter {
	struct transport *transport;
	int fd; /* the render node */

	/* The rest is for more fences than one call takes, and serves one thread at a time. */
	pthread_mutex_t lock;
	bool uring_failed;
	struct bo *recall; /* a change of its first dword ends all commands; NULL until @uring is */
	struct io_uring uring;
};

void fence_waiter_init(struct fence_waiter *waiter, struct transport *transport, int fd);
void fence_waiter_finish(struct fence_waiter *waiter);
/* As the wait operation of transport.h. */
int fence_waiter_wait(struct fence_waiter *waiter, const struct memory_fence *fences,
		      unsigned int count, uint64_t timeout_ns);

/* Queue DRM_IOCTL_MICA_WAIT as a command. @uring has room for it. */
void uring_queue_wait(struct io_uring *uring, int fd, struct drm_mica_wait *wait,
		      uint64_t user_data);

#endif
