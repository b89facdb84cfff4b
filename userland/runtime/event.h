/* SPDX-License-Identifier: MIT */
/*
 * Events, each a view of a timestamp tag. There are three kinds:
 *
 * - A command event stands for the last submission that named it as its signal, and is complete
 *   before the first. A wait refers to the submission of that moment. These are OpenCL events, and
 *   the fences and counter-based events of Level Zero. In a list, each replay signals it anew.
 * - A user event is signalled once, by the host.
 * - A pool event keeps one tag, which the host or commands signal and reset any number of times. A
 *   wait may come before its signaller, and from another process.
 */
#ifndef MICA_RUNTIME_EVENT_H
#define MICA_RUNTIME_EVENT_H

#include "base/clock.h"
#include "runtime/gpu.h"
#include "runtime/object.h"

enum mica_event_state {
	MICA_EVENT_SUBMITTED,
	MICA_EVENT_RUNNING,
	MICA_EVENT_COMPLETE,
};

/* Nanoseconds on the device's clock, in rising order. */
struct mica_event_times {
	uint64_t queued, submitted, start, end;
};

/* They never wrap. It is not 64 because clients make their mask as (1 << bits) - 1. */
#define MICA_STAMP_BITS 63

/*
 * Ticks, in the layout of ze_kernel_timestamp_result_t. A packet has only the low dword of context
 * time, so that is counted from the global start.
 */
struct mica_event_stamps {
	uint64_t global_start, global_end, context_start, context_end;
};

struct mica_event;
struct mica_event_pool;

/* Only a @profiled event knows when it was queued and submitted. */
enum mica_status mica_event_create(bool profiled, struct mica_event **event);
enum mica_status mica_event_create_user(struct mica_event **event);
void mica_event_get(struct mica_event *event);
void mica_event_put(struct mica_event *event);

/* For user and pool events. With @failed, what waits for it is skipped. */
void mica_event_signal(struct mica_event *event, bool failed);
/* A pool event is no longer signalled; a command event is as it was when created. */
void mica_event_reset(struct mica_event *event);

/* Once it is complete, @status (which may be NULL) says how it ended. */
enum mica_event_state mica_event_query(struct mica_event *event, enum mica_status *status);
/* Return MICA_NOT_READY, or how it ended. @timeout_ns may be 0 or MICA_FOREVER. */
enum mica_status mica_event_wait(struct mica_event *event, uint64_t timeout_ns);

/* Over all tiles, from the earliest start to the latest end. MICA_NOT_READY until it is complete. */
enum mica_status mica_event_times(struct mica_event *event, struct mica_event_times *times);
enum mica_status mica_event_stamps(struct mica_event *event, struct mica_event_stamps *stamps);
/*
 * Two readings of the distance between clocks never quite agree. Return the @offset_ns that was
 * first given, by any process, for the times that the complete @event now has.
 */
int64_t mica_event_settle_offset(struct mica_event *event, int64_t offset_ns);

/*
 * Call @function once, when @event has reached @state or failed, with MICA_OK or the failure. It
 * runs on the callback thread, or at once on the caller's if the state has been reached already.
 * The event is kept alive until then.
 */
enum mica_status mica_event_add_callback(struct mica_event *event, enum mica_event_state state,
					 void (*function)(void *data, enum mica_status status),
					 void *data);

/*
 * With gpu->has_module. The descriptors are the caller's. A sync file must signal in finite
 * time, which no command promises, so exporting waits for the event.
 */
enum mica_status mica_event_export_sync_file(struct mica_event *event, int *fd);
enum mica_status mica_event_import_sync_file(int fd, struct mica_event **event);

/* Its events start unsignalled, and keep the pool's memory alive. */
enum mica_status mica_event_pool_create(uint32_t count, bool exportable,
					struct mica_event_pool **result);
void mica_event_pool_destroy(struct mica_event_pool *pool);
/* Creating an event leaves the state of slot @index as it is. */
enum mica_status mica_event_create_in_pool(struct mica_event_pool *pool, uint32_t index,
					   struct mica_event **event);
/* The exported descriptor belongs to the pool; the imported one stays the caller's. */
enum mica_status mica_event_pool_export(struct mica_event_pool *pool, int *fd);
enum mica_status mica_event_pool_import(int fd, uint32_t count, struct mica_event_pool **result);

#endif
