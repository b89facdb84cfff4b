// SPDX-License-Identifier: MIT
/* Launches of a kernel whose memory argument the application has released since it set it. */
#include <string.h>

#include "tests/api/harness/opencl.h"

static const char source[] =
	"kernel void add(global int *to, global int *from) { *to += *from; }\n"
	"kernel void look(global int *to, read_only image1d_t from) { *to = get_image_width(from); }";

static void CL_CALLBACK note_destruction(cl_mem memory, void *destroyed)
{
	*(bool *)destroyed = true;
}

static void assert_refused(cl_kernel kernel)
{
	assert_cl_error(clEnqueueTask(cl.queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
	assert_non_null(strstr(cl.message, "argument 1 of"));
	assert_non_null(strstr(cl.message, "has been released"));
}

static void launch_is_refused_until_the_argument_is_set_again(void **state)
{
	cl_kernel kernel = build_kernel(source, NULL, "add"), clone;
	cl_mem sum = make_buffer(sizeof(cl_int), NULL), term = make_buffer(sizeof(cl_int), NULL);
	bool destroyed = false;

	set_argument(kernel, 0, sum);
	set_argument(kernel, 1, term);
	clone = create_checked(clCloneKernel, kernel);
	assert_cl(clSetMemObjectDestructorCallback(term, note_destruction, &destroyed));
	assert_cl(clReleaseMemObject(term));
	assert_true(destroyed);
	/* An allocator would give this one the place of the last. */
	term = make_buffer(sizeof(cl_int), &(cl_int){ 5 });
	assert_refused(kernel);

	set_argument(kernel, 1, term);
	run_kernel(kernel, 1, 1);
	assert_int_equal(first_word(sum), 5);
	assert_cl(clReleaseKernel(kernel));
	assert_refused(clone);

	assert_cl(clReleaseMemObject(term));
	assert_cl(clReleaseMemObject(sum));
	assert_cl(clReleaseKernel(clone));
}

static void released_image_is_refused(void **state)
{
	const cl_image_format format = { CL_R, CL_FLOAT };
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE1D, 4 };
	cl_mem image = create_checked(clCreateImage, cl.context, 0, &format, &desc, NULL);
	cl_kernel kernel = build_kernel(source, NULL, "look");

	set_argument(kernel, 0, (cl_mem)NULL);
	set_argument(kernel, 1, image);
	assert_cl(clReleaseMemObject(image));
	assert_refused(kernel);
	assert_cl(clReleaseKernel(kernel));
}

static void buffer_that_an_earlier_command_keeps_is_still_usable(void **state)
{
	cl_kernel kernel = build_kernel(source, NULL, "add");
	cl_event gate = create_checked(clCreateUserEvent, cl.context);
	cl_mem sum = make_buffer(sizeof(cl_int), NULL);
	cl_mem term = make_buffer(sizeof(cl_int), &(cl_int){ 5 });

	set_argument(kernel, 0, sum);
	set_argument(kernel, 1, term);
	assert_cl(clEnqueueTask(cl.queue, kernel, 1, &gate, NULL));
	assert_cl(clReleaseMemObject(term));
	assert_cl(clEnqueueTask(cl.queue, kernel, NO_EVENTS));
	assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
	assert_int_equal(first_word(sum), 10);

	assert_cl(clReleaseEvent(gate));
	assert_cl(clReleaseMemObject(sum));
	assert_cl(clReleaseKernel(kernel));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(launch_is_refused_until_the_argument_is_set_again),
		cmocka_unit_test(released_image_is_refused),
		cmocka_unit_test(buffer_that_an_earlier_command_keeps_is_still_usable),
	};

	return run_opencl_tests(tests, argc, argv);
}
