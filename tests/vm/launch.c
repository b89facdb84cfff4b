// SPDX-License-Identifier: MIT
/* An OpenCL launch on the module: its result, its price in system calls, and its fault. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/api/harness/opencl.h"
#include "uapi/mica_drm.h"

#define NODE "/dev/dri/mica"
#define FEW 64 /* descriptors, and contexts */
#define ITEMS 64
#define LAUNCHES 101
#define MOST_SYSTEM_CALLS 3

static const char source[] = "kernel void add(global int *sums)"
			     "{ sums[get_global_id(0)] += get_global_id(0); }";

static int counter = -1;

/* Count the system calls of this thread and of all that it starts from now on. Needs root. */
static int open_counter(void)
{
	struct perf_event_attr event = { .type = PERF_TYPE_TRACEPOINT,
					 .size = sizeof(event),
					 .inherit = 1 };
	FILE *id = fopen("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id", "re");
	char text[16] = "";

	if (!id)
		return -1;
	if (fgets(text, sizeof(text), id))
		event.config = strtoul(text, NULL, 10);
	fclose(id);
	return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static uint64_t read_counter(void)
{
	uint64_t count;

	assert_int_equal(read(counter, &count, sizeof(count)), sizeof(count));
	return count;
}

static void launch_gives_the_right_result(void **state)
{
	cl_kernel kernel = build_kernel(source, "", "add");
	cl_mem buffer = make_buffer(ITEMS * sizeof(int), NULL);
	int sums[ITEMS];

	set_argument(kernel, 0, buffer);
	run_kernel(kernel, ITEMS, 0);
	run_kernel(kernel, ITEMS, 0);
	read_buffer(buffer, sums, sizeof(sums));
	for (int i = 0; i < ITEMS; i++)
		assert_int_equal(sums[i], 2 * i);
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(buffer));
}

/* Now and then a launch also needs memory, or meets a thread that was preempted: most must not. */
static void launch_and_finish_take_three_system_calls(void **state)
{
	cl_kernel kernel = build_kernel(source, "", "add");
	cl_mem buffer = make_buffer(ITEMS * sizeof(int), NULL);
	const size_t items = ITEMS;
	int within = 0;
	uint64_t all = 0;

	set_argument(kernel, 0, buffer);
	for (int i = 0; i < LAUNCHES; i++) {
		uint64_t before = read_counter(), calls;

		assert_cl(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &items, NULL, 0, NULL,
						 NULL));
		assert_cl(clFinish(cl.queue));
		calls = read_counter() - before - 1;
		assert_true(calls > 0);
		within += calls <= MOST_SYSTEM_CALLS;
		all += calls;
	}
	printf("# note: %.2f system calls for a launch and a finish, at most %d in %d of %d\n",
	       (double)all / LAUNCHES, MOST_SYSTEM_CALLS, within, LAUNCHES);
	assert_in_range(within, LAUNCHES / 2 + 1, LAUNCHES);
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(buffer));
}

/* Through the library's own file, queue a wild batch on each blocked context. Return how many. */
static int spoil_blocked_contexts(void)
{
	struct stat node, file;
	int fd = 0, spoilt = 0;

	assert_int_equal(stat(NODE, &node), 0);
	while (fstat(fd, &file) || file.st_rdev != node.st_rdev)
		assert_true(++fd < FEW);

	for (uint32_t id = 1; id < FEW; id++) {
		struct drm_mica_context_state state = { .context = id };
		struct drm_mica_submit wild = { .context = id, .batch = 8 };

		if (!ioctl(fd, DRM_IOCTL_MICA_CONTEXT_STATE, &state) &&
		    state.activity == DRM_MICA_BLOCKED)
			spoilt += !ioctl(fd, DRM_IOCTL_MICA_SUBMIT, &wild);
	}
	return spoilt;
}

static void fault_fails_later_commands_and_spares_other_queues(void **state)
{
	cl_command_queue doomed =
		create_checked(clCreateCommandQueueWithProperties, cl.context, cl.device, NULL);
	cl_event gate = create_checked(clCreateUserEvent, cl.context), marker;

	assert_cl(clEnqueueMarkerWithWaitList(doomed, 1, &gate, NULL));
	assert_cl(clFlush(doomed));
	assert_int_equal(spoil_blocked_contexts(), 1);
	assert_cl(clEnqueueMarkerWithWaitList(doomed, 0, NULL, &marker));
	assert_cl(clFlush(doomed));
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));

	assert_cl_error(clWaitForEvents(1, &marker), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
	assert_int_equal(query(cl_int, clGetEventInfo, marker, CL_EVENT_COMMAND_EXECUTION_STATUS),
			 CL_OUT_OF_RESOURCES);
	launch_gives_the_right_result(state);

	assert_cl(clReleaseEvent(marker));
	assert_cl(clReleaseEvent(gate));
	assert_cl(clReleaseCommandQueue(doomed));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(launch_gives_the_right_result),
		cmocka_unit_test(launch_and_finish_take_three_system_calls),
		cmocka_unit_test(fault_fails_later_commands_and_spares_other_queues),
	};

	/* Outside the guest this program only warms the cache. */
	if (!access(NODE, F_OK))
		counter = open_counter();
	/* Threads spin for a set time before they sleep, and calls under lockdep outlast it. */
	if (!access("/proc/lockdep", F_OK))
		cmocka_set_skip_filter("*_system_calls");
	return run_opencl_tests(tests, argc, argv);
}
