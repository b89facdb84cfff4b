/* SPDX-License-Identifier: MIT */
/* The callback thread. It also drops the references of work that nobody waits for. */
#ifndef MICA_RUNTIME_MONITOR_H
#define MICA_RUNTIME_MONITOR_H

#include <pthread.h>

#include "base/list.h"
#include "device/device.h"
#include "runtime/status.h"

struct instance;
struct stream;

struct watch {
	struct list_head link;
	uint64_t sequence;
	unsigned int rank; /* among watches that become due together, the lower fires first */
	void (*fire)(struct watch *watch);
};

struct monitor {
	pthread_mutex_t lock;
	struct bo *bell; /* its first dword counts the wakes; NULL until the thread runs */
	bool asleep;
	struct list_head due;
};

void monitor_init(struct monitor *monitor);
/* Start the thread if need be. The next two rely on it. */
enum mica_status monitor_start(struct instance *instance);
/* Fire @watch once @stream has ended watch->sequence. */
void monitor_watch(struct stream *stream, struct watch *watch);
/* Fire the list of @watches soon, and leave it empty. */
void monitor_fire(struct instance *instance, struct list_head *watches);
/* Insert in the order of firing. */
void watch_insert(struct watch *watch, struct list_head *watches);

/* Drop the references of what @stream has been given so far, each when its submission ends. */
void monitor_retire(struct stream *stream);
/* Have it look at all streams again. */
void monitor_wake(struct instance *instance);

#endif
