// SPDX-License-Identifier: MIT
/* The commands that launch kernels. */
#include <stdlib.h>

#include "api/level_zero/mutable_list.h"

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
				 const ze_group_count_t *groups, enum launch_kind kind,
				 SIGNAL_AND_WAITS)
{
	struct mica_command command;

	REQUIRE_SUCCESS(ze_make_launch(list, kernel, groups, kind, &command));
	if (unlikely(list->mutable))
		REQUIRE_SUCCESS(ze_mutable_expect_launch(list, kernel, groups, kind));
	REQUIRE_SUCCESS(ze_append(list, &command, !mica_range_is_empty(&command.launch.range),
				  signal, wait_count, waits));
	if (unlikely(list->mutable))
		ze_mutable_bind_launch(list);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list,
					    ze_kernel_handle_t kernel,
					    const ze_group_count_t *groups, SIGNAL_AND_WAITS)
{
	return append_launch(list, kernel, groups, LAUNCH_PLAIN, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t list,
						       ze_kernel_handle_t kernel,
						       const ze_group_count_t *groups,
						       SIGNAL_AND_WAITS)
{
	return append_launch(list, kernel, groups, LAUNCH_COOPERATIVE, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendLaunchKernelIndirect(ze_command_list_handle_t list,
						    ze_kernel_handle_t kernel,
						    const ze_group_count_t *groups,
						    SIGNAL_AND_WAITS)
{
	return append_launch(list, kernel, groups, LAUNCH_INDIRECT, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendLaunchMultipleKernelsIndirect(
	ze_command_list_handle_t list, uint32_t count, ze_kernel_handle_t *kernels,
	const uint32_t *launch_count, const ze_group_count_t *groups, SIGNAL_AND_WAITS)
{
	ze_result_t result = ZE_RESULT_SUCCESS;
	struct mica_command *commands;

	REQUIRE_HANDLE(list);
	REQUIRE(!ze_mutable_has_unused_id(list), UNSUPPORTED_FEATURE,
		"a launch of several kernels cannot have a command id");
	REQUIRE_POINTER(kernels);
	REQUIRE_POINTER(launch_count);
	REQUIRE_POINTER(groups);
	commands = calloc(count ?: 1, sizeof(*commands));
	REQUIRE_MEMORY(commands);
	for (uint32_t i = 0; i < count && !result; i++) {
		result =
			ze_make_launch(list, kernels[i], &groups[i], LAUNCH_INDIRECT, &commands[i]);
		commands[i].launch.launch_count = launch_count;
		commands[i].launch.launch_index = i;
	}
	result = result ?: ze_append(list, commands, count, signal, wait_count, waits);
	free(commands);
	return result;
}

ze_result_t mica_zeCommandListAppendLaunchKernelWithParameters(ze_command_list_handle_t list,
							       ze_kernel_handle_t kernel,
							       const ze_group_count_t *groups,
							       const void *next, SIGNAL_AND_WAITS)
{
	const struct current_flag *launch =
		ze_find_in_chain(next, CURRENT_STYPE_COOPERATIVE_LAUNCH);
	enum launch_kind kind = launch && launch->value ? LAUNCH_COOPERATIVE : LAUNCH_PLAIN;

	return append_launch(list, kernel, groups, kind, signal, wait_count, waits);
}

/* Each of @arguments points to a value, or for local memory to its size. */
ze_result_t mica_zeCommandListAppendLaunchKernelWithArguments(
	ze_command_list_handle_t list, ze_kernel_handle_t kernel, ze_group_count_t groups,
	struct current_group_size size, void **arguments, const void *next, SIGNAL_AND_WAITS)
{
	REQUIRE_SUCCESS(zeKernelSetGroupSize(kernel, size.x, size.y, size.z));
	for (uint32_t i = 0; i < kernel->kernel->info->argument_count; i++) {
		const struct mica_argument_info *argument = mica_kernel_argument(kernel->kernel, i);
		size_t bytes = argument->size;

		REQUIRE_POINTER(arguments);
		if (argument->kind == MICA_ARGUMENT_LOCAL) {
			REQUIRE_POINTER(arguments[i]);
			bytes = *(size_t *)arguments[i];
		}
		REQUIRE_SUCCESS(zeKernelSetArgumentValue(kernel, i, bytes, arguments[i]));
	}
	return mica_zeCommandListAppendLaunchKernelWithParameters(list, kernel, &groups, next,
								  signal, wait_count, waits);
}
