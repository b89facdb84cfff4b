/* SPDX-License-Identifier: MIT */
/* Sampling this process's counters on a timer. One thread at a time may use a stream. */
#ifndef MICA_RUNTIME_OBSERVE_METRIC_STREAM_H
#define MICA_RUNTIME_OBSERVE_METRIC_STREAM_H

#include "runtime/device.h"
#include "runtime/observe/metrics.h"

struct mica_metric_stream_desc {
	const struct mica_device *dev;
	uint32_t metric_set;
	bool per_tile; /* a sample is an interval for each of the device's tiles, rather than one */
	/* These two are moved into the range that works, and written back. */
	uint64_t period_ns;
	uint32_t notify_samples;
	/* If set, a thread of the stream calls this now and then while that many are unread. */
	void (*notify)(void *data);
	void *data;
};

struct mica_metric_stream;

enum mica_status mica_metric_stream_open(struct mica_metric_stream_desc *desc,
					 struct mica_metric_stream **result);
/* Take a last sample, and wait until notify() is called no more. What is unread can be read. */
void mica_metric_stream_stop(struct mica_metric_stream *stream);
void mica_metric_stream_close(struct mica_metric_stream *stream);

size_t mica_metric_stream_sample_bytes(const struct mica_metric_stream *stream);
/* The samples that it keeps. After that the oldest are dropped. */
uint32_t mica_metric_stream_capacity(const struct mica_metric_stream *stream);
/*
 * Move up to *@samples samples to @intervals, which need no alignment, and write back their number.
 * @dropped says whether any were lost since the last call. Then an interval spans the gap.
 */
enum mica_status mica_metric_stream_read(struct mica_metric_stream *stream, void *intervals,
					 uint32_t *samples, bool *dropped);

#endif
