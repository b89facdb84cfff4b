// SPDX-License-Identifier: MIT
#include "runtime/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "runtime/encode.h"
#include "runtime/metric_stream.h"

/* A process that dies loses at most this much of its stream. */
#define DRAIN_NS (20 * NS_PER_MS)
#define SAMPLES_PER_WRITE 32

/* The data of the host function that follows a launch. The recording holds what it points to. */
struct measured_launch {
	const struct mica_query *query; /* NULL if there was no memory for one */
	const char *name;
};

bool profile_measures_launches;

static int profile_fd = -1;
static struct mica_profile_request request;
static struct mica_metric_stream *_Atomic sampler;
static pid_t sampled_process;

/* In one write, so that the records of several threads and processes do not mix. */
static void append(const struct iovec *parts, int count)
{
	static atomic_bool failed;
	ssize_t size = 0, written;

	for (int i = 0; i < count; i++)
		size += parts[i].iov_len;
	written = failed ? size : writev(profile_fd, parts, count);
	if (written != size && !atomic_exchange(&failed, true))
		mica_log("no more metrics are recorded: %s",
			 strerror(written < 0 ? errno : ENOSPC));
}

static void record_launch(void *data)
{
	const struct measured_launch *launch = data;
	struct mica_profile_record record = {
		.process = getpid(),
		.name_bytes = strnlen(launch->name, MICA_PROFILE_NAME_BYTES),
	};

	if (launch->query)
		mica_query_read(launch->query, &record.interval);
	append((struct iovec[]){ { &record, sizeof(record) },
				 { (void *)launch->name, record.name_bytes } },
	       2);
}

static struct mica_command call_to_record(struct measured_launch *launch)
{
	return (struct mica_command){ .kind = MICA_COMMAND_CALL,
				      .call = { record_launch, launch, sizeof(*launch) } };
}

void room_for_profile(struct encoder_room *room)
{
	const struct mica_command call = call_to_record(NULL);

	room_for_metrics(room);
	room_for_metrics(room);
	room_for_command(room, &call);
}

static void encode_step(struct encoder *encoder, enum mica_metrics_step step,
			struct mica_query *query)
{
	const struct mica_command command = mica_command_metrics(step, query, 0);

	encode_metrics(encoder, &command);
}

struct mica_query *encode_profile_begin(struct encoder *encoder)
{
	const struct mica_query_desc desc = { .metric_set = request.metric_set,
					      .tile_mask = encoder->tile_mask };
	struct mica_query *query;

	if (mica_query_create(&desc, &query))
		return NULL;
	encode_step(encoder, MICA_METRICS_BEGIN, query);
	return query;
}

void encode_profile_end(struct encoder *encoder, struct mica_query *query, const char *kernel_name)
{
	struct measured_launch launch = { query, kernel_name };
	const struct mica_command call = call_to_record(&launch);

	if (query) {
		encode_step(encoder, MICA_METRICS_END, query);
		mica_object_put(&query->object);
	}
	encode_command(encoder, &call, NULL);
}

static void drain_sampler(void *unused)
{
	struct mica_profile_record records[SAMPLES_PER_WRITE];
	struct mica_interval intervals[SAMPLES_PER_WRITE];
	uint32_t count = SAMPLES_PER_WRITE;
	bool dropped;

	(void)unused;
	while (sampler && count == SAMPLES_PER_WRITE) {
		mica_metric_stream_read(sampler, intervals, &count, &dropped);
		for (uint32_t i = 0; i < count; i++)
			records[i] =
				(struct mica_profile_record){ sampled_process, 0, intervals[i] };
		append(&(struct iovec){ records, count * sizeof(records[0]) }, 1);
	}
}

__attribute__((destructor)) static void finish_sampling(void)
{
	if (!sampler || sampled_process != getpid())
		return;
	mica_metric_stream_stop(sampler);
	drain_sampler(NULL);
}

static const char *start_sampling(const struct mica_gpu *gpu)
{
	struct mica_metric_stream_desc desc = {
		.gpu = gpu,
		.metric_set = request.metric_set,
		.period_ns = request.period_ns,
		.notify_samples = DRAIN_NS / request.period_ns,
		.notify = drain_sampler,
	};
	struct mica_metric_stream *stream;

	sampled_process = getpid();
	if (mica_metric_stream_open(&desc, &stream))
		return "no stream of reports can be opened";
	sampler = stream;
	return NULL;
}

static const char *start(const char *path, const struct mica_gpu *gpu)
{
	profile_fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (profile_fd < 0)
		return strerror(errno);
	if (pread(profile_fd, &request, sizeof(request), 0) != sizeof(request) ||
	    memcmp(request.magic, MICA_PROFILE_MAGIC, sizeof(request.magic)) != 0 ||
	    request.version != MICA_PROFILE_VERSION)
		return "the file is not a request of this release's mica metrics";
	profile_measures_launches = !request.period_ns;
	return profile_measures_launches ? NULL : start_sampling(gpu);
}

void profile_init(const struct mica_gpu *gpu)
{
	const char *path = mica_setting_text(MICA_SETTING_METRICS);
	const char *error = *path ? start(path, gpu) : NULL;

	if (error)
		mica_log("MICA_METRICS=%s is ignored: %s", path, error);
}
