// SPDX-License-Identifier: MIT
/* Commands of both APIs that run while the 32-bit counter wraps, which it does every 4.3 seconds. */
#include "harness/opencl.h"
#include "harness/level_zero.h"

#include <stdatomic.h>
#include <unistd.h>

#define WRAP (1ull << 32)
/* A kernel spins from this long before the wrap. Being late only makes the test wait for the next. */
#define LEAD_NS 200000000

static uint64_t device_now(void)
{
	cl_ulong device, host;

	assert_cl(clGetDeviceAndHostTimer(cl.device, &device, &host));
	return device;
}

static void sleep_until(uint64_t time)
{
	for (uint64_t now; (now = device_now()) < time;)
		usleep((time - now) / 1000 + 1);
}

static void CL_CALLBACK sleep_past_wrap(void *argument)
{
	uint64_t *wrap = *(uint64_t **)argument;

	*wrap = (device_now() / WRAP + 1) * WRAP;
	sleep_until(*wrap + 1000);
}

static void times_are_right_across_a_wrap(void **state)
{
	ze_device_properties_t properties = { ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES };
	ze_command_list_handle_t list = make_immediate_list(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
	ze_kernel_handle_t meet = make_kernel("meet");
	atomic_uint *arrived = shared_memory(sizeof(*arrived));
	ze_event_handle_t met = make_event();
	uint64_t wrap, *result = &wrap, before, running, released, after, times[4], mask;
	ze_kernel_timestamp_result_t stamps;
	cl_command_queue queue;
	cl_event slept;

	ze_need_cpu();
	opencl_setup(state);
	queue = create_checked(clCreateCommandQueue, cl.context, cl.device,
			       CL_QUEUE_PROFILING_ENABLE);
	/* The kernel's one item makes this 0, and ends when the host has made it 1. */
	*arrived = UINT32_MAX;
	set_ze_argument(meet, 0, arrived);
	assert_ze(zeKernelSetGroupSize(meet, 1, 1, 1));

	sleep_until((device_now() / WRAP + 1) * WRAP - LEAD_NS);
	before = device_now();
	assert_ze(zeCommandListAppendLaunchKernel(list, meet, GROUPS(1), met, 0, NULL));
	while (*arrived)
		usleep(100);
	running = device_now();
	assert_cl(clEnqueueNativeKernel(queue, sleep_past_wrap, &result, sizeof(result), 0, NULL,
					NULL, 0, NULL, &slept));
	assert_cl(clFinish(queue));
	released = device_now();
	*arrived = 1;
	assert_ze(zeEventHostSynchronize(met, FOREVER));
	after = device_now();

	for (int i = 0; i < 4; i++) {
		times[i] = query(cl_ulong, clGetEventProfilingInfo, slept,
				 CL_PROFILING_COMMAND_QUEUED + i);
		assert_in_range(times[i], i ? times[i - 1] : running, released);
	}
	assert_in_range(wrap, times[2], times[3]);

	assert_ze(zeDeviceGetProperties(ze.device, &properties));
	assert_int_equal(properties.timerResolution, 1);
	mask = UINT64_MAX >> (64 - properties.kernelTimestampValidBits);
	assert_ze(zeEventQueryKernelTimestamp(met, &stamps));
	assert_int_equal((stamps.global.kernelStart | stamps.global.kernelEnd) & ~mask, 0);
	assert_in_range((stamps.global.kernelStart - before) & mask, 0, running - before);
	assert_in_range((stamps.global.kernelEnd - released) & mask, 0, after - released);
	/* A stamp of 1 becomes 2, at either end of either clock. */
	assert_in_range((stamps.context.kernelEnd - stamps.context.kernelStart -
			 (stamps.global.kernelEnd - stamps.global.kernelStart) + 2) &
				mask,
			0, 4);

	properties.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
	assert_ze(zeDeviceGetProperties(ze.device, &properties));
	assert_int_equal(properties.timerResolution, 1000000000);
	assert_cl(clReleaseEvent(slept));
	assert_cl(clReleaseCommandQueue(queue));
	opencl_teardown(state);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { ze_test(times_are_right_across_a_wrap) };

	/* The two commands run at once. */
	setenv("MICA_THREADS", "2", true);
	return run_level_zero_tests(tests, argc, argv);
}
