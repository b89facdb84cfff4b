// SPDX-License-Identifier: MIT
#include "runtime/observe/metric_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/futex.h"
#include "base/thread.h"
#include "device/oa.h"
#include "engine/counters.h"
#include "runtime/inject.h"
#include "runtime/instance.h"

#define FEWEST_SAMPLES 4096
#define REPORTS_PER_READ 64
/* The notifier looks this often at whether it should end, and repeats itself at most this often. */
#define NOTIFIER_WAIT_NS (50 * NS_PER_MS)
#define NOTIFIER_PAUSE_NS NS_PER_MS

struct mica_metric_stream {
	struct instance *instance;
	struct oa_stream *oa;
	struct mica_metric_stream_desc desc;
	unsigned int tiles; /* reports in a sample */
	uint32_t capacity;

	pthread_t notifier;
	bool has_notifier;
	atomic_uint stopping; /* a futex */

	/* The last whole sample, and as much of the next as has been read. */
	struct mica_oa_report previous[MICA_MAX_TILES], next[MICA_MAX_TILES];
	bool has_previous;
	unsigned int gathered;
	uint32_t lost; /* since the last interval */
	struct mica_oa_report reports[REPORTS_PER_READ];
};

static void *notify_while_ready(void *argument)
{
	struct mica_metric_stream *stream = argument;
	const struct mica_metric_stream_desc *desc = &stream->desc;
	uint64_t pause = MIN(MAX(desc->notify_samples * desc->period_ns / 4, NOTIFIER_PAUSE_NS),
			     NOTIFIER_WAIT_NS);

	while (!stream->stopping) {
		int error = stream->oa->ops->wait(stream->oa, NOTIFIER_WAIT_NS);

		if (!error)
			desc->notify(desc->data);
		if (error != -ETIME)
			mica_futex_wait(&stream->stopping, false, mica_deadline(pause), false);
	}
	return NULL;
}

/* Room for twice what the reader waits for, so that it has as long again to come. */
static void size_stream(struct mica_metric_stream *stream, struct oa_config *config)
{
	uint32_t *notify = &stream->desc.notify_samples;

	*notify = MIN(MAX(*notify, 1), MICA_OA_MOST_REPORTS / stream->tiles / 2);
	config->capacity = FEWEST_SAMPLES;
	while (config->capacity < MAX(2 * *notify, FEWEST_SAMPLES) * stream->tiles)
		config->capacity *= 2;
	/* The first sample is only what the second is measured from. */
	config->notify_count = (*notify + 1) * stream->tiles;
	stream->capacity = config->capacity / stream->tiles;
}

enum mica_status mica_metric_stream_open(struct mica_metric_stream_desc *desc,
					 struct mica_metric_stream **result)
{
	struct oa_config config = { .metric_set = desc->metric_set,
				    .period = desc->period_ns,
				    .tile_mask = desc->dev->tile_mask,
				    .per_tile = desc->per_tile };
	struct instance *instance = instance_get();
	struct mica_metric_stream *stream = instance ? calloc(1, sizeof(*stream)) : NULL;
	int error;

	if (!stream)
		return instance ? MICA_ERROR_HOST_MEMORY : MICA_ERROR_DEVICE_LOST;
	stream->instance = instance;
	stream->desc = *desc;
	stream->tiles = desc->per_tile ? __builtin_popcount(config.tile_mask) : 1;
	size_stream(stream, &config);
	error = oa_stream_open(instance->transport, &config, &stream->oa);
	if (error) {
		free(stream);
		return status_from_errno(error);
	}
	stream->desc.period_ns = config.period;
	*desc = stream->desc;

	engine_counters_get(desc->metric_set);
	error = stream->oa->ops->enable(stream->oa, true);
	if (!error && desc->notify) {
		error = mica_thread_start(&stream->notifier, "mica-metrics", 0, notify_while_ready,
					  stream);
		stream->has_notifier = !error;
	}
	if (error)
		mica_metric_stream_close(stream);
	else
		*result = stream;
	return status_from_errno(error);
}

void mica_metric_stream_stop(struct mica_metric_stream *stream)
{
	if (stream->instance->inherited)
		return;
	stream->oa->ops->enable(stream->oa, false);
	stream->stopping = true;
	if (stream->has_notifier) {
		mica_futex_wake(&stream->stopping, 1, false);
		pthread_join(stream->notifier, NULL);
		stream->has_notifier = false;
	}
}

void mica_metric_stream_close(struct mica_metric_stream *stream)
{
	mica_metric_stream_stop(stream);
	if (!stream->instance->inherited)
		stream->oa->ops->close(stream->oa);
	engine_counters_put(stream->desc.metric_set);
	free(stream);
}

size_t mica_metric_stream_sample_bytes(const struct mica_metric_stream *stream)
{
	return stream->tiles * sizeof(struct mica_interval);
}

uint32_t mica_metric_stream_capacity(const struct mica_metric_stream *stream)
{
	return stream->capacity;
}

/* Return whether @report completes a sample. One that an overflow has cut is left out. */
static bool gather(struct mica_metric_stream *stream, const struct mica_oa_report *report)
{
	uint32_t all_tiles = stream->desc.dev->tile_mask;

	if (report->lost) {
		stream->lost += report->lost;
		stream->gathered = 0;
	}
	if (!stream->gathered && !(report->tile_mask & all_tiles & -all_tiles))
		return false;
	stream->next[stream->gathered++] = *report;
	if (stream->gathered < stream->tiles)
		return false;
	stream->gathered = 0;
	return true;
}

/* Return whether there was an earlier sample to measure from. */
static bool measure(struct mica_metric_stream *stream, char *intervals)
{
	bool measured = stream->has_previous;

	for (unsigned int i = 0; i < stream->tiles; i++) {
		struct mica_interval interval;

		if (measured) {
			mica_interval_between(&stream->previous[i], &stream->next[i], &interval);
			interval.lost = stream->lost;
			memcpy(intervals + i * sizeof(interval), &interval, sizeof(interval));
		}
		stream->previous[i] = stream->next[i];
	}
	if (measured)
		stream->lost = 0;
	stream->has_previous = true;
	return measured;
}

/* For MICA_INJECT: lose a sample, as an overflow would. */
static void drop_oldest_sample(struct mica_metric_stream *stream)
{
	int count = stream->oa->ops->read(stream->oa, stream->reports, stream->tiles);

	if (count > 0)
		stream->lost += count;
}

enum mica_status mica_metric_stream_read(struct mica_metric_stream *stream, void *intervals,
					 uint32_t *samples, bool *dropped)
{
	size_t sample_bytes = mica_metric_stream_sample_bytes(stream);
	uint32_t wanted = MIN(*samples, stream->capacity);

	*samples = 0;
	*dropped = false;
	if (stream->instance->inherited || mica_inject(MICA_INJECT_METRIC_READ))
		return MICA_ERROR_DEVICE_LOST;
	*dropped = mica_inject(MICA_INJECT_METRIC_OVERFLOW);
	if (*dropped)
		drop_oldest_sample(stream);

	while (*samples < wanted) {
		uint32_t missing = (wanted - *samples) * stream->tiles - stream->gathered;
		int count = stream->oa->ops->read(stream->oa, stream->reports,
						  MIN(missing, REPORTS_PER_READ));

		/* What has been taken is handed over; the next call meets the error again. */
		if (count <= 0)
			return *samples ? MICA_OK : status_from_errno(count);
		for (int i = 0; i < count; i++) {
			*dropped |= stream->reports[i].lost != 0;
			if (gather(stream, &stream->reports[i]))
				*samples += measure(stream,
						    (char *)intervals + *samples * sample_bytes);
		}
	}
	return MICA_OK;
}
