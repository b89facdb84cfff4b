/* SPDX-License-Identifier: MIT */
/* Calling what only a current loader has, from programs that are built against an older one. */
#ifndef MICA_TESTS_LEVEL_ZERO_CURRENT_H
#define MICA_TESTS_LEVEL_ZERO_CURRENT_H

#include <dlfcn.h>

#include "api/level_zero/current_abi.h"
#include "tests/api/harness/level_zero.h"

static inline void *loader_function(const char *name)
{
	void *function = dlsym(RTLD_DEFAULT, name);

	if (!function)
		fail_msg("the loader lacks %s", name);
	return function;
}

#define CALL(name, ...) ((__typeof__(mica_##name) *)loader_function(#name))(__VA_ARGS__)

static inline ze_command_list_handle_t in_order_list(void)
{
	ze_command_queue_desc_t desc = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
					 .flags = CURRENT_QUEUE_FLAG_IN_ORDER };
	ze_command_list_handle_t list;

	assert_ze(zeCommandListCreateImmediate(ze.context, ze.device, &desc, &list));
	return destroy_later(list, zeCommandListDestroy);
}

static inline ze_kernel_handle_t adder(int *values, int amount)
{
	ze_kernel_handle_t kernel = make_kernel("add");

	set_ze_argument(kernel, 0, values);
	set_ze_argument(kernel, 1, amount);
	return kernel;
}

static inline ze_event_handle_t counter_event(uint32_t flags)
{
	struct current_counter_based_event desc = { CURRENT_STYPE_COUNTER_BASED_EVENT, NULL,
						    flags };
	ze_event_handle_t event;

	assert_ze(CALL(zeEventCounterBasedCreate, ze.context, ze.device, &desc, &event));
	return destroy_later(event, zeEventDestroy);
}

#endif
