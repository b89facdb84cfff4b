// SPDX-License-Identifier: MIT
/* cl_khr_command_buffer_mutable_dispatch 0.9.5. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/opencl.h"

#define ITEMS 64
#define STATE_FINALIZED 2
#define COMMAND_BUFFER_ASSERTS 0x12B7
#define DISPATCH_ASSERTS 0x12B8

/* As in the registry. The oldest supported headers have an earlier form. */
struct config {
	cl_mutable_command_khr command;
	cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
	const cl_mutable_dispatch_arg_khr *args, *svm_args;
	const cl_mutable_dispatch_exec_info_khr *exec_infos;
	const size_t *offset, *global, *local;
};

#define CALL(name, ...) ((name##_fn)extension_function(#name))(__VA_ARGS__)
#define ARGUMENT(index, variable) { index, sizeof(variable), &(variable) }

/* If the two buffers are one, the second statement sees the first. */
static const char source[] =
	"kernel void k(global int *a, global int *b, int n) {"
	"  int i = get_global_id(0); b[i] = 1; a[i] += n; a[i] += b[i] * get_local_size(0); }";

static cl_command_buffer_khr commands;
static cl_kernel kernel;
static cl_mem a, b;

static void begin(cl_bitfield flags)
{
	const cl_command_buffer_properties_khr properties[] = { CL_COMMAND_BUFFER_FLAGS_KHR, flags,
								0 };
	clCreateCommandBufferKHR_fn create = extension_function("clCreateCommandBufferKHR");

	need_cpu();
	assert_true(has_extension("cl_khr_command_buffer_mutable_dispatch"));
	commands = create_checked(create, 1, &cl.queue, properties);
	kernel = build_kernel(source, "-cl-std=CL3.0", "k");
	a = make_buffer(ITEMS * sizeof(cl_int), NULL);
	b = make_buffer(ITEMS * sizeof(cl_int), NULL);
	set_argument(kernel, 0, a);
	set_argument(kernel, 1, b);
}

static void end(void)
{
	assert_cl(CALL(clReleaseCommandBufferKHR, commands));
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(a));
	assert_cl(clReleaseMemObject(b));
}

/* All items, in groups of 16. */
static cl_mutable_command_khr record(const cl_properties *properties)
{
	const size_t global = ITEMS, local = 16;
	cl_mutable_command_khr command;

	assert_cl(CALL(clCommandNDRangeKernelKHR, commands, NULL, properties, kernel, 1, NULL,
		       &global, &local, 0, NULL, NULL, &command));
	return command;
}

/* @second may be NULL. */
static cl_int update(const struct config *first, const struct config *second)
{
	cl_int (*call)(cl_command_buffer_khr, cl_uint, const cl_uint *, const void **) =
		extension_function("clUpdateMutableCommandsKHR");

	return call(commands, second ? 2 : 1, (cl_uint[]){ 0, 0 },
		    (const void *[]){ first, second });
}

/* One replay on zeros must leave @value in the items of a from @first up to @end, and no others. */
static void assert_replay_gives(cl_int value, int first, int end)
{
	cl_int words[ITEMS] = { 0 };

	assert_cl(clEnqueueWriteBuffer(cl.queue, a, CL_TRUE, 0, sizeof(words), words, NO_EVENTS));
	assert_cl(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands, NO_EVENTS));
	read_buffer(a, words, sizeof(words));
	for (int i = 0; i < ITEMS; i++)
		assert_int_equal(words[i], i >= first && i < end ? value : 0);
}

static void update_that_breaks_the_guard_gets_other_code(void **state)
{
	const size_t offset = 3, global = 35, local = 7;
	const cl_int five = 5;
	const cl_mutable_dispatch_arg_khr arguments[] = { ARGUMENT(1, a), ARGUMENT(2, five) };
	clGetMutableCommandInfoKHR_fn info = extension_function("clGetMutableCommandInfoKHR");
	cl_mutable_command_khr command;

	begin(CL_COMMAND_BUFFER_MUTABLE_KHR);
	set_argument(kernel, 2, 100);
	command = record(NULL);
	assert_cl(CALL(clFinalizeCommandBufferKHR, commands));
	for (int round = 0; round < 30; round++)
		assert_replay_gives(100 + 16, 0, ITEMS);
	/* Only the two together have uniform groups again. */
	assert_cl(update(&(struct config){ command, 2, .args = arguments, .global = &global },
			 &(struct config){ command, .offset = &offset, .local = &local }));
	assert_replay_gives(6 + 6 * 7, 3, 38);
	assert_int_equal(query(size_t, info, command, CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR),
			 35);
	assert_ptr_equal(query(cl_kernel, info, command, CL_MUTABLE_DISPATCH_KERNEL_KHR), kernel);
	/* The kernel's own arguments have stayed. */
	run_kernel(kernel, 1, 1);
	assert_int_equal(first_word(a), 101);
	end();
	assert_cl_error(info(command, CL_MUTABLE_DISPATCH_KERNEL_KHR, 0, NULL, NULL),
			CL_INVALID_MUTABLE_COMMAND_KHR);
}

static void pending_replay_keeps_what_it_was_enqueued_with(void **state)
{
	const cl_int thousand = 1000;
	const cl_mutable_dispatch_arg_khr argument = ARGUMENT(2, thousand);
	cl_mutable_command_khr second;
	cl_event gate;

	begin(CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
	gate = create_checked(clCreateUserEvent, cl.context);
	set_argument(kernel, 2, 100);
	record(NULL);
	second = record(NULL);
	assert_cl(CALL(clFinalizeCommandBufferKHR, commands));
	assert_cl(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands, 1, &gate, NULL));
	assert_cl(update(&(struct config){ second, 1, .args = &argument }, NULL));
	assert_cl(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands, NO_EVENTS));
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_int_equal(first_word(a), 3 * 116 + 1016);
	assert_cl(clReleaseEvent(gate));
	end();
}

static void refused_update_changes_nothing(void **state)
{
	const cl_properties only_arguments[] = { CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
						 CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, 0 };
	const size_t zero = 0, uneven = 7;
	const cl_int five = 5;
	const cl_mutable_dispatch_arg_khr argument = ARGUMENT(2, five), beyond = ARGUMENT(3, five);
	cl_mutable_command_khr loose, fixed;
	struct config good;

	begin(CL_COMMAND_BUFFER_MUTABLE_KHR);
	set_argument(kernel, 2, 100);
	fixed = record(only_arguments);
	loose = record(NULL);
	good = (struct config){ fixed, 1, .args = &argument };
	assert_cl_error(update(&good, NULL), CL_INVALID_OPERATION);
	assert_cl(CALL(clFinalizeCommandBufferKHR, commands));

	const struct {
		struct config config;
		cl_int error;
	} cases[] = {
		{ { NULL }, CL_INVALID_MUTABLE_COMMAND_KHR },
		{ { loose, 1 }, CL_INVALID_VALUE },
		{ { loose, 1, .args = &beyond }, CL_INVALID_ARG_INDEX },
		{ { loose, .work_dim = 2 }, CL_INVALID_OPERATION },
		{ { loose, .local = &zero }, CL_INVALID_WORK_GROUP_SIZE },
		{ { loose, .local = &uneven }, CL_INVALID_OPERATION },
		{ { fixed, .offset = &zero }, CL_INVALID_OPERATION },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_cl_error(update(&good, &cases[i].config), cases[i].error);
	assert_replay_gives(2 * 116, 0, ITEMS);
	assert_cl(update(&(struct config){ fixed }, &(struct config){ loose }));
	assert_replay_gives(2 * 116, 0, ITEMS);
	end();
}

static void only_a_mutable_buffer_can_be_updated(void **state)
{
	struct config config = { 0 };

	begin(0);
	set_argument(kernel, 2, 1);
	config.command = record(NULL);
	assert_cl(CALL(clFinalizeCommandBufferKHR, commands));
	assert_cl_error(update(&config, NULL), CL_INVALID_OPERATION);
	assert_replay_gives(17, 0, ITEMS);
	end();
}

static void arguments_may_be_set_after_the_recording(void **state)
{
	const cl_int five = 5;
	const cl_mutable_dispatch_arg_khr argument = ARGUMENT(2, five);
	struct config config = { NULL, 1, .args = &argument };
	clGetCommandBufferInfoKHR_fn info = extension_function("clGetCommandBufferInfoKHR");

	begin(CL_COMMAND_BUFFER_MUTABLE_KHR);
	config.command = record(NULL);
	assert_cl(CALL(clFinalizeCommandBufferKHR, commands));
	assert_int_equal(query(cl_uint, info, commands, CL_COMMAND_BUFFER_STATE_KHR),
			 STATE_FINALIZED);
	assert_cl_error(CALL(clEnqueueCommandBufferKHR, 0, NULL, commands, NO_EVENTS),
			CL_INVALID_OPERATION);
	assert_cl(update(&config, NULL));
	assert_replay_gives(5 + 16, 0, ITEMS);
	end();
}

static void CL_CALLBACK note_end(cl_mem buffer, void *ended)
{
	*(atomic_bool *)ended = true;
}

/* The first update completes a launch that lacked an argument, and the second changes a whole one. */
static void launch_keeps_a_released_buffer_across_updates(void **state)
{
	static atomic_bool ended;
	cl_int n;
	const cl_mutable_dispatch_arg_khr argument = ARGUMENT(2, n), other = ARGUMENT(1, b);
	struct config config = { NULL, 1, .args = &argument };
	cl_mem released;

	begin(CL_COMMAND_BUFFER_MUTABLE_KHR);
	released = make_buffer(ITEMS * sizeof(cl_int), NULL);
	assert_cl(clSetMemObjectDestructorCallback(released, note_end, &ended));
	set_argument(kernel, 1, released);
	config.command = record(NULL);
	assert_cl(CALL(clFinalizeCommandBufferKHR, commands));
	assert_cl(clReleaseMemObject(released));
	for (n = 1; n <= 2; n++) {
		assert_cl(update(&config, NULL));
		assert_replay_gives(n + 16, 0, ITEMS);
		assert_false(ended);
	}
	config.args = &other;
	assert_cl(update(&config, NULL));
	for (int ms = 0; ms < 10000 && !ended; ms++)
		usleep(1000);
	assert_true(ended);
	end();
}

static atomic_bool stop_updating;

static void *update_nothing(void *command)
{
	while (!stop_updating && !update(&(struct config){ command }, NULL))
		;
	return NULL;
}

static void update_on_another_thread_undoes_none(void **state)
{
	clGetMutableCommandInfoKHR_fn info = extension_function("clGetMutableCommandInfoKHR");
	cl_mutable_command_khr command;
	pthread_t thread;
	int undone = 0;

	begin(CL_COMMAND_BUFFER_MUTABLE_KHR);
	set_argument(kernel, 2, 1);
	command = record(NULL);
	assert_cl(CALL(clFinalizeCommandBufferKHR, commands));
	assert_int_equal(pthread_create(&thread, NULL, update_nothing, command), 0);
	for (size_t offset = 1; offset <= 200; offset++) {
		assert_cl(update(&(struct config){ command, .offset = &offset }, NULL));
		usleep(100);
		undone += query(size_t, info, command,
				CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR) != offset;
	}
	stop_updating = true;
	pthread_join(thread, NULL);
	assert_int_equal(undone, 0);
	end();
}

static void unknown_assertions_are_refused(void **state)
{
	const cl_properties for_all[] = { COMMAND_BUFFER_ASSERTS, 2, 0 };
	const cl_properties for_one[] = { DISPATCH_ASSERTS, 2, 0 };
	clCreateCommandBufferKHR_fn create = extension_function("clCreateCommandBufferKHR");
	const size_t one = 1;

	begin(CL_COMMAND_BUFFER_MUTABLE_KHR);
	set_argument(kernel, 2, 1);
	assert_create_fails(CL_INVALID_VALUE, create, 1, &cl.queue, for_all);
	assert_cl_error(CALL(clCommandNDRangeKernelKHR, commands, NULL, for_one, kernel, 1, NULL,
			     &one, &one, 0, NULL, NULL, NULL),
			CL_INVALID_VALUE);
	end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(update_that_breaks_the_guard_gets_other_code),
		cmocka_unit_test(pending_replay_keeps_what_it_was_enqueued_with),
		cmocka_unit_test(refused_update_changes_nothing),
		cmocka_unit_test(only_a_mutable_buffer_can_be_updated),
		cmocka_unit_test(arguments_may_be_set_after_the_recording),
		cmocka_unit_test(launch_keeps_a_released_buffer_across_updates),
		cmocka_unit_test(update_on_another_thread_undoes_none),
		cmocka_unit_test(unknown_assertions_are_refused),
	};

	setenv("MICA_SPECIALISE", "always", 0);
	return run_opencl_tests(tests, argc, argv);
}
