// SPDX-License-Identifier: MIT
/* Assertions and traps in SPIR-V, from tests/spirv/failures.cl. */
#include "harness/death.h"
#include "harness/level_zero.h"

#define GROUP 64
#define GROUP_COUNT 16
#define ASSERTION \
	"app.cpp:12: main(): global id: [777,0,0], local id: [9,0,0] Assertion `i != which` failed.\n"

/* Return the memory that each item sets to 1. */
static int *append(ze_command_list_handle_t list, const char *name, int failing_item)
{
	ze_kernel_handle_t kernel = kernel_in(make_module(spirv_module("failures")), name);
	int *out = shared_memory(sizeof(int) * GROUP * GROUP_COUNT);

	set_ze_argument(kernel, 0, out);
	set_ze_argument(kernel, 1, failing_item);
	assert_ze(zeKernelSetGroupSize(kernel, GROUP, 1, 1));
	assert_ze(zeCommandListAppendLaunchKernel(list, kernel, GROUPS(GROUP_COUNT), ZE_NO_EVENTS));
	return out;
}

static void an_assertion_in_an_immediate_list_ends_the_program(void **state)
{
	if (must_abort_after_printing(ASSERTION))
		append(synchronous_list(), "asserts", 777);
}

static void an_assertion_in_a_regular_list_ends_the_program(void **state)
{
	ze_command_list_handle_t list = make_list(COMPUTE_GROUP);

	if (!must_abort_after_printing(ASSERTION))
		return;
	append(list, "asserts", 777);
	run_list(list, COMPUTE_GROUP);
}

static void a_trap_ends_the_program(void **state)
{
	if (must_abort_after_printing("traps: global id: [777,0,0] The kernel trapped.\n"))
		append(synchronous_list(), "traps", 777);
}

static void kernels_that_do_not_fail_run_whole(void **state)
{
	const int *asserted = append(synchronous_list(), "asserts", -1);
	const int *trapped = append(synchronous_list(), "traps", -1);

	for (int i = 0; i < GROUP * GROUP_COUNT; i++)
		assert_int_equal(asserted[i] + trapped[i], 2);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ze_test(an_assertion_in_an_immediate_list_ends_the_program),
		ze_test(an_assertion_in_a_regular_list_ends_the_program),
		ze_test(a_trap_ends_the_program),
		ze_test(kernels_that_do_not_fail_run_whole),
	};

	return run_level_zero_tests(tests, argc, argv);
}
