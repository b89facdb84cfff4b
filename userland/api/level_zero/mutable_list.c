// SPDX-License-Identifier: MIT
/*
 * Mutable command lists. A launch with an id keeps a kernel of its own, which updates change as the
 * application would its own. Only the last of several updates need leave a valid launch, so it is
 * checked when the list is closed.
 */
#include "api/level_zero/mutable_list.h"

#include <stdlib.h>
#include <string.h>

struct mutable_launch {
	uint32_t allowed; /* CURRENT_MUTABLE_* */
	ze_kernel_handle_t *choices; /* the application's kernels that it may switch to */
	uint32_t choice_count;

	ze_kernel_handle_t kernel; /* ours */
	enum launch_kind kind;
	ze_group_count_t groups;
	const ze_group_count_t *indirect; /* for that kind, in place of @groups */

	bool is_bound; /* it has been appended, and the rest is valid */
	size_t index; /* of its submission */
	uint32_t wait_count; /* as it was appended */
	bool has_changed; /* its submission has an older kernel or range */
};

#define REQUIRE_MUTABLE(list)                                                          \
	do {                                                                           \
		REQUIRE_HANDLE(list);                                                  \
		REQUIRE((list)->mutable, INVALID_ARGUMENT, "the list is not mutable"); \
	} while (0)

DEFINE_GETTER(mica_zeCommandListIsMutableExp, ze_command_list_handle_t, list, ze_bool_t, is_mutable,
	      list->mutable != NULL)

void ze_mutable_clear(struct mutable_commands *mutable)
{
	for (size_t i = 0; i < mutable->launch_count; i++) {
		if (mutable->launches[i].kernel)
			zeKernelDestroy(mutable->launches[i].kernel);
		free(mutable->launches[i].choices);
	}
	free(mutable->launches);
	mica_mutable_list_clear(&mutable->submissions);
	*mutable = (struct mutable_commands){ 0 };
}

static ze_result_t reserve_launch(struct mutable_commands *mutable)
{
	size_t capacity = 2 * mutable->launch_count + 8;
	struct mutable_launch *launches;

	if (mutable->launch_count < mutable->launch_capacity)
		return ZE_RESULT_SUCCESS;
	launches = reallocarray(mutable->launches, capacity, sizeof(*launches));
	REQUIRE_MEMORY(launches);
	mutable->launches = launches;
	mutable->launch_capacity = capacity;
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zeCommandListGetNextCommandIdWithKernelsExp(ze_command_list_handle_t list,
							     const struct current_value *desc,
							     uint32_t count,
							     ze_kernel_handle_t *kernels,
							     uint64_t *id)
{
	struct mutable_launch launch = { .choice_count = count };

	REQUIRE_MUTABLE(list);
	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(id);
	REQUIRE(!list->closed, INVALID_ARGUMENT, "the list is closed");
	REQUIRE(desc->value <= UINT8_MAX, INVALID_ENUMERATION, "unknown flags %#x", desc->value);
	REQUIRE(kernels || !count, INVALID_SIZE, "kernels is null, but its count is not 0");
	REQUIRE_SUCCESS(reserve_launch(list->mutable));
	launch.allowed = desc->value ?: CURRENT_MUTABLE_ALL & ~CURRENT_MUTABLE_KERNEL;
	if (count) {
		launch.choices = calloc(count, sizeof(ze_kernel_handle_t));
		REQUIRE_MEMORY(launch.choices);
		memcpy(launch.choices, kernels, count * sizeof(ze_kernel_handle_t));
	}
	list->mutable->launches[list->mutable->launch_count++] = launch;
	*id = list->mutable->launch_count;
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zeCommandListGetNextCommandIdExp(ze_command_list_handle_t list,
						  const struct current_value *desc, uint64_t *id)
{
	return mica_zeCommandListGetNextCommandIdWithKernelsExp(list, desc, 0, NULL, id);
}

/* That of the newest id, if it still waits for its launch. */
static struct mutable_launch *unbound_launch(const struct mutable_commands *mutable)
{
	size_t count = mutable->launch_count;

	return count && !mutable->launches[count - 1].is_bound ? &mutable->launches[count - 1] :
								 NULL;
}

bool ze_mutable_has_unused_id(ze_command_list_handle_t list)
{
	return list->mutable && unbound_launch(list->mutable);
}

static ze_result_t take_kernel(struct mutable_launch *launch, ze_kernel_handle_t kernel)
{
	ze_kernel_handle_t old = launch->kernel;

	REQUIRE_SUCCESS(ze_clone_kernel(kernel, &launch->kernel));
	return old ? zeKernelDestroy(old) : ZE_RESULT_SUCCESS;
}

ze_result_t ze_mutable_expect_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
				     const ze_group_count_t *groups, enum launch_kind kind)
{
	struct mutable_launch *launch = unbound_launch(list->mutable);

	if (!launch)
		return ZE_RESULT_SUCCESS;
	launch->kind = kind;
	if (kind == LAUNCH_INDIRECT)
		launch->indirect = groups;
	else
		launch->groups = *groups;
	return take_kernel(launch, kernel);
}

void ze_mutable_bind_launch(ze_command_list_handle_t list)
{
	const struct mica_mutable_list *submissions = &list->mutable->submissions;
	struct mutable_launch *launch = unbound_launch(list->mutable);

	if (!launch)
		return;
	launch->is_bound = true;
	launch->index = submissions->count - 1;
	launch->wait_count = submissions->entries[launch->index]->wait_count;
	/* It may be empty now, and have groups later. */
	list->launches = true;
}

/* Find the launch @id, and check that its @part may change. */
static ze_result_t find_launch(ze_command_list_handle_t list, uint64_t id, uint32_t part,
			       struct mutable_launch **launch)
{
	REQUIRE_MUTABLE(list);
	REQUIRE(id - 1 < list->mutable->launch_count && list->mutable->launches[id - 1].is_bound,
		INVALID_ARGUMENT, "no launch has the id %llu", (unsigned long long)id);
	*launch = &list->mutable->launches[id - 1];
	REQUIRE((*launch)->allowed & part, INVALID_ARGUMENT,
		"the id %llu was taken without the flag %#x", (unsigned long long)id, part);
	return ZE_RESULT_SUCCESS;
}

/* Have the next close prepare the launch @id again. */
static void note_change(ze_command_list_handle_t list, uint64_t id)
{
	list->mutable->launches[id - 1].has_changed = true;
	list->updated = true;
}

static ze_result_t apply(ze_command_list_handle_t list, const struct current_mutation *change)
{
	struct mutable_launch *launch;

	switch ((uint32_t)change->stype) {
	case CURRENT_STYPE_MUTABLE_ARGUMENT:
		REQUIRE_SUCCESS(
			find_launch(list, change->commandId, CURRENT_MUTABLE_ARGUMENTS, &launch));
		return zeKernelSetArgumentValue(launch->kernel, change->argument.index,
						change->argument.size, change->argument.value);
	case CURRENT_STYPE_MUTABLE_GROUP_COUNT:
		REQUIRE_POINTER(change->groups);
		REQUIRE_SUCCESS(
			find_launch(list, change->commandId, CURRENT_MUTABLE_GROUP_COUNT, &launch));
		REQUIRE(launch->kind != LAUNCH_INDIRECT, INVALID_ARGUMENT,
			"an indirect launch reads its group count from memory");
		launch->groups = *change->groups;
		return ZE_RESULT_SUCCESS;
	case CURRENT_STYPE_MUTABLE_GROUP_SIZE:
		REQUIRE_SUCCESS(
			find_launch(list, change->commandId, CURRENT_MUTABLE_GROUP_SIZE, &launch));
		return zeKernelSetGroupSize(launch->kernel, change->size.x, change->size.y,
					    change->size.z);
	case CURRENT_STYPE_MUTABLE_OFFSET:
		REQUIRE_SUCCESS(
			find_launch(list, change->commandId, CURRENT_MUTABLE_OFFSET, &launch));
		return zeKernelSetGlobalOffsetExp(launch->kernel, change->offset.x,
						  change->offset.y, change->offset.z);
	default:
		return ze_refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT,
				 "a structure of type %#x is no update to a launch", change->stype);
	}
}

ze_result_t mica_zeCommandListUpdateMutableCommandsExp(ze_command_list_handle_t list,
						       const struct current_value *desc)
{
	REQUIRE_MUTABLE(list);
	REQUIRE_POINTER(desc);
	for (const struct current_mutation *change = desc->pNext; change; change = change->pNext) {
		REQUIRE_SUCCESS(apply(list, change));
		note_change(list, change->commandId);
	}
	return ZE_RESULT_SUCCESS;
}

/* The launch keeps its range, unless the new kernel requires a group size. */
static ze_result_t switch_kernel(struct mutable_launch *launch, ze_kernel_handle_t kernel)
{
	const struct _ze_kernel_handle_t old = *launch->kernel;
	uint32_t choice = 0;

	REQUIRE_HANDLE(kernel);
	while (choice < launch->choice_count && launch->choices[choice] != kernel)
		choice++;
	REQUIRE_ELSE(choice < launch->choice_count, CURRENT_ERROR_INVALID_KERNEL,
		     "%s is not among the kernels that the id was taken with",
		     kernel->kernel->name);
	REQUIRE_SUCCESS(take_kernel(launch, kernel));
	if (!kernel->kernel->info->required_size[0])
		memcpy(launch->kernel->group_size, old.group_size, sizeof(old.group_size));
	memcpy(launch->kernel->offset, old.offset, sizeof(old.offset));
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zeCommandListUpdateMutableCommandKernelsExp(ze_command_list_handle_t list,
							     uint32_t count, uint64_t *ids,
							     ze_kernel_handle_t *kernels)
{
	struct mutable_launch *launch;

	REQUIRE_MUTABLE(list);
	REQUIRE_POINTER(ids);
	REQUIRE_POINTER(kernels);
	for (uint32_t i = 0; i < count; i++) {
		REQUIRE_SUCCESS(find_launch(list, ids[i], CURRENT_MUTABLE_KERNEL, &launch));
		REQUIRE_SUCCESS(switch_kernel(launch, kernels[i]));
		note_change(list, ids[i]);
	}
	return ZE_RESULT_SUCCESS;
}

static struct mica_submission submission_of(ze_command_list_handle_t list,
					    const struct mutable_launch *launch)
{
	return *list->mutable->submissions.entries[launch->index];
}

static ze_result_t replace(ze_command_list_handle_t list, const struct mutable_launch *launch,
			   const struct mica_submission *submission)
{
	REQUIRE_SUCCESS(ze_result(
		mica_mutable_list_set(&list->mutable->submissions, launch->index, submission)));
	list->updated = true;
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zeCommandListUpdateMutableCommandSignalEventExp(ze_command_list_handle_t list,
								 uint64_t id,
								 ze_event_handle_t signal)
{
	struct mica_submission submission;
	struct mutable_launch *launch;

	REQUIRE_HANDLE(list);
	REQUIRE_SUCCESS(ze_check_events(list, signal, 0, NULL));
	REQUIRE_SUCCESS(find_launch(list, id, CURRENT_MUTABLE_SIGNAL, &launch));
	submission = submission_of(list, launch);
	submission.signal = signal ? signal->event : NULL;
	return replace(list, launch, &submission);
}

/* A null array or a null event in it stands for no wait. */
ze_result_t mica_zeCommandListUpdateMutableCommandWaitEventsExp(ze_command_list_handle_t list,
								uint64_t id, uint32_t count,
								ze_event_handle_t *waits)
{
	struct mica_submission submission;
	struct mutable_launch *launch;
	struct mica_event **events;
	ze_result_t result;

	REQUIRE_SUCCESS(find_launch(list, id, CURRENT_MUTABLE_WAITS, &launch));
	REQUIRE(!waits || count == launch->wait_count, INVALID_SIZE,
		"the launch was appended with %u waits, not %u", launch->wait_count, count);
	for (uint32_t i = 0; waits && i < count; i++)
		REQUIRE_SUCCESS(ze_check_events(list, NULL, waits[i] != NULL, &waits[i]));
	events = calloc(launch->wait_count ?: 1, sizeof(*events));
	REQUIRE_MEMORY(events);
	submission = submission_of(list, launch);
	submission.waits = events;
	submission.wait_count = 0;
	for (uint32_t i = 0; waits && i < count; i++)
		if (waits[i])
			events[submission.wait_count++] = waits[i]->event;
	result = replace(list, launch, &submission);
	free(events);
	return result;
}

static ze_result_t renew_launch(ze_command_list_handle_t list, struct mutable_launch *launch)
{
	const ze_group_count_t *groups =
		launch->kind == LAUNCH_INDIRECT ? launch->indirect : &launch->groups;
	struct mica_submission submission = submission_of(list, launch);
	struct mica_command command;

	REQUIRE_SUCCESS(ze_make_launch(list, launch->kernel, groups, launch->kind, &command));
	submission.commands = &command;
	submission.command_count = !mica_range_is_empty(&command.launch.range);
	REQUIRE_SUCCESS(replace(list, launch, &submission));
	launch->has_changed = false;
	return ZE_RESULT_SUCCESS;
}

ze_result_t ze_mutable_close(ze_command_list_handle_t list)
{
	struct mutable_commands *mutable = list->mutable;

	if (list->closed && !list->updated)
		return ZE_RESULT_SUCCESS;
	for (size_t i = 0; i < mutable->launch_count; i++)
		if (mutable->launches[i].has_changed)
			REQUIRE_SUCCESS(renew_launch(list, &mutable->launches[i]));
	REQUIRE_SUCCESS(ze_result(mica_mutable_list_record(&mutable->submissions, list->device->dev,
							   &list->recording)));
	list->closed = true;
	list->updated = false;
	return ZE_RESULT_SUCCESS;
}
