// SPDX-License-Identifier: MIT
/* Counters against known work, through queries and streams, on two tiles. */
#include <string.h>
#include <sys/mman.h>

#include "engine/counters.h"
#include "runtime/observe/metric_query.h"
#include "runtime/observe/metric_stream.h"
#include "runtime_fixture.h"

#define COUNTER(interval, name) ((interval).counters[MICA_COUNTER_##name])

static void do_nothing(const void *arguments, const struct mica_dispatch *dispatch,
		       const struct mica_group *group, void *local, void *scratch)
{
}

static void sleep_a_millisecond(const void *arguments, const struct mica_dispatch *dispatch,
				const struct mica_group *group, void *local, void *scratch)
{
	usleep(1000);
}

/* Run @command in a query, and return the sum of its tiles. */
static struct mica_interval measure(struct mica_command command, struct mica_event **event)
{
	const struct mica_query_desc desc = { engine_measurable_counters(),
					      mica_host_device()->tile_mask, true };
	struct mica_queue *queue = new_queue((struct mica_queue_desc){ 0 });
	struct mica_interval tiles[MICA_MAX_TILES];
	struct mica_query *query;

	assert_ok(mica_query_create(&desc, &query));
	assert_int_equal(mica_query_read(query, tiles), MICA_NOT_READY);
	submit(queue, command, NULL);
	submit(queue, mica_command_metrics(MICA_METRICS_BEGIN, query, 7), NULL);
	*event = submit_with_event(queue, command, NULL);
	submit(queue, mica_command_metrics(MICA_METRICS_END, query, 8), NULL);
	submit(queue, command, NULL);
	finish_and_destroy(queue);

	assert_ok(mica_query_read(query, tiles));
	assert_int_equal(query->intervals, mica_host_device()->tile_count);
	for (unsigned int i = 1; i < query->intervals; i++)
		assert_true(mica_interval_add_tile(&tiles[0], &tiles[i]));
	assert_int_equal(tiles[0].first_id, 7);
	assert_int_equal(tiles[0].id, 8);
	assert_int_equal(tiles[0].threads, mica_host_device()->caps.compute_units);
	mica_query_reset(query);
	assert_int_equal(mica_query_read(query, &tiles[1]), MICA_NOT_READY);
	mica_object_put(&query->object);
	return tiles[0];
}

static void groups_items_and_bytes_are_exact(void **state)
{
	struct c_kernel *c = c_kernel_create(do_nothing, NULL);
	static char buffer[3 << 20];
	unsigned int seed = 1;

	for (int round = 0; round < 40; round++) {
		uint64_t items = rand_r(&seed) % 100000, bytes = 1 + rand_r(&seed) % (1 << 20);
		struct mica_command launch = launch_of(c, items);
		struct mica_interval interval;
		struct mica_event *event;

		launch.launch.range.local[0] = 7;
		c->info.flags = round % 2 ? MICA_KERNEL_IGNORES_GROUPS : 0;
		interval = measure(launch, &event);
		mica_event_put(event);
		assert_int_equal(COUNTER(interval, WALKERS), 1);
		assert_int_equal(COUNTER(interval, WORK_ITEMS), items);
		assert_int_equal(COUNTER(interval, WORK_GROUPS), (items + 6) / 7);
		assert_int_equal(COUNTER(interval, BYTES_COPIED), 0);

		interval =
			measure(round % 2 ? mica_command_copy(buffer, buffer + (2 << 20), bytes) :
					    mica_command_fill(buffer, bytes, "ab", 2),
				&event);
		mica_event_put(event);
		assert_int_equal(COUNTER(interval, WALKERS), 0);
		assert_int_equal(COUNTER(interval, BYTES_COPIED), bytes);
	}
	c_kernel_destroy(c);
}

static void busy_and_active_time_agree_with_the_timestamps(void **state)
{
	struct c_kernel *c = c_kernel_create(sleep_a_millisecond, NULL);
	struct mica_event_times times;
	struct mica_interval interval;
	struct mica_event *event;

	interval = measure(launch_of(c, 20), &event);
	assert_ok(mica_event_times(event, &times));
	assert_in_range(times.start, interval.start, times.end);
	assert_in_range(COUNTER(interval, COMPUTE_BUSY), times.end - times.start,
			interval.duration);
	assert_int_equal(COUNTER(interval, COMPUTE_BUSY) + COUNTER(interval, COMPUTE_IDLE),
			 interval.duration);
	/* The waiting thread may join the engine's own. */
	assert_in_range(COUNTER(interval, EU_ACTIVE), 20 * NS_PER_MS,
			(times.end - times.start) * (interval.threads + 1));
	mica_event_put(event);
	c_kernel_destroy(c);
}

static void touch_fresh_pages(void *unused)
{
	char *pages = mmap(NULL, 300 * PAGE_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < 300; i++)
		((volatile char *)pages)[i * PAGE_BYTES] = 1;
	munmap(pages, 300 * PAGE_BYTES);
}

static void a_processor_event_is_counted_or_absent_from_its_group(void **state)
{
	const struct mica_metric_group *group = &mica_metric_groups()[2];
	uint32_t measurable = engine_measurable_counters();
	struct mica_event *event;
	struct mica_interval interval = measure(call_of(touch_fresh_pages, NULL), &event);

	mica_event_put(event);
	assert_int_equal(group->metric_set & ENGINE_PERF_COUNTERS,
			 measurable & ENGINE_PERF_COUNTERS);
	/* A sanitizer touches pages of its own for each of ours. */
	if (measurable & MICA_COUNTER_BIT(MICA_COUNTER_PAGE_FAULTS))
		assert_in_range(COUNTER(interval, PAGE_FAULTS), 300, 5 * 300);
	if (measurable & MICA_COUNTER_BIT(MICA_COUNTER_INSTRUCTIONS))
		assert_true(COUNTER(interval, INSTRUCTIONS) >= 300);
}

static void ratios_follow_their_definitions(void **state)
{
	const struct mica_interval interval = {
		.duration = 1000,
		.threads = 4,
		.counters = { [MICA_COUNTER_COMPUTE_BUSY] = 500,
			      [MICA_COUNTER_EU_ACTIVE] = 1000,
			      [MICA_COUNTER_CYCLES] = 200,
			      [MICA_COUNTER_INSTRUCTIONS] = 300 },
	};
	const struct mica_metric per_cycle = { .kind = MICA_METRIC_PER_CYCLE,
					       .counter = MICA_COUNTER_INSTRUCTIONS };
	const struct mica_metric *const *basic = mica_metric_groups()->metrics;

	assert_string_equal(basic[1]->name, "GpuBusy");
	assert_float_equal(mica_metric_real(basic[1], &interval), 50, 1e-9);
	assert_string_equal(basic[2]->name, "EuActive");
	assert_float_equal(mica_metric_real(basic[2], &interval), 25, 1e-9);
	assert_float_equal(mica_metric_real(&per_cycle, &interval), 1.5, 1e-9);
	assert_float_equal(mica_metric_real(basic[2], &(struct mica_interval){ 0 }), 0, 0);
}

static struct mica_metric_stream *open_stream(struct mica_metric_stream_desc desc)
{
	struct mica_metric_stream *stream;

	desc.dev = mica_host_device();
	desc.metric_set = MICA_ALL_COUNTERS;
	desc.per_tile = true;
	assert_ok(mica_metric_stream_open(&desc, &stream));
	assert_true(desc.period_ns >= MICA_OA_SHORTEST_PERIOD);
	return stream;
}

/* Read all that is left, a few samples at a time, and check that they follow each other. */
static struct mica_interval drain(struct mica_metric_stream *stream, unsigned int *drops)
{
	unsigned int tiles = mica_host_device()->tile_count;
	struct mica_interval sum = { 0 }, intervals[3 * MICA_MAX_TILES];
	uint32_t count = 3;
	bool dropped;

	for (*drops = 0; count == 3; *drops += dropped) {
		assert_ok(mica_metric_stream_read(stream, intervals, &count, &dropped));
		for (struct mica_interval *sample = intervals; sample < intervals + count * tiles;
		     sample += tiles) {
			for (unsigned int i = 1; i < tiles; i++)
				assert_true(mica_interval_add_tile(sample, &sample[i]));
			sum.start = sum.start ?: sample->start;
			assert_int_equal(sample->start, sum.start + sum.duration);
			mica_interval_append(&sum, sample);
		}
	}
	return sum;
}

static void samples_add_up_to_the_work_since_the_stream_opened(void **state)
{
	struct c_kernel *c = c_kernel_create(sleep_a_millisecond, NULL);
	struct mica_queue *queue = new_queue((struct mica_queue_desc){ 0 });

	for (unsigned int round = 1; round <= 3; round++) {
		struct mica_metric_stream *stream;
		struct mica_interval sum;
		unsigned int drops;

		submit(queue, launch_of(c, 1), NULL);
		assert_ok(mica_queue_wait_idle(queue, MICA_FOREVER));
		stream = open_stream((struct mica_metric_stream_desc){ .period_ns = NS_PER_MS });
		for (unsigned int i = 0; i < round; i++)
			submit(queue, launch_of(c, 10), NULL);
		assert_ok(mica_queue_wait_idle(queue, MICA_FOREVER));
		mica_metric_stream_stop(stream);
		sum = drain(stream, &drops);
		assert_int_equal(COUNTER(sum, WORK_ITEMS), 10 * round);
		assert_int_equal(COUNTER(sum, WALKERS), round);
		mica_metric_stream_close(stream);
	}
	finish_and_destroy(queue);
	c_kernel_destroy(c);
}

static void an_overflow_is_told_once_and_the_next_interval_spans_it(void **state)
{
	struct mica_queue *queue = new_queue((struct mica_queue_desc){ 0 });
	struct mica_metric_stream *stream =
		open_stream((struct mica_metric_stream_desc){ .period_ns = UINT64_MAX });
	struct mica_interval first[MICA_MAX_TILES], sum;
	char bytes[100];
	uint32_t count = 1;
	unsigned int drops;
	bool dropped;

	submit(queue, mica_command_metrics(MICA_METRICS_MARKER, NULL, 5), NULL);
	submit(queue, mica_command_fill(bytes, sizeof(bytes), "a", 1), NULL);
	assert_ok(mica_queue_wait_idle(queue, MICA_FOREVER));
	assert_ok(mica_metric_stream_read(stream, first, &count, &dropped));
	assert_int_equal(first->id, 5);

	for (uint32_t i = 0; i < mica_metric_stream_capacity(stream) + 10; i++)
		submit(queue, mica_command_metrics(MICA_METRICS_MARKER, NULL, i), NULL);
	finish_and_destroy(queue);
	sum = drain(stream, &drops);
	assert_int_equal(drops, 1);
	assert_int_equal(sum.start, first->start + first->duration);
	assert_int_equal(COUNTER(sum, BYTES_COPIED), sizeof(bytes));
	mica_metric_stream_close(stream);
}

static void a_notification_means_that_many_samples_can_be_read(void **state)
{
	static struct mica_interval intervals[20 * MICA_MAX_TILES];
	atomic_int notified = 0;
	struct mica_metric_stream *stream = open_stream((struct mica_metric_stream_desc){
		.notify_samples = 20, .notify = increment, .data = &notified });
	uint32_t count = 20;
	bool dropped;

	assert_eventually(notified);
	assert_ok(mica_metric_stream_read(stream, intervals, &count, &dropped));
	assert_int_equal(count, 20);
	assert_int_equal(intervals->reason, MICA_OA_TIMER);
	mica_metric_stream_close(stream);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_items_and_bytes_are_exact),
		cmocka_unit_test(busy_and_active_time_agree_with_the_timestamps),
		cmocka_unit_test(a_processor_event_is_counted_or_absent_from_its_group),
		cmocka_unit_test(ratios_follow_their_definitions),
		cmocka_unit_test(samples_add_up_to_the_work_since_the_stream_opened),
		cmocka_unit_test(an_overflow_is_told_once_and_the_next_interval_spans_it),
		cmocka_unit_test(a_notification_means_that_many_samples_can_be_read),
	};

	use_two_tiles_of_two_threads();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
