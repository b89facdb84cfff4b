// SPDX-License-Identifier: MIT
/* Programs, kernels, launches and command-buffers, on a device of two tiles. */
#include <stdlib.h>
#include <string.h>

#include "harness/opencl.h"

static const char *add_source =
	"kernel void add(global int *restrict sum, int step, local int *spare) {"
	"  sum[get_global_id(0)] += step * SCALE; }";

static cl_program add_program(void)
{
	return build_program(add_source, "-DSCALE=1 -cl-kernel-arg-info");
}

static cl_kernel add_kernel(cl_program program, cl_mem sum, cl_int step)
{
	cl_kernel kernel = create_checked(clCreateKernel, program, "add");

	set_argument(kernel, 0, sum);
	set_argument(kernel, 1, step);
	assert_cl(clSetKernelArg(kernel, 2, 4, NULL));
	return kernel;
}

static void binary_round_trips_and_a_damaged_one_is_refused(void **state)
{
	cl_program program = add_program(), copy;
	size_t size = query(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
	unsigned char *bytes = malloc(size);
	const unsigned char **binaries = (const unsigned char **)&bytes;
	cl_mem sum = make_buffer(4, NULL);
	cl_kernel kernel;
	cl_int status;

	(void)state;
	assert_cl(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(bytes), &bytes, NULL));
	copy = create_checked(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, binaries,
			      NULL);
	assert_cl(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL));
	kernel = add_kernel(copy, sum, 3);
	run_kernel(kernel, 1, 0);
	assert_int_equal(first_word(sum), 3);
	assert_cl_error(clBuildProgram(copy, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);

	bytes[size / 2] ^= 1;
	assert_create_fails(CL_INVALID_BINARY, clCreateProgramWithBinary, cl.context, 1, &cl.device,
			    &size, binaries, &status);
	assert_int_equal(status, CL_INVALID_BINARY);
	free(bytes);
	clReleaseKernel(kernel);
	clReleaseMemObject(sum);
	clReleaseProgram(copy);
	clReleaseProgram(program);
}

static cl_program from_source(const char *source)
{
	return create_checked(clCreateProgramWithSource, cl.context, 1, &source, NULL);
}

static void objects_and_libraries_link_and_a_failed_link_keeps_its_log(void **state)
{
	const char *name = "dir/answer.h";
	cl_program header = from_source("int answer(void);");
	cl_program callee = from_source("int answer(void) { return 42; }");
	cl_program parts[2] = { from_source("#include \"dir/answer.h\"\n"
					    "kernel void k(global int *p) { *p = answer(); }") };
	cl_mem out = make_buffer(4, NULL);
	cl_program linked;
	cl_kernel kernel;
	cl_int status;
	char *log;

	(void)state;
	assert_create_fails(CL_INVALID_OPERATION, clLinkProgram, cl.context, 0, NULL, NULL, 1,
			    parts, NULL, NULL);
	assert_cl(clCompileProgram(parts[0], 0, NULL, NULL, 1, &header, &name, NULL, NULL));
	assert_cl(clCompileProgram(callee, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
	linked = clLinkProgram(cl.context, 0, NULL, NULL, 1, parts, NULL, NULL, &status);
	assert_int_equal(status, CL_LINK_PROGRAM_FAILURE);
	log = build_log(linked);
	assert_non_null(strstr(log, "answer"));
	free(log);
	clReleaseProgram(linked);

	parts[1] = create_checked(clLinkProgram, cl.context, 0, NULL, "-create-library", 1, &callee,
				  NULL, NULL);
	assert_int_equal(
		query(cl_uint, clGetProgramBuildInfo, parts[1], cl.device, CL_PROGRAM_BINARY_TYPE),
		CL_PROGRAM_BINARY_TYPE_LIBRARY);
	linked = create_checked(clLinkProgram, cl.context, 0, NULL, NULL, 2, parts, NULL, NULL);
	kernel = create_checked(clCreateKernel, linked, "k");
	set_argument(kernel, 0, out);
	run_kernel(kernel, 1, 1);
	assert_int_equal(first_word(out), 42);
	clReleaseKernel(kernel);
	clReleaseMemObject(out);
	clReleaseProgram(linked);
	clReleaseProgram(parts[0]);
	clReleaseProgram(parts[1]);
	clReleaseProgram(callee);
	clReleaseProgram(header);
}

static cl_int try_launch(cl_kernel kernel, cl_uint dimensions, size_t offset, size_t global,
			 size_t local)
{
	return clEnqueueNDRangeKernel(cl.queue, kernel, dimensions, (size_t[]){ offset, 0, 0 },
				      (size_t[]){ global, global, global },
				      (size_t[]){ local, local, local }, NO_EVENTS);
}

static void own_overload_of_a_builtin_hides_no_other(void **state)
{
	cl_kernel kernel =
		build_kernel("__attribute__((overloadable)) int mix(int a, int b, int c) {"
			     "  return a + b + c; }"
			     "kernel void k(global int *p) {"
			     "  *p = mix(100, 200, 300) + intel_sub_group_shuffle(0, 0) +"
			     "       (int)mix(0.0f, 8.0f, 0.25f); }",
			     "-cl-std=CL3.0", "k");
	cl_mem result = make_buffer(sizeof(cl_int), NULL);

	(void)state;
	set_argument(kernel, 0, result);
	run_kernel(kernel, 1, 0);
	assert_int_equal(first_word(result), 602);
	assert_cl(clReleaseMemObject(result));
	assert_cl(clReleaseKernel(kernel));
}

static void overload_in_a_header_hides_no_builtin(void **state)
{
	const char *text = "#define OWN __attribute__((overloadable))\n"
			   "OWN int mix(int a, int b, int c) { return a + b + c; }";
	const char *source = "#include \"own.h\"\n"
			     "kernel void k(global int *p) { *p = mix(0.0f, 8.0f, 0.25f); }";
	cl_program header = create_checked(clCreateProgramWithSource, cl.context, 1, &text, NULL);
	cl_program object = create_checked(clCreateProgramWithSource, cl.context, 1, &source, NULL);
	cl_mem result = make_buffer(sizeof(cl_int), NULL);
	cl_program linked;
	cl_kernel kernel;

	(void)state;
	assert_cl(clCompileProgram(object, 0, NULL, NULL, 1, &header, (const char *[]){ "own.h" },
				   NULL, NULL));
	linked = create_checked(clLinkProgram, cl.context, 0, NULL, NULL, 1, &object, NULL, NULL);
	kernel = create_checked(clCreateKernel, linked, "k");
	set_argument(kernel, 0, result);
	run_kernel(kernel, 1, 0);
	assert_int_equal(first_word(result), 2);
	assert_cl(clReleaseMemObject(result));
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseProgram(linked));
	assert_cl(clReleaseProgram(object));
	assert_cl(clReleaseProgram(header));
}

static void reported_extensions_need_no_language_option(void **state)
{
	(void)state;
	assert_cl(clReleaseProgram(build_program(
		"kernel void k(global int *p, write_only image3d_t v, image2d_depth_t d) {"
		"  *p = dot((uchar4)1, (uchar4)2) + dot_4x8packed_ss_int(1, 2) + bit_reverse(1) +"
		"       sub_group_reduce_add(1) + sub_group_ballot(1).x + sub_group_rotate(1, 1) +"
		"       sub_group_shuffle_up(1, 1) + sub_group_clustered_reduce_add(1, 2) +"
		"       sub_group_elect() + atom_max((global long *)p, 1) + read_imagef(d, (int2)0);"
		"  sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
		"  write_imagei(v, (int4)0, (int4)0);"
		"}",
		"")));
}

static void bad_arguments_and_ranges_get_their_errors(void **state)
{
	cl_program program = add_program();
	cl_kernel kernel = create_checked(clCreateKernel, program, "add");
	cl_mem sum = make_buffer(4, NULL);
	char text[16];

	(void)state;
	assert_create_fails(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "subtract");
	assert_cl(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof(text), text, NULL));
	assert_string_equal(text, "step");
	assert_int_equal(
		query(cl_bitfield, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
		CL_KERNEL_ARG_TYPE_RESTRICT);
	assert_cl_error(clSetKernelArg(kernel, 3, 4, text), CL_INVALID_ARG_INDEX);
	assert_cl_error(clSetKernelArg(kernel, 1, 8, text), CL_INVALID_ARG_SIZE);
	assert_cl_error(clSetKernelArg(kernel, 2, 4, text), CL_INVALID_ARG_VALUE);
	set_argument(kernel, 0, sum);
	assert_cl_error(try_launch(kernel, 1, 0, 1, 1), CL_INVALID_KERNEL_ARGS);
	assert_non_null(strstr(cl.message, "argument 1 of add"));
	set_argument(kernel, 1, 1);
	assert_cl(clSetKernelArg(kernel, 2, SIZE_MAX, NULL));
	assert_cl_error(try_launch(kernel, 1, 0, 1, 1), CL_OUT_OF_RESOURCES);
	assert_cl(clSetKernelArg(kernel, 2, 4, NULL));
	assert_cl_error(try_launch(kernel, 4, 0, 1, 1), CL_INVALID_WORK_DIMENSION);
	assert_cl_error(try_launch(kernel, 1, SIZE_MAX, 2, 1), CL_INVALID_GLOBAL_OFFSET);
	assert_cl_error(try_launch(kernel, 3, 0, 1ul << 32, 1), CL_INVALID_GLOBAL_WORK_SIZE);
	assert_cl_error(try_launch(kernel, 1, 0, 10, 4), CL_INVALID_WORK_GROUP_SIZE);
	assert_cl_error(try_launch(kernel, 1, 0, 10, 0), CL_INVALID_WORK_GROUP_SIZE);
	assert_cl_error(try_launch(kernel, 3, 0, 64, 64), CL_INVALID_WORK_GROUP_SIZE);
	assert_cl(try_launch(kernel, 1, 0, 0, 1));
	assert_int_equal(first_word(sum), 0);
	clReleaseKernel(kernel);
	clReleaseMemObject(sum);
	clReleaseProgram(program);
}

static void tile_runs_its_own_build_or_else_its_parents(void **state)
{
	const cl_device_partition_property by_domain[] = {
		CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
		CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, 0
	};
	static const char *const options[] = { "-DSCALE=10", "-DSCALE=100" };
	cl_device_id tiles[2], devices[3] = { cl.device };
	cl_context context;
	cl_program program;
	cl_kernel kernel;
	cl_int total = 0;
	cl_mem sum;

	(void)state;
	need_cpu();
	assert_cl(clCreateSubDevices(cl.device, by_domain, 2, tiles, NULL));
	memcpy(devices + 1, tiles, sizeof(tiles));
	context = create_checked(clCreateContext, NULL, 3, devices, NULL, NULL);
	program = create_checked(clCreateProgramWithSource, context, 1, &add_source, NULL);
	sum = create_checked(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4, &total);
	for (int i = 0; i < 2; i++)
		assert_cl(clBuildProgram(program, 1, &devices[i], options[i], NULL, NULL));
	assert_int_equal(query(cl_build_status, clGetProgramBuildInfo, program, tiles[1],
			       CL_PROGRAM_BUILD_STATUS),
			 CL_BUILD_SUCCESS);
	kernel = add_kernel(program, sum, 2);
	assert_cl_error(try_launch(kernel, 1, 0, 1, 1), CL_INVALID_CONTEXT);
	for (int i = 0; i < 2; i++) {
		cl_command_queue queue = create_checked(clCreateCommandQueue, context, tiles[i], 0);

		assert_ptr_equal(
			query(cl_device_id, clGetDeviceInfo, tiles[i], CL_DEVICE_PARENT_DEVICE),
			cl.device);
		assert_cl(clEnqueueTask(queue, kernel, NO_EVENTS));
		assert_cl(clFinish(queue));
		clReleaseCommandQueue(queue);
		assert_cl(clReleaseDevice(tiles[i]));
	}
	assert_int_equal(total, 220);
	clReleaseKernel(kernel);
	clReleaseMemObject(sum);
	clReleaseProgram(program);
	clReleaseContext(context);
}

static void command_buffer_replays_the_arguments_that_were_recorded(void **state)
{
	clCreateCommandBufferKHR_fn create = extension_function("clCreateCommandBufferKHR");
	clCommandNDRangeKernelKHR_fn record = extension_function("clCommandNDRangeKernelKHR");
	clFinalizeCommandBufferKHR_fn finalize = extension_function("clFinalizeCommandBufferKHR");
	clEnqueueCommandBufferKHR_fn replay = extension_function("clEnqueueCommandBufferKHR");
	clReleaseCommandBufferKHR_fn release = extension_function("clReleaseCommandBufferKHR");
	cl_command_buffer_khr commands = create_checked(create, 1, &cl.queue, NULL);
	cl_program program = add_program();
	cl_mem sum = make_buffer(4, NULL);
	cl_kernel kernel = add_kernel(program, sum, 1);
	cl_kernel clone = create_checked(clCloneKernel, kernel);
	cl_sync_point_khr point, unknown;
	const size_t one = 1;

	(void)state;
	set_argument(clone, 1, 10);
	assert_cl(record(commands, NULL, NULL, kernel, 1, NULL, &one, NULL, 0, NULL, &point, NULL));
	assert_cl(record(commands, NULL, NULL, clone, 1, NULL, &one, NULL, 1, &point, NULL, NULL));
	unknown = point + 1;
	assert_cl_error(
		record(commands, NULL, NULL, clone, 1, NULL, &one, NULL, 1, &unknown, NULL, NULL),
		CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
	assert_cl_error(replay(0, NULL, commands, NO_EVENTS), CL_INVALID_OPERATION);
	assert_cl(finalize(commands));
	set_argument(kernel, 1, 1000);
	clReleaseKernel(kernel);
	clReleaseKernel(clone);
	clReleaseProgram(program);
	for (int i = 0; i < 3; i++)
		assert_cl(replay(0, NULL, commands, NO_EVENTS));
	assert_cl(release(commands));
	assert_int_equal(first_word(sum), 33);
	clReleaseMemObject(sum);
}

static void host_reads_and_writes_a_variable_of_the_program(void **state)
{
	typedef cl_int transfer(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t,
				void *, cl_uint, const cl_event *, cl_event *);
	cl_int (*locate)(cl_device_id, cl_program, const char *, size_t *, void **) =
		extension_function("clGetDeviceGlobalVariablePointerINTEL");
	transfer *get = extension_function("clEnqueueReadGlobalVariableINTEL");
	transfer *set = extension_function("clEnqueueWriteGlobalVariableINTEL");
	cl_program program = build_program("global int pair[2] = { 1, 2 };"
					   "kernel void add(void) { pair[0] += pair[1]; }",
					   "-cl-std=CL2.0");
	cl_kernel kernel = create_checked(clCreateKernel, program, "add");
	cl_int value = 40, *pair;
	size_t size;

	(void)state;
	assert_cl(set(cl.queue, program, "pair", CL_FALSE, 4, 4, &value, NO_EVENTS));
	run_kernel(kernel, 1, 1);
	assert_cl(get(cl.queue, program, "pair", CL_TRUE, 4, 0, &value, NO_EVENTS));
	assert_int_equal(value, 41);
	assert_cl(locate(cl.device, program, "pair", &size, (void **)&pair));
	assert_cl(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, &value, &pair[1], 4, NO_EVENTS));
	assert_true(size == 8 && value == 40);
	assert_cl_error(get(cl.queue, program, "pair", CL_TRUE, 4, 5, &value, NO_EVENTS),
			CL_INVALID_VALUE);
	assert_cl_error(locate(cl.device, program, "other", NULL, NULL), CL_INVALID_ARG_VALUE);
	clReleaseKernel(kernel);
	clReleaseProgram(program);
}

struct inquiry {
	cl_program program;
	int reports;
};

static void CL_CALLBACK inquire(const char *message, const void *detail, size_t size, void *data)
{
	struct inquiry *inquiry = data;

	inquiry->reports +=
		query(cl_uint, clGetProgramInfo, inquiry->program, CL_PROGRAM_NUM_DEVICES);
}

static void error_callback_runs_once_and_may_query_the_program(void **state)
{
	const char *source = "kernel void nothing(void) {}";
	struct inquiry inquiry = { 0 };
	cl_context context =
		create_checked(clCreateContext, NULL, 1, &cl.device, inquire, &inquiry);
	size_t count;

	(void)state;
	inquiry.program = create_checked(clCreateProgramWithSource, context, 1, &source, NULL);
	assert_cl_error(clGetProgramInfo(inquiry.program, CL_PROGRAM_NUM_KERNELS, sizeof(count),
					 &count, NULL),
			CL_INVALID_PROGRAM_EXECUTABLE);
	assert_int_equal(inquiry.reports, 1);
	clReleaseProgram(inquiry.program);
	clReleaseContext(context);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(binary_round_trips_and_a_damaged_one_is_refused),
		cmocka_unit_test(objects_and_libraries_link_and_a_failed_link_keeps_its_log),
		cmocka_unit_test(own_overload_of_a_builtin_hides_no_other),
		cmocka_unit_test(overload_in_a_header_hides_no_builtin),
		cmocka_unit_test(reported_extensions_need_no_language_option),
		cmocka_unit_test(bad_arguments_and_ranges_get_their_errors),
		cmocka_unit_test(error_callback_runs_once_and_may_query_the_program),
		cmocka_unit_test(tile_runs_its_own_build_or_else_its_parents),
		cmocka_unit_test(host_reads_and_writes_a_variable_of_the_program),
		cmocka_unit_test(command_buffer_replays_the_arguments_that_were_recorded),
	};

	setenv("MICA_THREADS", "2", 1);
	setenv("MICA_TILES", "2", 1);
	return run_opencl_tests(tests, argc, argv);
}
