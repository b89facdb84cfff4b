// SPDX-License-Identifier: MIT
/* Queries, references, and what the clCreate* calls refuse. */
#include <string.h>

#include "harness/opencl.h"

static void both_extension_lists_agree(void **state)
{
	cl_name_version list[256];
	char text[8192], *rest = text;
	size_t size;

	(void)state;
	assert_cl(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS, sizeof(text), text, NULL));
	assert_cl(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof(list), list,
				  &size));
	for (size_t i = 0; i < size / sizeof(list[0]); i++)
		assert_string_equal(strsep(&rest, " "), list[i].name);
	assert_string_equal(rest, "");
}

static void every_core_device_query_states_and_demands_its_size(void **state)
{
	static char answer[8192];
	size_t size;

	(void)state;
	for (cl_uint name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
	     name++) {
		/* The specification reserves these. */
		if (name > CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT &&
		    name < CL_DEVICE_OPENCL_C_FEATURES)
			continue;
		assert_cl(clGetDeviceInfo(cl.device, name, 0, NULL, &size));
		assert_in_range(size, 0, sizeof(answer));
		assert_cl(clGetDeviceInfo(cl.device, name, size, answer, NULL));
		if (size)
			assert_cl_error(clGetDeviceInfo(cl.device, name, size - 1, answer, NULL),
					CL_INVALID_VALUE);
	}
	assert_cl_error(clGetDeviceInfo(cl.device, 0, 0, NULL, &size), CL_INVALID_VALUE);
}

static void released_object_can_be_retained_through_a_query(void **state)
{
	cl_command_queue queue = open_queue(0);
	cl_event event;

	(void)state;
	assert_cl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
	assert_cl(clReleaseCommandQueue(queue));
	assert_cl_error(clReleaseCommandQueue(queue), CL_INVALID_COMMAND_QUEUE);
	assert_ptr_equal(query(cl_command_queue, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE),
			 queue);
	assert_cl(clRetainCommandQueue(queue));
	assert_cl(clReleaseEvent(event));
	assert_cl(clFinish(queue));
	assert_int_equal(query(cl_uint, clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT), 1);
	assert_cl(clReleaseCommandQueue(queue));
}

static void queue_keeps_good_properties_and_refuses_bad_ones(void **state)
{
	static const struct {
		cl_int status;
		cl_queue_properties list[5];
	} cases[] = {
		{ CL_INVALID_VALUE, { CL_QUEUE_CONTEXT, 1 } },
		{ CL_INVALID_VALUE, { CL_QUEUE_PROPERTIES, 1 << 20 } },
		{ CL_INVALID_VALUE, { CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0 } },
		{ CL_INVALID_VALUE, { CL_QUEUE_PRIORITY_KHR, 3 } },
		{ CL_INVALID_VALUE, { CL_QUEUE_SIZE, 16 } },
		{ CL_INVALID_QUEUE_PROPERTIES,
		  { CL_QUEUE_PROPERTIES,
		    CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE } },
	};
	const cl_queue_properties good[] = { CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PRIORITY_KHR,
					     CL_QUEUE_PRIORITY_HIGH_KHR, 0 };
	cl_command_queue queue =
		create_checked(clCreateCommandQueueWithProperties, cl.context, cl.device, good);
	cl_queue_properties kept[COUNT_OF(good)];

	(void)state;
	assert_cl(
		clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof(kept), kept, NULL));
	assert_memory_equal(kept, good, sizeof(good));
	clReleaseCommandQueue(queue);
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_create_fails(cases[i].status, clCreateCommandQueueWithProperties, cl.context,
				    cl.device, cases[i].list);
}

static void bad_images_get_their_errors(void **state)
{
	static const struct {
		cl_int status;
		cl_image_format format;
		cl_image_desc desc; /* type, width, height, depth, layers, pitches, levels */
	} cases[] = {
		{ CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
		  { CL_RGB, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE1D, 1 } },
		{ CL_IMAGE_FORMAT_NOT_SUPPORTED,
		  { CL_DEPTH, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE1D, 1 } },
		{ CL_INVALID_IMAGE_DESCRIPTOR, { CL_R, CL_FLOAT }, { CL_MEM_OBJECT_BUFFER, 1 } },
		{ CL_INVALID_IMAGE_DESCRIPTOR,
		  { CL_R, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE1D_BUFFER, 1 } },
		{ CL_INVALID_IMAGE_SIZE, { CL_R, CL_FLOAT }, { CL_MEM_OBJECT_IMAGE2D, 1, 0 } },
		{ CL_INVALID_IMAGE_SIZE,
		  { CL_R, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE3D, 1, 1, 1ul << 32 } },
		{ CL_INVALID_IMAGE_DESCRIPTOR,
		  { CL_R, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 4 } },
		{ CL_INVALID_IMAGE_DESCRIPTOR,
		  { CL_R, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 9 } },
		{ CL_INVALID_IMAGE_DESCRIPTOR,
		  { CL_R, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 1ul << 63 } },
		{ CL_INVALID_IMAGE_DESCRIPTOR,
		  { CL_R, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE3D, 2, 2, 2, 0, 8, 8 } },
		{ CL_INVALID_IMAGE_DESCRIPTOR,
		  { CL_R, CL_FLOAT },
		  { CL_MEM_OBJECT_IMAGE1D, 1, 0, 0, 0, 0, 0, 2 } },
	};
	float pixels[16];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_create_fails(cases[i].status, clCreateImage, cl.context, CL_MEM_USE_HOST_PTR,
				    &cases[i].format, &cases[i].desc, pixels);
	assert_create_fails(CL_INVALID_VALUE, clCreateSampler, cl.context, CL_TRUE,
			    CL_FILTER_LINEAR, CL_FILTER_LINEAR);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_extension_lists_agree),
		cmocka_unit_test(every_core_device_query_states_and_demands_its_size),
		cmocka_unit_test(released_object_can_be_retained_through_a_query),
		cmocka_unit_test(queue_keeps_good_properties_and_refuses_bad_ones),
		cmocka_unit_test(bad_images_get_their_errors),
	};

	return run_opencl_tests(tests, argc, argv);
}
