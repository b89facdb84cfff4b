// SPDX-License-Identifier: MIT
/* Reports: MI_REPORT_PERF_COUNT, and the ioctls, reads and polls of a stream. */
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "tests/selftests/client/selftest.h"
#include "tests/selftests/client/uring.h"

#define NOBODY 65534
#define CAPACITY 32
#define REPORT_BYTES sizeof(struct mica_oa_report)
#define GROWTH(from, to, name) \
	((to).counters[MICA_COUNTER_##name] - (from).counters[MICA_COUNTER_##name])

static struct mica_oa_report reports[2 * CAPACITY];

/* Fields left 0 get a value that works. By default the timer never fires during a test. */
static int open_from(struct client *client, struct drm_mica_oa_open *open)
{
	int fd;

	open->metric_set = open->metric_set ?: MICA_ALL_COUNTERS;
	open->period = open->period ?: MICA_OA_LONGEST_PERIOD;
	open->tile_mask = open->tile_mask ?: 0xffff;
	open->capacity = open->capacity ?: CAPACITY;
	open->notify_count = open->notify_count ?: 1;
	fd = drmIoctl(client->fd, DRM_IOCTL_MICA_OA_OPEN, open);
	return fd < 0 ? -errno : fd;
}

#define open_stream(client, ...) open_from(client, &(struct drm_mica_oa_open){ __VA_ARGS__ })

static int enabled(int fd)
{
	require(fd >= 0 && !ioctl(fd, MICA_OA_IOCTL_ENABLE));
	return fd;
}

/* Disable it, and return the number of reports that were left. */
static int drain(int fd)
{
	require(!ioctl(fd, MICA_OA_IOCTL_DISABLE));
	return read(fd, reports, sizeof(reports)) / (ssize_t)REPORT_BYTES;
}

static bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, timeout_ms) == 1;
}

static void emit_marker(struct client *client, uint32_t id)
{
	emit(client, MI_LOAD_REGISTER_IMM | MI_REGISTER_RELATIVE, MICA_REG_OA_MARKER, id);
}

/* Be the engine for the one piece of work that @context has on its ring. */
static void complete_with_items(struct client *client, struct context *context, unsigned int tile,
				uint64_t items)
{
	uint64_t number = context->ring->published;

	context->ring->counted_tiles |= 1u << tile;
	context->ring->counters[tile].values[MICA_COUNTER_WORK_ITEMS - MICA_FIRST_ENGINE_COUNTER] +=
		items;
	context->ring->completions[number % MICA_RING_SLOTS].number = number;
	require(!try_call(client, COMPLETE, context_call, context->id));
}

static void do_work(struct client *client, unsigned int tile, uint64_t items)
{
	struct context context = context_create(client);

	emit_work(client, MICA_WALKER, MICA_WALKER_MAX_DWORDS, NULL);
	submit(client, &context);
	complete_with_items(client, &context, tile, items);
}

TEST(report_perf_count_measures_its_context_between_two_stamps)
{
	struct client *client = client_open();
	struct context context = context_create(client);
	const struct mica_oa_report *pair = client->data.map;
	const volatile struct mica_timestamp_tag *tag = (const void *)&pair[2];

	emit(client, MI_REPORT_PERF_COUNT, ADDRESS(&pair[0]), 1);
	emit_work(client, MICA_WALKER, MICA_WALKER_MAX_DWORDS, tag);
	emit(client, MI_FLUSH_DW, 0, 0, 0);
	emit(client, MI_REPORT_PERF_COUNT, ADDRESS(&pair[1]), 4095);
	submit(client, &context);
	do_work(client, 0, 1000);
	EXPECT_EQ(0, pair[1].reason);
	complete_with_items(client, &context, 2, 77);
	ASSERT_EQ(0, finish(client, &context));

	EXPECT_EQ(MICA_OA_COMMAND, pair[1].reason);
	EXPECT_EQ(4095, pair[1].id);
	EXPECT_EQ(context.id, pair[1].context);
	EXPECT_EQ(77, GROWTH(pair[0], pair[1], WORK_ITEMS));
	EXPECT_EQ(1, GROWTH(pair[0], pair[1], WALKERS));
	EXPECT_LE(GROWTH(pair[0], pair[1], COMPUTE_BUSY), pair[1].timestamp - pair[0].timestamp);
	EXPECT_GE(GROWTH(pair[0], pair[1], COMPUTE_BUSY) + pair[0].counters[0],
		  tag->packets[0].context_end);
}

TEST(the_timer_fills_a_stream_at_no_more_than_the_shortest_period)
{
	struct drm_mica_oa_open open = { .period = 1, .capacity = 65536, .notify_count = 10 };
	uint64_t start = now();
	unsigned int timely = 1;
	int fd = open_from(client_open(), &open);

	EXPECT_EQ(MICA_OA_SHORTEST_PERIOD, open.period);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_FALSE(is_readable(fd, 10));
	ASSERT_EQ(10 * REPORT_BYTES, read(enabled(fd), reports, 11 * REPORT_BYTES - 1));
	EXPECT_EQ(MICA_OA_START, reports[0].reason);
	while (timely < 10 && reports[timely].reason == MICA_OA_TIMER &&
	       reports[timely].id == timely &&
	       reports[timely].timestamp >= start + timely * MICA_OA_SHORTEST_PERIOD)
		timely++;
	EXPECT_EQ(10, timely);
}

TEST(a_stream_sees_its_file_and_the_device_only_with_cap_perfmon)
{
	struct client *client = client_open(), *other = client_open();
	int own = enabled(open_stream(client, .flags = DRM_MICA_OA_PER_TILE, .tile_mask = 3));
	int all = enabled(open_stream(client, .flags = DRM_MICA_OA_WHOLE_DEVICE));

	do_work(client, 1, 5);
	do_work(other, 0, 100);
	client_close(other);
	ASSERT_EQ(4, drain(own));
	EXPECT_EQ(0, GROWTH(reports[0], reports[2], WORK_ITEMS));
	EXPECT_EQ(5, GROWTH(reports[1], reports[3], WORK_ITEMS));
	EXPECT_EQ(1, GROWTH(reports[1], reports[3], WALKERS));
	ASSERT_EQ(2, drain(all));
	EXPECT_EQ(105, GROWTH(reports[0], reports[1], WORK_ITEMS));

	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(-EACCES, open_stream(client, .flags = DRM_MICA_OA_WHOLE_DEVICE));
	EXPECT_LE(0, open_stream(client));
}

TEST(an_overflow_is_counted_by_the_oldest_report_that_remains)
{
	struct client *client = client_open();
	struct context context = context_create(client);
	int fd = enabled(open_stream(client));

	for (uint32_t id = 1; id <= 50; id++)
		emit_marker(client, id);
	ASSERT_EQ(0, run(client, &context));
	ASSERT_EQ(CAPACITY, drain(fd));
	EXPECT_EQ(52 - CAPACITY, reports[0].lost);
	EXPECT_EQ(52 - CAPACITY, reports[0].id);
	EXPECT_EQ(0, reports[1].lost);
	EXPECT_EQ(MICA_OA_STOP, reports[CAPACITY - 1].reason);
}

TEST(a_poll_and_an_io_uring_read_wait_for_the_count)
{
	struct client *client = client_open();
	struct context context = context_create(client);
	int fd = enabled(open_stream(client, .notify_count = 3));
	struct io_uring uring;

	ASSERT_EQ(0, io_uring_queue_init(2, &uring, 0));
	EXPECT_FALSE(is_readable(fd, 0));
	io_uring_prep_read(io_uring_get_sqe(&uring), fd, reports, sizeof(reports), 0);
	EXPECT_EQ(REPORT_BYTES, uring_complete(&uring).res);

	io_uring_prep_read(io_uring_get_sqe(&uring), fd, reports, sizeof(reports), 0);
	ASSERT_EQ(1, io_uring_submit(&uring));
	for (uint32_t id = 1; id <= 3; id++)
		emit_marker(client, id);
	ASSERT_EQ(0, run(client, &context));
	EXPECT_EQ(3 * REPORT_BYTES, uring_complete(&uring).res);
	EXPECT_EQ(context.id, reports[2].context);

	EXPECT_FALSE(is_readable(fd, 0));
	ASSERT_EQ(0, ioctl(fd, MICA_OA_IOCTL_DISABLE));
	EXPECT_TRUE(is_readable(fd, 0));
}

TEST(reconfiguring_changes_the_set_and_the_period)
{
	struct drm_mica_oa_configure configure = { MICA_COUNTER_BIT(MICA_COUNTER_WALKERS), 0,
						   ~0ull };
	int fd = enabled(open_stream(client_open()));

	ASSERT_EQ(0, ioctl(fd, MICA_OA_IOCTL_CONFIGURE, &configure));
	EXPECT_EQ(MICA_OA_LONGEST_PERIOD, configure.period);
	ASSERT_EQ(4, drain(fd));
	EXPECT_NE(0, reports[1].counters[MICA_COUNTER_COPY_IDLE]);
	EXPECT_EQ(configure.metric_set, reports[2].metric_set);
	EXPECT_EQ(0, reports[2].counters[MICA_COUNTER_COPY_IDLE]);
}

#define EXPECT_ERRNO(number, result) EXPECT_EQ(number, (result) < 0 ? errno : 0)

TEST(refusals_lose_no_report)
{
	struct client *client = client_open();
	int fd = enabled(open_stream(client));

	EXPECT_EQ(-EINVAL, open_stream(client, .flags = 4));
	EXPECT_EQ(-EINVAL, open_stream(client, .pad = 1));
	EXPECT_EQ(-EINVAL, open_stream(client, .metric_set = 1u << 31));
	EXPECT_EQ(-EINVAL, open_stream(client, .tile_mask = 1 << 16));
	EXPECT_EQ(-EINVAL, open_stream(client, .capacity = 48));
	EXPECT_EQ(-EINVAL, open_stream(client, .capacity = 1u << 31));
	EXPECT_EQ(-EINVAL, open_stream(client, .notify_count = CAPACITY + 1));
	EXPECT_ERRNO(EINVAL,
		     ioctl(fd, MICA_OA_IOCTL_CONFIGURE, &(struct drm_mica_oa_configure){ 0 }));
	EXPECT_ERRNO(EINVAL,
		     ioctl(fd, MICA_OA_IOCTL_CONFIGURE, &(struct drm_mica_oa_configure){ 1, 1 }));
	EXPECT_ERRNO(EFAULT, ioctl(fd, MICA_OA_IOCTL_CONFIGURE, NULL));
	EXPECT_ERRNO(ENOTTY, ioctl(fd, DRM_IOCTL_MICA_QUERY, NULL));
	EXPECT_ERRNO(ENOSPC, read(fd, reports, REPORT_BYTES - 1));
	EXPECT_ERRNO(EFAULT, read(fd, (void *)open_from, REPORT_BYTES));

	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(REPORT_BYTES, read(fd, reports, sizeof(reports)));
	EXPECT_ERRNO(EAGAIN, read(fd, reports, sizeof(reports)));

	for (int i = 1; i < DRM_MICA_MAX_OA_STREAMS; i++)
		EXPECT_LE(0, open_stream(client));
	EXPECT_EQ(-ENOSPC, open_stream(client));
	close(fd);
	EXPECT_LE(0, open_stream(client));
}

TEST(a_stream_outlives_its_node_and_its_killed_reader)
{
	struct client *client = client_open();
	int fd = enabled(open_stream(client, .notify_count = 2));
	pid_t reader = fork();

	if (!reader)
		_exit(read(fd, reports, sizeof(reports)));
	await_sleep_in(reader, "mica_oa_read");
	kill(reader, SIGKILL);
	EXPECT_EQ(-SIGKILL, reap(reader));
	client_close(client);
	EXPECT_EQ(2, drain(fd));
}

TEST_HARNESS_MAIN
