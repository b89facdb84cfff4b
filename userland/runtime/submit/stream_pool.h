/* SPDX-License-Identifier: MIT */
/* The streams of a process, which queues borrow and give back. */
#ifndef MICA_RUNTIME_SUBMIT_STREAM_POOL_H
#define MICA_RUNTIME_SUBMIT_STREAM_POOL_H

#include "runtime/submit/stream.h"

#define for_each_stream(instance, stream) \
	for ((stream) = (instance)->streams.newest; (stream); (stream) = (stream)->pooled.older)

/* An idle stream that nobody has, or a new one. */
enum mica_status stream_borrow(struct instance *instance, const struct stream_kind *kind,
			       struct stream **result);
/* Its work goes on. */
void stream_give_back(struct stream *stream);

#endif
