// SPDX-License-Identifier: MIT
/* A process with a low limit on open files, and one that has none to spare. */
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/api/harness/level_zero.h"
#include "tests/api/harness/opencl.h"

#define LIMIT 32
/* Of objects: more than could have a descriptor each. */
#define MANY (3 * LIMIT)
#define PAGE 4096
/* More than could each run a compiler at the same time. */
#define BUILDERS (LIMIT / 2)

static int hoard[LIMIT], hoarded;

static void use_all_descriptors(void)
{
	while ((hoard[hoarded] = dup(STDERR_FILENO)) >= 0)
		hoarded++;
}

static void free_descriptors(void)
{
	while (hoarded)
		close(hoard[--hoarded]);
}

static cl_program from_source(const char *source)
{
	return create_checked(clCreateProgramWithSource, cl.context, 1, &source, NULL);
}

static cl_int result_of(cl_program program)
{
	cl_kernel kernel = create_checked(clCreateKernel, program, "k");
	cl_mem buffer = make_buffer(sizeof(cl_int), NULL);
	cl_int result;

	set_argument(kernel, 0, buffer);
	run_kernel(kernel, 1, 1);
	result = first_word(buffer);
	assert_cl(clReleaseMemObject(buffer));
	assert_cl(clReleaseKernel(kernel));
	return result;
}

static void build_may_have_more_inputs_than_there_are_descriptors(void **state)
{
	static char names[MANY][16], source[MANY * 32 + 64];
	cl_program header = from_source("+ 1\n"), headers[MANY], unit, linked;
	char *end = stpcpy(source, "kernel void k(global int *sum) { *sum = 0\n");
	const char *name_list[MANY];

	for (int i = 0; i < MANY; i++) {
		sprintf(names[i], "%d.h", i);
		end += sprintf(end, "#include \"%d.h\"\n", i);
		name_list[i] = names[i];
		headers[i] = header;
	}
	stpcpy(end, "; }");
	unit = from_source(source);
	assert_cl(clCompileProgram(unit, 0, NULL, NULL, MANY, headers, name_list, NULL, NULL));
	linked = create_checked(clLinkProgram, cl.context, 0, NULL, NULL, 1, &unit, NULL, NULL);
	assert_int_equal(result_of(linked), MANY);
	assert_cl(clReleaseProgram(linked));
	assert_cl(clReleaseProgram(unit));
	assert_cl(clReleaseProgram(header));
}

/* Each has variables, and so a copy of its code. */
static void programs_keep_few_descriptors(void **state)
{
	static const char source[] =
		"global int calls; kernel void k(global int *n) { *n = ++calls; }";
	cl_program programs[MANY];

	for (int i = 0; i < MANY; i++)
		programs[i] = build_program(source, "-cl-std=CL3.0");
	for (int i = 0; i < MANY; i++) {
		assert_int_equal(result_of(programs[i]), 1);
		assert_cl(clReleaseProgram(programs[i]));
	}
}

struct builder {
	pthread_t thread;
	cl_program program;
	cl_int status;
};

static void *run_builder(void *data)
{
	struct builder *builder = data;

	builder->status = clBuildProgram(builder->program, 0, NULL, NULL, NULL, NULL);
	return NULL;
}

static void builds_on_many_threads_take_turns(void **state)
{
	struct builder builders[BUILDERS];

	/* The process's id keeps them from being found in the cache. */
	for (int i = 0; i < BUILDERS; i++) {
		char source[64];

		sprintf(source, "kernel void k(global int *n) { *n = %d; }", getpid() + i);
		builders[i].program = from_source(source);
	}
	for (int i = 0; i < BUILDERS; i++)
		assert_int_equal(
			pthread_create(&builders[i].thread, NULL, run_builder, &builders[i]), 0);
	for (int i = 0; i < BUILDERS; i++)
		pthread_join(builders[i].thread, NULL);
	for (int i = 0; i < BUILDERS; i++) {
		assert_cl(builders[i].status);
		assert_int_equal(result_of(builders[i].program), getpid() + i);
		assert_cl(clReleaseProgram(builders[i].program));
	}
}

static void build_without_descriptors_says_so(void **state)
{
	static const char source[] = "kernel void k(global int *n) { *n = 7; }";
	cl_program program = from_source(source);
	cl_int status;

	use_all_descriptors();
	status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	free_descriptors();
	assert_cl_error(status, CL_OUT_OF_RESOURCES);
	assert_non_null(strstr(cl.message, "ulimit -n"));
	assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	assert_int_equal(result_of(program), 7);
	assert_cl(clReleaseProgram(program));
}

static void assert_pages_are_numbered(const char *range)
{
	for (int i = 0; i < MANY; i++)
		assert_int_equal(range[i * PAGE], i);
}

static void physical_memory_keeps_few_descriptors_and_a_child_gets_its_own(void **state)
{
	ze_physical_mem_desc_t desc = { ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = PAGE };
	ze_physical_mem_handle_t physical[MANY];
	ze_ipc_mem_handle_t handle;
	char *range, *opened;
	int status;

	ze_need_cpu();
	/* The hint is for older validation layers. */
	assert_ze(zeVirtualMemReserve(ze.context, &desc, MANY * PAGE, (void **)&range));
	for (int i = 0; i < MANY; i++) {
		assert_ze(zePhysicalMemCreate(ze.context, ze.device, &desc, &physical[i]));
		assert_ze(zeVirtualMemMap(ze.context, range + i * PAGE, PAGE, physical[i], 0,
					  ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
		assert_int_equal(range[i * PAGE], 0);
		range[i * PAGE] = (char)i;
	}

	if (!fork()) {
		for (int i = 0; i < MANY; i++)
			if (range[i * PAGE]++ != i)
				_exit(1);
		_exit(0);
	}
	wait(&status);
	assert_int_equal(status, 0);
	assert_pages_are_numbered(range);

	assert_ze(zeMemGetIpcHandle(ze.context, range + (MANY - 1) * PAGE, &handle));
	assert_ze(zeMemOpenIpcHandle(ze.context, ze.device, handle, 0, (void **)&opened));
	assert_int_equal(*opened, MANY - 1);
	assert_ze(zeMemCloseIpcHandle(ze.context, opened));
	for (int i = 0; i < MANY; i++)
		assert_ze(zePhysicalMemDestroy(ze.context, physical[i]));
	assert_pages_are_numbered(range);
	assert_ze(zeVirtualMemFree(ze.context, range, MANY * PAGE));
}

static void level_zero_reports_the_shortage_of_descriptors(void **state)
{
	ze_physical_mem_desc_t desc = { ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = PAGE };
	ze_physical_mem_handle_t physical;
	ze_result_t result;

	ze_need_cpu();
	use_all_descriptors();
	result = zePhysicalMemCreate(ze.context, ze.device, &desc, &physical);
	free_descriptors();
	assert_ze_error(result, OUT_OF_DEVICE_MEMORY);
	assert_ze(zePhysicalMemCreate(ze.context, ze.device, &desc, &physical));
	assert_ze(zePhysicalMemDestroy(ze.context, physical));
}

static int open_both(void **state)
{
	return setrlimit(RLIMIT_NOFILE, &(struct rlimit){ LIMIT, LIMIT }) || opencl_setup(state) ||
	       level_zero_setup(state);
}

static int close_both(void **state)
{
	return level_zero_teardown(state) || opencl_teardown(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(build_may_have_more_inputs_than_there_are_descriptors),
		cmocka_unit_test(programs_keep_few_descriptors),
		cmocka_unit_test(builds_on_many_threads_take_turns),
		cmocka_unit_test(build_without_descriptors_says_so),
		ze_test(physical_memory_keeps_few_descriptors_and_a_child_gets_its_own),
		ze_test(level_zero_reports_the_shortage_of_descriptors),
	};

	return cmocka_run_group_tests(tests, open_both, close_both);
}
