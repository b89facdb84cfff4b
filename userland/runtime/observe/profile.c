// SPDX-License-Identifier: MIT
#include "runtime/observe/profile.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "runtime/observe/metric_stream.h"
#include "runtime/submit/encode.h"

/* A process that dies loses at most this much of its stream. */
#define DRAIN_NS (20 * NS_PER_MS)
#define SAMPLES_PER_WRITE 32

/* The data of the host function that follows a launch. The recording holds what it points to. */
struct measured_launch {
	struct mica_query *query; /* NULL if there was no memory for one */
	const char *name;
};

static struct observer observer;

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

static void room_for_profile(struct encoder_room *room, const struct mica_command *launch)
{
	const struct mica_command step = { .kind = MICA_COMMAND_METRICS };
	const struct mica_command call =
		mica_command_call(NULL, NULL, sizeof(struct measured_launch));

	(void)launch;
	room_for_command(room, &step);
	room_for_command(room, &step);
	room_for_command(room, &call);
}

static void encode_step(struct encoder *encoder, enum mica_metrics_step step,
			struct mica_query *query)
{
	const struct mica_command command = mica_command_metrics(step, query, 0);

	if (query)
		encode_command(encoder, &command, NULL);
}

static void encode_measured(struct encoder *encoder, const struct mica_command *command)
{
	const struct mica_query_desc desc = { .metric_set = request.metric_set,
					      .tile_mask = encoder->tile_mask };
	struct measured_launch launch = { .name = command->launch.kernel->name };
	const struct mica_command call = mica_command_call(record_launch, &launch, sizeof(launch));

	mica_query_create(&desc, &launch.query);
	encode_step(encoder, MICA_METRICS_BEGIN, launch.query);
	encode_within(&observer, encoder, command);
	encode_step(encoder, MICA_METRICS_END, launch.query);
	encode_command(encoder, &call, NULL);
	if (launch.query)
		mica_object_put(&launch.query->object);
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

static const char *start_sampling(const struct mica_device *dev)
{
	struct mica_metric_stream_desc desc = {
		.dev = dev,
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

static const char *start(const char *path, const struct mica_device *dev)
{
	profile_fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (profile_fd < 0)
		return strerror(errno);
	if (pread(profile_fd, &request, sizeof(request), 0) != sizeof(request) ||
	    memcmp(request.magic, MICA_PROFILE_MAGIC, sizeof(request.magic)) != 0 ||
	    request.version != MICA_PROFILE_VERSION)
		return "the file is not a request of this release's mica metrics";
	if (request.period_ns)
		return start_sampling(dev);
	observer = (struct observer){ .kinds = 1u << MICA_COMMAND_LAUNCH,
				      .add_room = room_for_profile,
				      .encode = encode_measured };
	observer_add(&observer);
	return NULL;
}

static void read_request(void)
{
	const char *path = mica_setting_text(MICA_SETTING_METRICS);
	const char *error = mica_host_device() && *path ? start(path, mica_host_device()) : NULL;

	if (error)
		mica_log("MICA_METRICS=%s is ignored: %s", path, error);
}

void profile_init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_request);
}
