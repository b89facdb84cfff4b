/* SPDX-License-Identifier: MIT */
/* The open device and all that depends on threads. The child of a fork gets a new one. */
#ifndef MICA_RUNTIME_INSTANCE_H
#define MICA_RUNTIME_INSTANCE_H

#include "batch/batch.h"
#include "engine/engine.h"
#include "runtime/monitor.h"
#include "runtime/status.h"
#include "runtime/tag_pool.h"

struct stream;

/* Of metric queries. */
struct query_pool {
	pthread_mutex_t lock;
	struct mica_query *free;
	void *blocks;
	size_t count;
};

struct instance {
	struct device *device;
	struct engine *engine;
	struct batch_pool *batches;
	/* Streams are only ever added, at the front, so the list can be walked without a lock. */
	struct stream *_Atomic streams;
	/* It was opened before a fork: its threads are gone, and its locks may be held for ever. */
	bool inherited;
	atomic_bool lost;
	struct tag_pool tags;
	struct query_pool queries;
	struct monitor monitor;
};

/* This process's, or NULL after printing why it cannot be opened. */
struct instance *instance_get(void);

/* For a negative errno from the device, or as a tag's status. */
enum mica_status status_from_errno(int error);

#endif
