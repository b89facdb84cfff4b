// SPDX-License-Identifier: MIT
/* The SPIR-V front end, which both APIs share. */
#include "tests/api/harness/level_zero.h"

#define HEADER_BYTES 20

struct constants {
	uint64_t whole, doubled;
	double real;
	uint32_t flag;
	uint16_t half;
	uint8_t byte;
};

static void assert_constants(const ze_module_constants_t *given, struct constants expected,
			     uint32_t group_size)
{
	ze_kernel_properties_t properties = { ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES };
	struct constants *results = shared_memory(sizeof(*results));
	ze_module_desc_t desc = spirv_module("constants");
	ze_kernel_handle_t kernel;

	desc.pConstants = given;
	kernel = kernel_in(make_module(desc), "constants");
	assert_ze(zeKernelGetProperties(kernel, &properties));
	assert_int_equal(properties.requiredGroupSizeX, group_size);
	set_ze_argument(kernel, 0, results);
	launch_and_wait(kernel, 1, group_size);
	assert_memory_equal(results, &expected, offsetof(struct constants, byte) + 1);
}

static void constants_of_every_size_are_specialised(void **state)
{
	struct constants chosen = { UINT64_C(1) << 40, UINT64_C(1) << 41, -0.25, 1, 0xfedc, 0x80 };
	const void *values[] = { &(bool){ true }, &chosen.byte,	    &chosen.half, &chosen.whole,
				 &chosen.real,	  &(uint32_t){ 8 }, "unused" };

	assert_constants(NULL, (struct constants){ 4, 8, 5, 0, 3, 2 }, 1);
	assert_constants(
		&(ze_module_constants_t){ 7, (uint32_t[]){ 1, 2, 3, 4, 5, 6, 99 }, values }, chosen,
		8);
}

static void rare_instructions_give_the_specified_results(void **state)
{
	ze_kernel_handle_t kernel =
		kernel_in(make_module(spirv_module("instructions")), "instructions");
	const uint32_t x = 0xffff80fe, y = 0x00810203;
	const int32_t dot = -2 * 3 + -128 * 2 + -1 * 0x81;
	const uint32_t expected[] = {
		1, /* the carry of x + y */
		1, /* the borrow of y - x */
		(uint64_t)x * y >> 32,
		(uint64_t)((int64_t)(int32_t)x * y) >> 32,
		x * y,
		dot,
		UINT32_MAX, /* a dot product added to x */
		-5, /* from the seventh word to the second */
		1,
		y,
		dot,
		1,
	};
	uint32_t *results = shared_memory(sizeof(expected));

	set_ze_argument(kernel, 0, results);
	set_ze_argument(kernel, 1, x);
	set_ze_argument(kernel, 2, y);
	launch_and_wait(kernel, 1, 1);
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(results[i], expected[i]);
}

static void builtins_keep_their_meaning(void **state)
{
	ze_kernel_handle_t kernel = kernel_in(make_module(spirv_module("builtins")), "builtins");
	static const int32_t input[] = { -1, 2, 30, 400 };
	static const int64_t expected[] = {
		400, 10, 0, -65534, 127, 1, -1, 27, 3, 10, 29, -2, 1600
	};
	int64_t *results = shared_memory(sizeof(expected));

	set_ze_argument(kernel, 0, results);
	set_ze_argument(kernel, 1, &input[0]);
	launch_and_wait(kernel, 1, 1);
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_int_equal(results[i], expected[i]);
}

static void kernel_in_the_style_of_sycl_runs(void **state)
{
	ze_kernel_handle_t kernel = kernel_in(make_module(spirv_module("sycl")), "_ZTS3sum");
	struct {
		float *sum, factor;
	} lambda = { shared_memory(sizeof(float)), 0.5f };

	set_ze_argument(kernel, 0, lambda);
	launch_and_wait(kernel, 4, 25);
	assert_float_equal(*lambda.sum, 0.5 * 99 * 100 / 2, 0);
}

static ze_kernel_handle_t dpcpp_kernel(const char *name, void *argument)
{
	ze_kernel_handle_t kernel = kernel_in(make_module(spirv_module("dpcpp")), name);

	set_ze_argument(kernel, 0, argument);
	return kernel;
}

static void builtin_variables_are_read_through_any_address(void **state)
{
	uint64_t *results = shared_memory(20 * sizeof(*results));

	launch_and_wait(dpcpp_kernel("addresses", results), 2, 10);
	for (int i = 0; i < 20; i++)
		assert_int_equal(results[i], i % 2 ? 0 : 1);
}

static void variable_has_the_name_that_is_given_for_the_host(void **state)
{
	ze_module_handle_t module = make_module(spirv_module("dpcpp"));
	ze_kernel_handle_t kernel = kernel_in(module, "count");
	uint64_t *before = shared_memory(sizeof(*before)), *counter;

	assert_ze(zeModuleGetGlobalPointer(module, "_Z7counter", NULL, (void **)&counter));
	set_ze_argument(kernel, 0, before);
	launch_and_wait(kernel, 1, 1);
	assert_int_equal(*before, 8);
	assert_int_equal(*counter, 9);
}

static void barrier_across_the_device_holds_every_group(void **state)
{
	ze_kernel_handle_t kernel = dpcpp_kernel("exchange", NULL);
	ze_command_list_handle_t list = synchronous_list();
	const uint32_t size = 24;
	uint64_t *values;
	uint32_t groups;

	assert_ze(zeKernelSetGroupSize(kernel, size, 1, 1));
	assert_ze(zeKernelSuggestMaxCooperativeGroupCount(kernel, &groups));
	values = shared_memory(groups * size * sizeof(*values));
	for (uint32_t i = 0; i < groups * size; i++)
		values[i] = i;
	set_ze_argument(kernel, 0, values);
	for (int round = 0; round < 3; round++)
		assert_ze(zeCommandListAppendLaunchCooperativeKernel(list, kernel, GROUPS(groups),
								     ZE_NO_EVENTS));
	for (uint32_t i = 0; i < groups * size; i++)
		assert_int_equal(values[i], groups * size - 1 - i);
}

static void groups_fold_products_and_bits(void **state)
{
	const uint32_t size = 40;
	uint64_t *values = shared_memory(size * sizeof(*values)), bits = 0, product = 1;

	for (uint32_t i = 0; i < size; i++)
		bits ^= values[i] = 2 * i * i + 3;
	launch_and_wait(dpcpp_kernel("fold", values), 1, size);
	for (uint32_t i = 0; i < size; i++) {
		product *= 2 * i * i + 3;
		assert_int_equal(values[i], product + bits);
	}
}

static void atomics_work_on_halves(void **state)
{
	const uint16_t one_and_a_half = 0x3e00, thirty_two = 0x5000, sixty_three = 0x53e0;
	uint16_t *values = shared_memory(4 * sizeof(*values));

	values[3] = one_and_a_half;
	launch_and_wait(dpcpp_kernel("halves", values), 4, 16);
	assert_memory_equal(values, ((uint16_t[]){ thirty_two, sixty_three, one_and_a_half }), 6);
}

static void items_call_the_functions_that_the_host_points_to(void **state)
{
	ze_module_handle_t module = make_module(spirv_module("pointers"));
	ze_kernel_handle_t kernel = kernel_in(module, "apply");
	int *values = shared_memory(20 * sizeof(*values));
	void **steps = shared_memory(2 * sizeof(*steps));

	assert_ze_error(zeModuleGetFunctionPointer(module, "apply", steps), INVALID_FUNCTION_NAME);
	assert_ze(zeModuleGetFunctionPointer(module, "negate", &steps[0]));
	assert_ze(zeModuleGetFunctionPointer(module, "twice", &steps[1]));
	for (int i = 0; i < 20; i++)
		values[i] = i;
	set_ze_argument(kernel, 0, values);
	set_ze_argument(kernel, 1, steps);
	launch_and_wait(kernel, 1, 20);
	for (int i = 0; i < 20; i++)
		assert_int_equal(values[i], i % 2 ? i * i * i * i : -i);
}

/* A crash of mica-cc is a failed build too, but its log does not start with a diagnosis. */
static void assert_diagnosed(const char *log)
{
	if (!strstr(log, "error: ") || strstr(log, "mica-cc"))
		fail_msg("the log does not name the cause: %s", log);
}

static void truncated_module_gives_a_log(void **state)
{
	ze_module_desc_t desc = spirv_module("constants");
	const size_t size = desc.inputSize;
	const size_t lengths[] = { 3,	     HEADER_BYTES - 4, HEADER_BYTES, size / 8 * 4,
				   size - 8, size - 4,	       size - 1 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		ze_module_handle_t module;
		const char *log;

		desc.inputSize = lengths[i];
		assert_ze_error(try_module(&desc, &module, &log), MODULE_BUILD_FAILURE);
		assert_diagnosed(log);
	}
}

static void damaged_module_builds_or_gives_a_log(void **state)
{
	static const char *const names[] = { "instructions", "sycl", "constants", "dpcpp" };
	const int rounds = atoi(getenv("MICA_TEST_ROUNDS") ?: "45");
	unsigned int seed = 1;

	for (int round = 0; round < rounds; round++) {
		ze_module_desc_t desc = spirv_module(names[round % COUNT_OF(names)]);
		uint32_t *word =
			(uint32_t *)desc.pInputModule + rand_r(&seed) % (desc.inputSize / 4);
		ze_module_handle_t module;
		const char *log;

		*word ^= 1u << (rand_r(&seed) % 2 ? rand_r(&seed) % 4 : rand_r(&seed) % 32);
		if (try_module(&desc, &module, &log))
			assert_diagnosed(log);
		level_zero_clean_up(state);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ze_test(constants_of_every_size_are_specialised),
		ze_test(rare_instructions_give_the_specified_results),
		ze_test(builtins_keep_their_meaning),
		ze_test(kernel_in_the_style_of_sycl_runs),
		ze_test(builtin_variables_are_read_through_any_address),
		ze_test(variable_has_the_name_that_is_given_for_the_host),
		ze_test(barrier_across_the_device_holds_every_group),
		ze_test(groups_fold_products_and_bits),
		ze_test(atomics_work_on_halves),
		ze_test(items_call_the_functions_that_the_host_points_to),
		ze_test(truncated_module_gives_a_log),
		ze_test(damaged_module_builds_or_gives_a_log),
	};

	return run_level_zero_tests(tests, argc, argv);
}
