/* SPDX-License-Identifier: MIT */
/*
 * What Level Zero API tests share: the loader with its validation layer on, one context, and short
 * forms of the calls that a test makes on its way to what it checks. Each fails the test on error.
 * What these make is destroyed after the test, in reverse order.
 */
#ifndef MICA_TESTS_API_HARNESS_LEVEL_ZERO_H
#define MICA_TESTS_API_HARNESS_LEVEL_ZERO_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <level_zero/ze_api.h>

#ifndef COUNT_OF
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define FOREVER UINT64_MAX
/* Long enough for work that could run to have run, as a timeout in nanoseconds. */
#define A_MOMENT 20000000
/* The last three parameters of a command. */
#define ZE_NO_EVENTS NULL, 0, NULL

enum {
	COMPUTE_GROUP,
	COPY_GROUP
};

extern struct level_zero_fixture {
	ze_driver_handle_t driver;
	ze_device_handle_t device;
	ze_context_handle_t context;
} ze;

int level_zero_setup(void **state);
int level_zero_teardown(void **state);
int level_zero_clean_up(void **state);

#define ze_test(name) cmocka_unit_test_teardown(name, level_zero_clean_up)
/* The body of main(), for an array of ze_test(). A first argument picks tests by glob. */
#define run_level_zero_tests(tests, argc, argv)                    \
	((argc) > 1 ? cmocka_set_test_filter((argv)[1]) : (void)0, \
	 cmocka_run_group_tests(tests, level_zero_setup, level_zero_teardown))

void check_ze_result(ze_result_t result, ze_result_t expected, const char *call, const char *file,
		     int line);
#define assert_ze_result(call, expected) \
	check_ze_result(call, ZE_RESULT_##expected, #call, __FILE__, __LINE__)
#define assert_ze_error(call, expected) assert_ze_result(call, ERROR_##expected)
#define assert_ze(call) assert_ze_result(call, SUCCESS)

/* Whether the device is a card, as under `make test-card`. The second then skips the case. */
bool ze_on_card(void);
void ze_need_cpu(void);

/* Have @destroy called on @handle after the test, and return @handle. */
void *destroy_later(void *handle, void *destroy);

/* Zeroed shared memory. */
void *shared_memory(size_t size);
void *device_memory(size_t size);
ze_command_queue_handle_t make_queue(uint32_t group);
ze_command_list_handle_t make_list(uint32_t group);
ze_command_list_handle_t make_immediate_list(ze_command_queue_mode_t mode);
/* Every append to it has ended when it returns. */
ze_command_list_handle_t synchronous_list(void);
ze_event_pool_handle_t make_pool(ze_event_pool_flags_t flags, uint32_t count);
ze_event_handle_t event_in(ze_event_pool_handle_t pool, uint32_t index);
/* In a pool of its own, with timestamps. */
ze_event_handle_t make_event(void);
/* Close @list, run it on a new queue of @group, and wait for it. */
void run_list(ze_command_list_handle_t list, uint32_t group);

/* The module built from tests/spirv/@name, as an input. */
ze_module_desc_t spirv_module(const char *name);
ze_module_desc_t native_module(const char *name);
/* Return zeModuleCreate's result. @log lasts until the next call. */
ze_result_t try_module(const ze_module_desc_t *desc, ze_module_handle_t *module, const char **log);
ze_module_handle_t make_module(ze_module_desc_t desc);
ze_kernel_handle_t kernel_in(ze_module_handle_t module, const char *name);
/* From tests/spirv/kernels.cl. */
ze_kernel_handle_t make_kernel(const char *name);

#define set_ze_argument(kernel, index, value)                                                 \
	do {                                                                                  \
		__auto_type value_ = value;                                                   \
		assert_ze(zeKernelSetArgumentValue(kernel, index, sizeof(__typeof__(value_)), \
						   &value_));                                 \
	} while (0)
#define GROUPS(count) (&(ze_group_count_t){ count, 1, 1 })

/* Run @groups of @size items to their end. */
void launch_and_wait(ze_kernel_handle_t kernel, uint32_t groups, uint32_t size);

/*
 * Run the test called @name in a new process of this program, with NAME=VALUE @settings up to a NULL
 * in its environment, and fail if it does. There, in_child() is true.
 */
void run_in_child(const char *name, const char *const *settings);
bool in_child(void);
/* The same in two steps. */
int start_child(const char *name, const char *const *settings);
void finish_child(int pid);

#endif
