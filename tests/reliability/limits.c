// SPDX-License-Identifier: MIT
/* The limits of docs/reliability.md: what is past one is refused, with a message that names it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/api/harness/opencl.h"

#define MOST_WAITS (1 << 20)
#define MOST_QUEUES 8192
#define PATIENCE_SECONDS 60

/* @head, @count lines in which @line's two numbers are the line's and the last's, and @tail. */
static char *repeat(const char *head, const char *line, int count, const char *tail)
{
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	fputs(head, file);
	for (int i = 1; i <= count; i++)
		fprintf(file, line, i, i - 1);
	fprintf(file, tail, count);
	fclose(file);
	return text;
}

/* It frees @source. */
static void assert_build(char *source, const char *options, cl_int error, const char *complaint)
{
	cl_program program;
	cl_int status = try_build(source, options, &program);
	char *log = build_log(program);

	if (status != error || !strstr(log, complaint))
		fail_msg("the build gave %d: %.500s", status, log);
	assert_cl(clReleaseProgram(program));
	free(log);
	free(source);
}

#define assert_builds(source) assert_build(source, NULL, CL_SUCCESS, "")
#define assert_refused(source, complaint) \
	assert_build(source, NULL, CL_BUILD_PROGRAM_FAILURE, complaint)

static char *blanks(size_t count)
{
	return memset(calloc(1, count + 1), ' ', count);
}

static void source_and_options_have_a_size_limit(void **state)
{
	char *options = blanks(128 << 10);

	assert_refused(blanks((64 << 20) + 1), "the limit is 64 MiB");
	assert_build(blanks(1), options, CL_INVALID_BUILD_OPTIONS, "the limit is 131071");
	assert_build(blanks(1), options + 1, CL_SUCCESS, "");
	free(options);
}

#define FIRST_FUNCTION "int f0(int x) { return x * x + 1; }\n"
#define CALL_THE_LAST "kernel void k(global int *x) { *x = f%d(*x); }"

static void calls_nest_256_deep(void **state)
{
	static const char line[] = "int f%d(int x) { return f%d(x) + 1; }\n";

	assert_builds(repeat(FIRST_FUNCTION, line, 255, CALL_THE_LAST));
	assert_refused(repeat(FIRST_FUNCTION, line, 256, CALL_THE_LAST), "than the limit, 256");
}

static void kernel_that_doubles_with_each_call_is_refused(void **state)
{
	assert_refused(repeat(FIRST_FUNCTION, "int f%1$d(int x) { return f%2$d(f%2$d(x)); }\n", 40,
			      CALL_THE_LAST),
		       "more instructions than the limit");
}

static void loops_nest_128_deep_through_calls(void **state)
{
	static const char line[] = "int f%d(int x) { while (x & 7) x = f%d(x); return x; }\n";

	assert_builds(repeat("kernel void k(global int *x) {", "while (x[%d])\n", 128, "--*x; }"));
	assert_refused(repeat("kernel void k(global int *x) {", "while (x[%d])\n", 129, "--*x; }"),
		       "loops of kernel 'k' nest deeper than the limit, 128");
	assert_refused(repeat(FIRST_FUNCTION, line, 129, CALL_THE_LAST), "than the limit, 128");
}

static void macros_that_double_each_other_are_refused(void **state)
{
	assert_refused(
		repeat("#define M0(x) x x\n", "#define M%1$d(x) M%2$d(M%2$d(x))\n", 6, "M%d(;)"),
		"more memory than the limit, 1024 MiB");
}

static void brackets_and_includes_have_a_depth_limit(void **state)
{
	assert_refused(repeat("int x = ", "(", 300, "1;"), "exceeded maximum of 256");
	assert_refused(strdup("#include \"tests/reliability/endless.inc\"\n"), "nested too deeply");
}

/* Generated code has such sums, and each term takes a frame of the compiler's stack. */
static void expression_may_have_tens_of_thousands_of_terms(void **state)
{
	assert_builds(repeat("int f(int x) { return x", "+x", 30000, "; }"));
	assert_refused(repeat("int f(int x) { return ", "~", 1000000, "x; }"), "nested too deeply");
}

static void constants_have_a_size_limit(void **state)
{
	assert_refused(strdup("constant int table[1L << 32] = { 1 };\n"
			      "kernel void k(global int *x) { *x = table[*x]; }"),
		       "'table' takes the program's variables and constants past the limit");
}

static void assert_launch_refused(cl_kernel kernel, const size_t *global, const size_t *local,
				  cl_int error, const char *complaint)
{
	assert_cl_error(clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, global, local, NO_EVENTS),
			error);
	if (!strstr(cl.message, complaint))
		fail_msg("the message is: %s", cl.message);
}

static void work_sizes_and_local_and_private_memory_are_checked_at_the_launch(void **state)
{
	cl_program program =
		build_program("kernel void shares(local volatile int *x) { *x = 1; }\n"
			      "kernel void hoards(int i) { volatile int x[1L << 42]; x[i] = 1; }",
			      NULL);
	cl_kernel shares = create_checked(clCreateKernel, program, "shares");
	cl_kernel hoards = create_checked(clCreateKernel, program, "hoards");
	const size_t one[] = { 1, 1 }, wide[] = { 4096, 2 }, vast[] = { 1ul << 32, 1ul << 32 };

	assert_cl(clSetKernelArg(shares, 0, 1 << 20, NULL));
	run_kernel(shares, 4096, 4096);
	assert_launch_refused(shares, wide, wide, CL_INVALID_WORK_GROUP_SIZE, "from 1 to 4096");
	assert_launch_refused(shares, vast, NULL, CL_INVALID_GLOBAL_WORK_SIZE, "2^63");
	assert_cl(clSetKernelArg(shares, 0, (1 << 20) + 1, NULL));
	assert_launch_refused(shares, one, NULL, CL_OUT_OF_RESOURCES, "1048576 is the limit");
	set_argument(hoards, 0, 0);
	assert_launch_refused(hoards, one, NULL, CL_OUT_OF_RESOURCES, "private");

	assert_cl(clReleaseKernel(shares));
	assert_cl(clReleaseKernel(hoards));
	assert_cl(clReleaseProgram(program));
}

/* It would never end, so it runs in a process that leaves it behind. */
static void assert_launch_starts(cl_kernel kernel, size_t items)
{
	static volatile cl_int started;
	int status;

	assert_cl(clSetKernelArgSVMPointer(kernel, 0, (void *)&started));
	if (!fork()) {
		cl_command_queue queue = clCreateCommandQueue(cl.context, cl.device, 0, NULL);

		alarm(PATIENCE_SECONDS);
		if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, NO_EVENTS))
			_exit(1);
		while (!started)
			usleep(100);
		_exit(0);
	}
	wait(&status);
	assert_int_equal(status, 0);
}

static void launch_has_under_2_to_the_63_items(void **state)
{
	clCreateCommandBufferKHR_fn create = extension_function("clCreateCommandBufferKHR");
	clCommandNDRangeKernelKHR_fn record = extension_function("clCommandNDRangeKernelKHR");
	clReleaseCommandBufferKHR_fn release = extension_function("clReleaseCommandBufferKHR");
	cl_command_buffer_khr recording = create_checked(create, 1, &cl.queue, NULL);
	cl_kernel kernel =
		build_kernel("kernel void k(volatile global int *x) { *x = 1; }", NULL, "k");
	static const size_t refused[][2] = { { SIZE_MAX, 1 }, { 1ul << 62, 2 }, { 3, 1ul << 63 } };
	const size_t two = 2, last = SIZE_MAX - 1;

	assert_cl(clSetKernelArgSVMPointer(kernel, 0, NULL));
	for (size_t i = 0; i < COUNT_OF(refused); i++) {
		assert_launch_refused(kernel, refused[i], NULL, CL_INVALID_GLOBAL_WORK_SIZE,
				      "2^63 - 1");
		assert_cl_error(record(recording, NULL, NULL, kernel, 2, NULL, refused[i], NULL, 0,
				       NULL, NULL, NULL),
				CL_INVALID_GLOBAL_WORK_SIZE);
	}
	assert_cl_error(clEnqueueNDRangeKernel(cl.queue, kernel, 1, &last, &two, NULL, NO_EVENTS),
			CL_INVALID_GLOBAL_OFFSET);
	assert_launch_starts(kernel, INT64_MAX);
	assert_cl(release(recording));
	assert_cl(clReleaseKernel(kernel));
}

static void fill_that_is_larger_than_any_memory_is_refused(void **state)
{
	char byte;

	assert_cl_error(clEnqueueSVMMemFill(cl.queue, &byte, "a", 1, -1, NO_EVENTS),
			CL_INVALID_VALUE);
}

static void wait_list_has_a_length_limit(void **state)
{
	cl_event *waits = calloc(MOST_WAITS + 1, sizeof(cl_event));

	waits[0] = create_checked(clCreateUserEvent, cl.context);
	for (int i = 1; i <= MOST_WAITS; i++)
		waits[i] = waits[0];
	assert_cl_error(clEnqueueMarkerWithWaitList(cl.queue, MOST_WAITS + 1, waits, NULL),
			CL_OUT_OF_RESOURCES);
	assert_non_null(strstr(cl.message, "wait list"));
	assert_cl(clEnqueueMarkerWithWaitList(cl.queue, 20000, waits, NULL));
	assert_cl(clSetUserEventStatus(waits[0], CL_COMPLETE));
	assert_cl(clFinish(cl.queue));
	assert_cl(clReleaseEvent(waits[0]));
	free(waits);
}

/* The kernel module has a lower limit of its own. */
static void queues_have_a_limit_and_are_free_again_when_released(void **state)
{
	static cl_command_queue queues[MOST_QUEUES];
	cl_int status = CL_SUCCESS;
	size_t count = 0;

	while (count < MOST_QUEUES &&
	       (queues[count] = clCreateCommandQueue(cl.context, cl.device, 0, &status)))
		count++;
	assert_cl_error(status, CL_OUT_OF_RESOURCES);
	assert_non_null(strstr(cl.message, "queues"));
	assert_in_range(count, 4000, MOST_QUEUES - 1);
	while (count)
		assert_cl(clReleaseCommandQueue(queues[--count]));
	assert_cl(clReleaseCommandQueue(open_queue(0)));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(source_and_options_have_a_size_limit),
		cmocka_unit_test(calls_nest_256_deep),
		cmocka_unit_test(kernel_that_doubles_with_each_call_is_refused),
		cmocka_unit_test(loops_nest_128_deep_through_calls),
		cmocka_unit_test(macros_that_double_each_other_are_refused),
		cmocka_unit_test(brackets_and_includes_have_a_depth_limit),
		cmocka_unit_test(expression_may_have_tens_of_thousands_of_terms),
		cmocka_unit_test(constants_have_a_size_limit),
		cmocka_unit_test(work_sizes_and_local_and_private_memory_are_checked_at_the_launch),
		cmocka_unit_test(launch_has_under_2_to_the_63_items),
		cmocka_unit_test(fill_that_is_larger_than_any_memory_is_refused),
		cmocka_unit_test(wait_list_has_a_length_limit),
		cmocka_unit_test(queues_have_a_limit_and_are_free_again_when_released),
	};

	return run_opencl_tests(tests, argc, argv);
}
