/* SPDX-License-Identifier: MIT */
/* Merging streams of calls by time. */
#ifndef MICA_TRACE_ANALYSIS_STREAMS_H
#define MICA_TRACE_ANALYSIS_STREAMS_H

#include <glib.h>
#include <stdint.h>

/* A reader's own structure for a stream starts with this. */
struct stream {
	uint64_t time; /* of the next call */
	unsigned int order; /* among equal times */
};

/* @heap holds the streams that have a call ready. */
void streams_push(GPtrArray *heap, struct stream *stream);
/* The stream with the earliest call, or NULL. */
void *streams_pop(GPtrArray *heap);

#endif
