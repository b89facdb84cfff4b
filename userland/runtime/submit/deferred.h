/* SPDX-License-Identifier: MIT */
/*
 * Deferred submission, for out-of-order queues. In a stream, a submission behind a closed gate would
 * hold up all that follow it. So it stays in the host's memory, and is placed by the thread that
 * opens the last of its gates. Its event has a tag from the start, which anything may wait for.
 */
#ifndef MICA_RUNTIME_SUBMIT_DEFERRED_H
#define MICA_RUNTIME_SUBMIT_DEFERRED_H

#include "runtime/submit/placement.h"

/* With the queue's lock. */
bool must_defer(const struct mica_queue *queue, const struct placement *placement);
/* Call with the queue's lock, which this drops. */
enum mica_status defer_and_unlock(struct mica_queue *queue, const struct placement *placement);

#endif
