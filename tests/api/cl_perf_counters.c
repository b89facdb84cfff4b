// SPDX-License-Identifier: MIT
/* Queues with performance counters, against known work. */
#include "harness/opencl.h"

#include "api/opencl/cl_perf_counters_mica.h"
#include "tests/mica_command.h"

#define REPORT CL_PROFILING_COMMAND_PERFCOUNTERS_INTEL
#define TAG CL_PERF_READ_REGISTERS_TAG_MICA
#define BIT(name) (1u << CL_PERF_##name##_MICA)
#define COUNTER(report, name) ((report).counters[CL_PERF_##name##_MICA])
#define LIST(...) ((const cl_uint[]){ __VA_ARGS__ })

static clCreatePerfCountersCommandQueueINTEL_fn create_queue;
static clSetPerformanceConfigurationINTEL_fn configure;
static char dump_path[] = "/tmp/mica-dump-XXXXXX";

static cl_command_queue counting_queue(cl_uint configuration, cl_command_queue_properties flags)
{
	create_queue = extension_function("clCreatePerfCountersCommandQueueINTEL");
	configure = extension_function("clSetPerformanceConfigurationINTEL");
	return create_checked(create_queue, cl.context, cl.device,
			      CL_QUEUE_PROFILING_ENABLE | flags, configuration);
}

/* It releases @event. */
static cl_perf_counters_report_mica report_of(cl_event event)
{
	cl_perf_counters_report_mica report;

	assert_cl(clWaitForEvents(1, &event));
	report = query(cl_perf_counters_report_mica, clGetEventProfilingInfo, event, REPORT);
	assert_int_equal(report.version, CL_PERF_REPORT_VERSION_MICA);
	assert_in_range(report.begin_time,
			query(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START),
			report.end_time);
	assert_true(report.end_time <=
		    query(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
	assert_cl(clReleaseEvent(event));
	return report;
}

static cl_perf_counters_report_mica report_of_marker(cl_command_queue queue)
{
	cl_event event;

	assert_cl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
	return report_of(event);
}

static void each_command_has_its_own_exact_counts(void **state)
{
	cl_kernel kernel =
		build_kernel("kernel void k(global int *p) { p[get_global_id(0)]++; }", "", "k");
	cl_mem buffer = make_buffer(1 << 22, NULL), other = make_buffer(1 << 20, NULL);

	set_argument(kernel, 0, buffer);
	for (cl_command_queue_properties flags = 0; flags <= 1; flags++) {
		cl_command_queue queue =
			counting_queue(CL_PERF_CONFIGURATION_COMPUTE_BASIC_MICA,
				       flags * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
		cl_event launches[8], fills[8];

		for (size_t i = 0; i < COUNT_OF(launches); i++) {
			assert_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL,
							 &(size_t){ 64 << 2 * i }, &(size_t){ 32 },
							 0, NULL, &launches[i]));
			assert_cl(clEnqueueFillBuffer(queue, other, "x", 1, 0, 1000 + i, 0, NULL,
						      &fills[i]));
		}
		for (size_t i = 0; i < COUNT_OF(launches); i++) {
			cl_perf_counters_report_mica launch = report_of(launches[i]);
			cl_perf_counters_report_mica fill = report_of(fills[i]);

			assert_int_equal(COUNTER(launch, WORK_ITEMS), 64 << 2 * i);
			assert_int_equal(COUNTER(launch, WORK_GROUPS), 2 << 2 * i);
			assert_int_equal(COUNTER(launch, BYTES_COPIED), 0);
			assert_in_range(COUNTER(launch, COMPUTE_BUSY_TIME), 1,
					launch.end_time - launch.begin_time);
			assert_int_equal(COUNTER(fill, WALKERS), 0);
			assert_int_equal(COUNTER(fill, BYTES_COPIED), 1000 + i);
			assert_false(launch.counter_mask & BIT(COPY_IDLE_TIME));
		}
		assert_cl(clReleaseCommandQueue(queue));
	}
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(buffer));
	assert_cl(clReleaseMemObject(other));
}

static void ids_run_to_4095_wrap_to_0_and_start_again_with_the_first_queue(void **state)
{
	cl_command_queue first = counting_queue(1, 0), second = counting_queue(2, 0);

	for (cl_uint id = 1; id < 4100; id += 2) {
		cl_perf_counters_report_mica report = report_of_marker(id < 9 ? first : second);

		assert_int_equal(report.begin_id, id % 4096);
		assert_int_equal(report.end_id, (id + 1) % 4096);
		assert_int_equal(report.configuration, id < 9 ? 1 : 2);
		if (id == 9)
			assert_cl(clReleaseCommandQueue(first));
	}
	assert_cl(clReleaseCommandQueue(second));
	first = counting_queue(3, 0);
	assert_int_equal(report_of_marker(first).begin_id, 1);
	assert_cl(clReleaseCommandQueue(first));
}

static int loads_in_dump(void)
{
	assert_int_equal(run_mica("decode %s", dump_path), 0);
	return occurrences("IMM OA_METRIC_SET");
}

static void only_a_changed_configuration_is_loaded(void **state)
{
	cl_command_queue queue = counting_queue(CL_PERF_CONFIGURATION_DYNAMIC_MICA, 0);
	cl_command_queue fixed = counting_queue(CL_PERF_CONFIGURATION_COMPUTE_BASIC_MICA, 0);
	cl_uint everything = report_of_marker(queue).counter_mask;
	cl_uint basic = report_of_marker(fixed).counter_mask;
	int loads = loads_in_dump();

	assert_true(everything & BIT(COPY_IDLE_TIME) && everything & BIT(WORK_ITEMS));
	for (int i = 0; i < 3; i++) {
		assert_cl(configure(cl.device, 1, LIST(CL_PERF_REGISTER_COUNTERS_MICA),
				    LIST(BIT(WALKERS))));
		assert_int_equal(report_of_marker(queue).counter_mask, BIT(WALKERS));
		assert_int_equal(report_of_marker(fixed).counter_mask, basic);
	}
	assert_int_equal(loads_in_dump(), loads + 1);

	assert_cl(clReleaseCommandQueue(queue));
	assert_cl(clReleaseCommandQueue(fixed));
	queue = counting_queue(CL_PERF_CONFIGURATION_DYNAMIC_MICA, 0);
	assert_int_equal(report_of_marker(queue).counter_mask, everything);
	assert_cl(clReleaseCommandQueue(queue));
}

static void selected_registers_are_captured_at_both_ends(void **state)
{
	const cl_uint offsets[] = { TAG, CL_PERF_REGISTER_TIMESTAMP_MICA,
				    CL_PERF_REGISTER_COUNTERS_MICA };
	cl_command_queue queue = counting_queue(2, 0);
	cl_perf_counters_report_mica report;

	assert_int_equal(report_of_marker(queue).register_count, 0);
	assert_cl(configure(cl.device, 3, offsets, offsets));
	report = report_of_marker(queue);
	assert_int_equal(report.register_count, 2);
	assert_int_equal(report.registers[0].offset, CL_PERF_REGISTER_TIMESTAMP_MICA);
	assert_in_range((cl_uint)(report.registers[0].end_value - report.begin_time), 0,
			report.end_time - report.begin_time + 1);
	assert_int_equal(report.registers[1].begin_value, report.counter_mask);
	assert_cl(clReleaseCommandQueue(queue));
}

static void wrong_queues_and_configurations_are_refused(void **state)
{
	const cl_uint counters = CL_PERF_REGISTER_COUNTERS_MICA,
		      many[18] = { TAG, [1 ... 17] = 0x358 };
	cl_command_queue queue = counting_queue(0, 0);
	cl_uint before = report_of_marker(queue).counter_mask;
	const struct {
		cl_uint count;
		const cl_uint *offsets, *values;
		cl_int error;
	} cases[] = {
		{ 0, many, many, CL_INVALID_VALUE },
		{ 1, NULL, many, CL_INVALID_VALUE },
		{ 2, many, NULL, CL_INVALID_VALUE },
		{ 1, many, many, CL_PROFILING_INFO_NOT_AVAILABLE },
		{ 18, many, many, CL_PROFILING_INFO_NOT_AVAILABLE },
		{ 2, LIST(TAG, 4), many, CL_PROFILING_INFO_NOT_AVAILABLE },
		{ 1, &counters, LIST(0), CL_PROFILING_INFO_NOT_AVAILABLE },
		{ 1, &counters, LIST(1u << 31), CL_PROFILING_INFO_NOT_AVAILABLE },
		{ 1, LIST(CL_PERF_REGISTER_TILES_MICA), LIST(1 << 16),
		  CL_PROFILING_INFO_NOT_AVAILABLE },
		{ 2, LIST(counters, 0x358), LIST(1, 1), CL_PROFILING_INFO_NOT_AVAILABLE },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_cl_error(
			configure(cl.device, cases[i].count, cases[i].offsets, cases[i].values),
			cases[i].error);
	assert_int_equal(report_of_marker(queue).counter_mask, before);
	assert_cl_error(configure(NULL, 2, many, many), CL_INVALID_DEVICE);
	assert_create_fails(CL_INVALID_QUEUE_PROPERTIES, create_queue, cl.context, cl.device, 0, 1);
	assert_create_fails(CL_INVALID_OPERATION, create_queue, cl.context, cl.device,
			    CL_QUEUE_PROFILING_ENABLE, 4);
	assert_create_fails(CL_INVALID_CONTEXT, create_queue, NULL, cl.device,
			    CL_QUEUE_PROFILING_ENABLE, 1);
	assert_cl(clReleaseCommandQueue(queue));
}

static void a_report_needs_a_finished_event_and_room(void **state)
{
	cl_command_queue queue = counting_queue(1, 0);
	cl_command_queue plain = create_checked(clCreateCommandQueue, cl.context, cl.device,
						CL_QUEUE_PROFILING_ENABLE);
	cl_event gate = create_checked(clCreateUserEvent, cl.context), event;
	cl_perf_counters_report_mica report;
	size_t size = 0;

	assert_cl(clEnqueueMarkerWithWaitList(queue, 1, &gate, &event));
	assert_cl_error(clGetEventProfilingInfo(event, REPORT, sizeof(report), &report, NULL),
			CL_PROFILING_INFO_NOT_AVAILABLE);
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_cl(clFinish(queue));
	assert_cl(clGetEventProfilingInfo(event, REPORT, 0, NULL, &size));
	assert_int_equal(size, sizeof(report));
	assert_cl_error(clGetEventProfilingInfo(event, REPORT, size - 1, &report, NULL),
			CL_INVALID_VALUE);
	assert_int_equal(COUNTER(report_of(event), COMPUTE_STALL_TIME), 0);

	assert_cl(clEnqueueMarkerWithWaitList(plain, 0, NULL, &event));
	assert_cl(clFinish(plain));
	assert_cl_error(clGetEventProfilingInfo(event, REPORT, size, &report, NULL),
			CL_INVALID_VALUE);
	assert_cl(clReleaseEvent(event));
	assert_cl(clReleaseEvent(gate));
	assert_cl(clReleaseCommandQueue(plain));
	assert_cl(clReleaseCommandQueue(queue));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_changed_configuration_is_loaded),
		cmocka_unit_test(each_command_has_its_own_exact_counts),
		cmocka_unit_test(ids_run_to_4095_wrap_to_0_and_start_again_with_the_first_queue),
		cmocka_unit_test(selected_registers_are_captured_at_both_ends),
		cmocka_unit_test(wrong_queues_and_configurations_are_refused),
		cmocka_unit_test(a_report_needs_a_finished_event_and_room),
	};
	int failures;

	close(mkstemp(dump_path));
	setenv("MICA_DUMP", dump_path, true);
	failures = run_opencl_tests(tests, argc, argv);
	unlink(dump_path);
	return failures;
}
