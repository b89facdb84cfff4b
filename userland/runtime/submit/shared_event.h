/* SPDX-License-Identifier: MIT */
/*
 * A command event that processes share: it stands for the last submission of any of them that
 * signals it. It is a ring of pool events, one for each signal, and the index of the latest.
 *
 * A slot is reset for a new signal only when it is complete and every wait for it has passed, or that
 * wait would be for the wrong submission. So each use lies between two calls, which pin the slot and
 * count the waits. A list's replays could not be counted, so only queues may use the events.
 */
#ifndef MICA_RUNTIME_SUBMIT_SHARED_EVENT_H
#define MICA_RUNTIME_SUBMIT_SHARED_EVENT_H

#include "runtime/submit/wait.h"

/* Signals that can be in flight. */
#define MICA_SHARED_EVENT_SLOTS 1024

/* The pool is destroyed and exported as any other. A new one is complete. */
enum mica_status mica_shared_event_create(struct mica_event_pool **pool);
enum mica_status mica_shared_event_import(int fd, struct mica_event_pool **pool);

/* The event of the latest signal. Say afterwards whether one wait for it was @submitted. */
enum mica_status mica_shared_event_begin_wait(struct mica_event_pool *pool,
					      struct mica_event **event);
void mica_shared_event_end_wait(struct mica_event_pool *pool, struct mica_event *event,
				bool submitted);

/*
 * An event to signal, which becomes the latest once it is @submitted. If the ring is full this waits
 * a while, and then gives MICA_ERROR_RESOURCES.
 */
enum mica_status mica_shared_event_begin_signal(struct mica_event_pool *pool,
						struct mica_event **event);
void mica_shared_event_end_signal(struct mica_event_pool *pool, struct mica_event *event,
				  bool submitted);

#endif
