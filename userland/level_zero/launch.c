// SPDX-License-Identifier: MIT
/* The commands that launch kernels. */
#include <stdlib.h>
#include <string.h>

#include "level_zero/handles.h"

/* Make the launch of @groups. For an indirect one, they are read when it runs. */
static ze_result_t make_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
			       const ze_group_count_t *groups, bool indirect,
			       struct mica_command *command)
{
	struct mica_range *range = &command->launch.range;
	uint32_t counts[3] = { 1, 1, 1 };
	int missing;

	REQUIRE_HANDLE(list);
	REQUIRE_HANDLE(kernel);
	REQUIRE_POINTER(groups);
	REQUIRE(list->ordinal == GROUP_COMPUTE, INVALID_COMMAND_LIST_TYPE,
		"a list of the copy group cannot launch kernels");
	REQUIRE(kernel->device->gpu->card == list->device->gpu->card, INVALID_ARGUMENT,
		"%s was built for another device than the list's", kernel->kernel->name);
	missing = mica_kernel_missing_argument(kernel->kernel);
	REQUIRE(missing < 0, INVALID_ARGUMENT, "argument %d of %s is not set", missing,
		kernel->kernel->name);
	REQUIRE(mica_kernel_local_bytes(kernel->kernel) <= list->device->gpu->local_bytes,
		OUT_OF_DEVICE_MEMORY, "%s needs more local memory than the device has",
		kernel->kernel->name);

	*command = (struct mica_command){ .kind = MICA_COMMAND_LAUNCH,
					  .launch.kernel = kernel->kernel };
	if (indirect)
		command->launch.indirect = &groups->groupCountX;
	else
		memcpy(counts, groups, sizeof(counts));
	for (int i = 0; i < 3; i++) {
		range->local[i] = kernel->group_size[i];
		range->global[i] = (uint64_t)counts[i] * kernel->group_size[i];
		range->offset[i] = kernel->offset[i];
		if (i == 0 || indirect || range->global[i] != 1 || range->offset[i])
			range->dimensions = i + 1;
	}
	list->launches |= !list->closed;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list,
					    ze_kernel_handle_t kernel,
					    const ze_group_count_t *groups, SIGNAL_AND_WAITS)
{
	struct mica_command command;

	return make_launch(list, kernel, groups, false, &command) ?:
		       ze_append(list, &command, 1, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t list,
						       ze_kernel_handle_t kernel,
						       const ze_group_count_t *groups,
						       SIGNAL_AND_WAITS)
{
	struct mica_command command;
	ze_result_t result = make_launch(list, kernel, groups, false, &command);
	unsigned int limit;

	if (result)
		return result;
	limit = list->device->gpu->threads;
	REQUIRE((uint64_t)groups->groupCountX * groups->groupCountY <=
			limit / (groups->groupCountZ ?: 1),
		INVALID_ARGUMENT, "at most %u groups can run at once", limit);
	command.launch.cooperative = true;
	return ze_append(list, &command, 1, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendLaunchKernelIndirect(ze_command_list_handle_t list,
						    ze_kernel_handle_t kernel,
						    const ze_group_count_t *groups,
						    SIGNAL_AND_WAITS)
{
	struct mica_command command;

	return make_launch(list, kernel, groups, true, &command) ?:
		       ze_append(list, &command, 1, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendLaunchMultipleKernelsIndirect(
	ze_command_list_handle_t list, uint32_t count, ze_kernel_handle_t *kernels,
	const uint32_t *launch_count, const ze_group_count_t *groups, SIGNAL_AND_WAITS)
{
	ze_result_t result = ZE_RESULT_SUCCESS;
	struct mica_command *commands;

	REQUIRE_POINTER(kernels);
	REQUIRE_POINTER(launch_count);
	REQUIRE_POINTER(groups);
	commands = calloc(count ?: 1, sizeof(*commands));
	REQUIRE_MEMORY(commands);
	for (uint32_t i = 0; i < count && !result; i++) {
		result = make_launch(list, kernels[i], &groups[i], true, &commands[i]);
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

	if (launch && launch->value)
		return zeCommandListAppendLaunchCooperativeKernel(list, kernel, groups, signal,
								  wait_count, waits);
	return zeCommandListAppendLaunchKernel(list, kernel, groups, signal, wait_count, waits);
}

/* Each of @arguments points to a value, or for local memory to its size. */
ze_result_t mica_zeCommandListAppendLaunchKernelWithArguments(
	ze_command_list_handle_t list, ze_kernel_handle_t kernel, ze_group_count_t groups,
	struct current_group_size size, void **arguments, const void *next, SIGNAL_AND_WAITS)
{
	ze_result_t result = zeKernelSetGroupSize(kernel, size.x, size.y, size.z);

	for (uint32_t i = 0; !result && i < kernel->kernel->info->argument_count; i++) {
		const struct mica_argument_info *argument = mica_kernel_argument(kernel->kernel, i);

		REQUIRE_POINTER(arguments);
		if (argument->kind != MICA_ARGUMENT_LOCAL) {
			result = zeKernelSetArgumentValue(kernel, i, argument->size, arguments[i]);
		} else {
			REQUIRE_POINTER(arguments[i]);
			result = zeKernelSetArgumentValue(kernel, i, *(size_t *)arguments[i], NULL);
		}
	}
	return result ?:
			mica_zeCommandListAppendLaunchKernelWithParameters(
				list, kernel, &groups, next, signal, wait_count, waits);
}
