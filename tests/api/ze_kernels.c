// SPDX-License-Identifier: MIT
/* Kernels, their arguments and launches, images and samplers. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/level_zero.h"

static void groups_and_offset_place_every_item(void **state)
{
	ze_kernel_handle_t kernel = make_kernel("locate");
	int(*places)[6][8] = shared_memory(2 * sizeof(*places));

	set_ze_argument(kernel, 0, places);
	assert_ze(zeKernelSetGroupSize(kernel, 4, 2, 1));
	assert_ze(zeKernelSetGlobalOffsetExp(kernel, 10, 20, 30));
	assert_ze(zeCommandListAppendLaunchKernel(synchronous_list(), kernel,
						  &(ze_group_count_t){ 2, 3, 2 }, ZE_NO_EVENTS));
	for (int z = 0; z < 2; z++)
		for (int y = 0; y < 6; y++)
			for (int x = 0; x < 8; x++)
				assert_int_equal(places[z][y][x], 302010 + z * 10000 + y * 100 + x);
}

static void suggested_group_size_divides_the_range(void **state)
{
	ze_kernel_handle_t kernel = make_kernel("locate");
	static const uint32_t ranges[][3] = { { 1 << 20, 1, 1 }, { 1009, 7, 3 }, { 6, 1000, 100 } };

	for (size_t i = 0; i < COUNT_OF(ranges); i++) {
		uint32_t size[3];

		assert_ze(zeKernelSuggestGroupSize(kernel, ranges[i][0], ranges[i][1], ranges[i][2],
						   &size[0], &size[1], &size[2]));
		assert_ze(zeKernelSetGroupSize(kernel, size[0], size[1], size[2]));
		for (int axis = 0; axis < 3; axis++)
			assert_int_equal(ranges[i][axis] % size[axis], 0);
	}
}

static void group_may_be_larger_than_the_kernel_advertises(void **state)
{
	ze_device_compute_properties_t limits = { ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES };
	ze_kernel_properties_t properties = { ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES };
	ze_kernel_handle_t kernel = make_kernel("locate");

	assert_ze(zeKernelGetProperties(kernel, &properties));
	assert_int_equal(properties.maxNumSubgroups * properties.maxSubgroupSize, 1024);
	assert_ze(zeDeviceGetComputeProperties(ze.device, &limits));
	assert_ze(zeKernelSetGroupSize(kernel, limits.maxTotalGroupSize, 1, 1));
}

static void required_sizes_are_reported_and_hold(void **state)
{
	ze_kernel_properties_t properties = { ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES };
	ze_kernel_handle_t kernel = make_kernel("sum_sub_groups");
	int *sums = shared_memory(32 * sizeof(int));
	char text[128], *room = text;
	uint32_t text_size = sizeof(text);
	size_t name_size = 4;

	assert_ze(zeKernelGetProperties(kernel, &properties));
	assert_int_equal(properties.numKernelArgs, 1);
	assert_int_equal(properties.requiredGroupSizeX, 32);
	assert_int_equal(properties.requiredSubgroupSize, 8);
	assert_ze(zeKernelGetSourceAttributes(kernel, &text_size, &room));
	assert_non_null(strstr(text, "reqd_work_group_size(32,1,1)"));
	assert_ze(zeKernelGetName(kernel, &name_size, text));
	assert_string_equal(text, "sum");
	assert_ze_error(zeKernelSetGroupSize(kernel, 16, 1, 1), INVALID_GROUP_SIZE_DIMENSION);
	set_ze_argument(kernel, 0, sums);
	launch_and_wait(kernel, 1, 32);
	for (int i = 0; i < 32; i++)
		assert_int_equal(sums[i], i / 8 * 64 + 28);
}

static void local_memory_structures_and_null_pointers_are_arguments(void **state)
{
	ze_kernel_handle_t reverse = make_kernel("reverse"), unpack = make_kernel("unpack");
	int *values = memcpy(shared_memory(16), (int[]){ 1, 2, 3, 4 }, 16);
	int64_t on_stack = 0, *target = ze_on_card() ? shared_memory(sizeof(*target)) : &on_stack;
	struct {
		char tag;
		int64_t *target;
		short parts[3];
	} record = { 5, target, { 0, 0, 20 } };

	set_ze_argument(reverse, 0, values);
	assert_ze(zeKernelSetArgumentValue(reverse, 1, 2 * sizeof(int), NULL));
	launch_and_wait(reverse, 2, 2);
	assert_memory_equal(values, ((int[]){ 2, 1, 4, 3 }), 16);

	set_ze_argument(unpack, 0, record);
	assert_ze(zeKernelSetArgumentValue(unpack, 1, sizeof(void *), NULL));
	launch_and_wait(unpack, 1, 1);
	assert_int_equal(*target, 1025);
}

static void integer_of_another_width_keeps_its_value(void **state)
{
	ze_kernel_handle_t kernel = make_kernel("add");
	int *sum = shared_memory(sizeof(*sum));

	set_ze_argument(kernel, 0, sum);
	set_ze_argument(kernel, 1, -1);
	set_ze_argument(kernel, 1, (uint8_t)200);
	launch_and_wait(kernel, 1, 1);
	set_ze_argument(kernel, 1, (size_t)3);
	launch_and_wait(kernel, 1, 1);
	assert_int_equal(*sum, 203);
}

static void bad_arguments_and_sizes_are_refused(void **state)
{
	ze_kernel_handle_t kernel = make_kernel("add");
	int64_t wide = INT64_C(1) << 32;

	assert_ze_error(zeKernelSetArgumentValue(kernel, 2, 8, &wide),
			INVALID_KERNEL_ARGUMENT_INDEX);
	assert_ze_error(zeKernelSetArgumentValue(kernel, 1, 8, &wide),
			INVALID_KERNEL_ARGUMENT_SIZE);
	assert_ze_error(zeKernelSetGroupSize(kernel, 0, 1, 1), INVALID_GROUP_SIZE_DIMENSION);
	assert_ze_error(zeKernelSetGroupSize(kernel, 1 << 16, 1 << 16, 1),
			INVALID_GROUP_SIZE_DIMENSION);
	assert_ze_error(zeCommandListAppendLaunchKernel(synchronous_list(), kernel, GROUPS(1),
							ZE_NO_EVENTS),
			INVALID_ARGUMENT);
}

static void indirect_launches_read_their_sizes_when_they_run(void **state)
{
	ze_kernel_handle_t kernels[] = { make_kernel("add"), make_kernel("add") };
	ze_group_count_t *groups = shared_memory(2 * sizeof(*groups));
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP);
	uint32_t *count = shared_memory(sizeof(*count));
	int *values = shared_memory(4 * sizeof(int));

	for (int i = 0; i < 2; i++) {
		set_ze_argument(kernels[i], 0, values);
		set_ze_argument(kernels[i], 1, i ? 10 : 1);
	}
	assert_ze(zeCommandListAppendLaunchKernelIndirect(list, kernels[1], &groups[1],
							  ZE_NO_EVENTS));
	assert_ze(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 2, kernels, count, groups,
								   ZE_NO_EVENTS));
	groups[0] = *GROUPS(3);
	groups[1] = *GROUPS(1);
	*count = 1;
	run_list(list, COMPUTE_GROUP);
	assert_memory_equal(values, ((int[]){ 11, 1, 1, 0 }), 16);
	groups[1] = *GROUPS(2);
	*count = 2;
	run_list(list, COMPUTE_GROUP);
	assert_memory_equal(values, ((int[]){ 32, 22, 2, 0 }), 16);
}

/* In 64 bits, the products of the first two are 0 and of the third 2^64 - 1. */
static const struct {
	ze_group_count_t groups;
	uint32_t size;
} too_many[] = {
	{ { 1u << 31, 1u << 31, 4 }, 1 },
	{ { 1u << 31, 1u << 31, 1 }, 4 },
	{ { UINT32_MAX, 641, 6700417 }, 1 },
};

static ze_kernel_handle_t adding_kernel(int *values, uint32_t size)
{
	ze_kernel_handle_t kernel = make_kernel("add");

	set_ze_argument(kernel, 0, values);
	set_ze_argument(kernel, 1, 1);
	assert_ze(zeKernelSetGroupSize(kernel, size, 1, 1));
	return kernel;
}

static void group_counts_past_the_limit_are_refused_unless_one_is_zero(void **state)
{
	const ze_group_count_t none = { UINT32_MAX, UINT32_MAX, 0 };
	ze_command_list_handle_t lists[] = { synchronous_list(), make_list(COMPUTE_GROUP) };
	int *value = shared_memory(sizeof(int));

	for (size_t i = 0; i < COUNT_OF(too_many); i++) {
		ze_kernel_handle_t kernel = adding_kernel(value, too_many[i].size);
		const ze_group_count_t *groups = &too_many[i].groups;
		ze_event_handle_t done = make_event();

		for (size_t j = 0; j < COUNT_OF(lists); j++)
			assert_ze_error(zeCommandListAppendLaunchKernel(lists[j], kernel, groups,
									ZE_NO_EVENTS),
					INVALID_GLOBAL_WIDTH_DIMENSION);
		assert_ze_error(zeCommandListAppendLaunchCooperativeKernel(lists[0], kernel, groups,
									   ZE_NO_EVENTS),
				INVALID_GLOBAL_WIDTH_DIMENSION);
		assert_ze(zeCommandListAppendLaunchKernel(lists[0], kernel, &none, done, 0, NULL));
		assert_ze(zeEventQueryStatus(done));
	}
	assert_int_equal(*value, 0);
}

static void indirect_counts_past_the_limit_lose_their_queue(void **state)
{
	ze_group_count_t *groups = shared_memory(sizeof(*groups));
	int *value = shared_memory(sizeof(int));

	for (size_t i = 0; i < COUNT_OF(too_many); i++) {
		*groups = too_many[i].groups;
		assert_ze_error(zeCommandListAppendLaunchKernelIndirect(
					make_immediate_list(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS),
					adding_kernel(value, too_many[i].size), groups,
					ZE_NO_EVENTS),
				DEVICE_LOST);
	}
	launch_and_wait(adding_kernel(value, 1), 1, 1);
	assert_int_equal(*value, 1);
}

static void cooperative_groups_all_run_at_once(void **state)
{
	ze_command_list_handle_t list = synchronous_list();
	ze_kernel_handle_t kernel = make_kernel("meet");
	uint32_t *arrived = shared_memory(sizeof(*arrived)), most;

	set_ze_argument(kernel, 0, arrived);
	assert_ze(zeKernelSuggestMaxCooperativeGroupCount(kernel, &most));
	assert_ze(zeCommandListAppendLaunchCooperativeKernel(list, kernel, GROUPS(most),
							     ZE_NO_EVENTS));
	assert_int_equal(*arrived, most);
	assert_ze_error(zeCommandListAppendLaunchCooperativeKernel(list, kernel, GROUPS(most + 1),
								   ZE_NO_EVENTS),
			INVALID_ARGUMENT);
}

static void printf_has_printed_when_each_run_of_a_list_ends(void **state)
{
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP);
	ze_kernel_handle_t kernel = make_kernel("greet");
	int saved = dup(STDOUT_FILENO), capture = memfd_create("output", 0);
	char output[64] = "";

	set_ze_argument(kernel, 0, -3);
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(1), ZE_NO_EVENTS));
	fflush(stdout);
	dup2(capture, STDOUT_FILENO);
	run_list(list, COMPUTE_GROUP);
	run_list(list, COMPUTE_GROUP);
	dup2(saved, STDOUT_FILENO);
	assert_true(pread(capture, output, sizeof(output) - 1, 0) >= 0);
	close(capture);
	close(saved);
	assert_string_equal(output, "hello -3 0.5,2.0\nhello -3 0.5,2.0\n");
}

static ze_image_desc_t image_desc(ze_image_type_t type, ze_image_format_type_t channels,
				  uint32_t width, uint32_t height, uint32_t depth)
{
	return (ze_image_desc_t){ ZE_STRUCTURE_TYPE_IMAGE_DESC,
				  .flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
				  .type = type,
				  .format = { ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, channels,
					      ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
					      ZE_IMAGE_FORMAT_SWIZZLE_B,
					      ZE_IMAGE_FORMAT_SWIZZLE_A },
				  .width = width,
				  .height = height,
				  .depth = depth };
}

static ze_image_handle_t make_image(ze_image_desc_t desc)
{
	ze_image_handle_t image;

	assert_ze(zeImageCreate(ze.context, ze.device, &desc, &image));
	return destroy_later(image, zeImageDestroy);
}

static void sampler_filters_a_swizzled_view(void **state)
{
	ze_sampler_desc_t linear = { ZE_STRUCTURE_TYPE_SAMPLER_DESC, NULL,
				     ZE_SAMPLER_ADDRESS_MODE_REPEAT, ZE_SAMPLER_FILTER_MODE_LINEAR,
				     true };
	ze_image_desc_t desc = image_desc(ZE_IMAGE_TYPE_2D, ZE_IMAGE_FORMAT_TYPE_UNORM, 2, 1, 0);
	static const uint8_t pixels[] = { 255, 0, 0, 0, 255, 255, 0, 0 };
	static const float expected[] = { 0, 0.5f, 1, 1 }, between_the_ends[] = { 1, 0.5f };
	static const float with_constants[] = { 1, 0.5f, 1, 0 };
	ze_image_handle_t image = make_image(desc), view;
	ze_kernel_handle_t kernel = make_kernel("sample");
	float *colour = shared_memory(sizeof(expected));
	ze_sampler_handle_t sampler;

	desc.format.x = ZE_IMAGE_FORMAT_SWIZZLE_B;
	desc.format.z = ZE_IMAGE_FORMAT_SWIZZLE_R;
	desc.format.w = ZE_IMAGE_FORMAT_SWIZZLE_1;
	assert_ze(zeImageViewCreateExp(ze.context, ze.device, &desc, image, &view));
	assert_ze(zeSamplerCreate(ze.context, ze.device, &linear, &sampler));
	assert_ze(zeCommandListAppendImageCopyFromMemory(synchronous_list(), image, pixels, NULL,
							 ZE_NO_EVENTS));
	set_ze_argument(kernel, 0, destroy_later(view, zeImageDestroy));
	set_ze_argument(kernel, 1, destroy_later(sampler, zeSamplerDestroy));
	assert_ze(zeKernelSetArgumentValue(kernel, 2, sizeof(between_the_ends), between_the_ends));
	set_ze_argument(kernel, 3, colour);
	launch_and_wait(kernel, 1, 1);
	for (int i = 0; i < 4; i++)
		assert_float_equal(colour[i], expected[i], 1e-3);

	desc.format.x = ZE_IMAGE_FORMAT_SWIZZLE_1;
	desc.format.w = ZE_IMAGE_FORMAT_SWIZZLE_0;
	assert_ze(zeImageViewCreateExp(ze.context, ze.device, &desc, image, &view));
	set_ze_argument(kernel, 0, destroy_later(view, zeImageDestroy));
	launch_and_wait(kernel, 1, 1);
	for (int i = 0; i < 4; i++)
		assert_float_equal(colour[i], with_constants[i], 1e-3);
}

static void painted_region_survives_copies_between_images(void **state)
{
	ze_image_desc_t desc = image_desc(ZE_IMAGE_TYPE_3D, ZE_IMAGE_FORMAT_TYPE_UINT, 4, 3, 2);
	ze_image_region_t corner = { 2, 1, 1, 2, 2, 1 }, origin = { 0, 0, 0, 2, 2, 1 };
	ze_image_handle_t painted = make_image(desc), copy = make_image(desc);
	ze_command_list_handle_t list = synchronous_list();
	ze_kernel_handle_t kernel = make_kernel("paint");
	ze_event_handle_t done = make_event();
	uint32_t rows[2][3] = { 0 };

	set_ze_argument(kernel, 0, painted);
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){ 4, 3, 2 },
						  ZE_NO_EVENTS));
	assert_ze(zeCommandListAppendImageCopyRegion(list, copy, painted, &origin, &corner,
						     ZE_NO_EVENTS));
	assert_ze(zeCommandListAppendImageCopyToMemoryExt(list, rows, copy, &origin,
							  sizeof(rows[0]), 0, ZE_NO_EVENTS));
	assert_memory_equal(rows,
			    ((uint32_t[]){ 0x09010102, 0x09010103, 0, 0x09010202, 0x09010203, 0 }),
			    sizeof(rows));
	corner.depth = 0;
	assert_ze(zeCommandListAppendImageCopyFromMemory(list, copy, "", &corner, done, 0, NULL));
	assert_ze(zeEventQueryStatus(done));
	corner.depth = 2;
	assert_ze_error(
		zeCommandListAppendImageCopyToMemory(list, rows, copy, &corner, ZE_NO_EVENTS),
		INVALID_ARGUMENT);
	desc.format.layout = ZE_IMAGE_FORMAT_LAYOUT_NV12;
	assert_ze_error(zeImageCreate(ze.context, ze.device, &desc, &copy),
			UNSUPPORTED_IMAGE_FORMAT);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ze_test(groups_and_offset_place_every_item),
		ze_test(suggested_group_size_divides_the_range),
		ze_test(group_may_be_larger_than_the_kernel_advertises),
		ze_test(required_sizes_are_reported_and_hold),
		ze_test(local_memory_structures_and_null_pointers_are_arguments),
		ze_test(integer_of_another_width_keeps_its_value),
		ze_test(bad_arguments_and_sizes_are_refused),
		ze_test(indirect_launches_read_their_sizes_when_they_run),
		ze_test(group_counts_past_the_limit_are_refused_unless_one_is_zero),
		ze_test(indirect_counts_past_the_limit_lose_their_queue),
		ze_test(cooperative_groups_all_run_at_once),
		ze_test(printf_has_printed_when_each_run_of_a_list_ends),
		ze_test(sampler_filters_a_swizzled_view),
		ze_test(painted_region_survives_copies_between_images),
	};

	return run_level_zero_tests(tests, argc, argv);
}
