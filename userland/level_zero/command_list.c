// SPDX-License-Identifier: MIT
/* Regular and immediate command lists, and the commands that only order others. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "level_zero/handles.h"

/* Wait lists up to this length need no allocation. */
#define SHORT_WAIT_LIST 16

#define REQUIRE_IMMEDIATE(list)                                                        \
	do {                                                                           \
		REQUIRE_HANDLE(list);                                                  \
		REQUIRE((list)->queue, INVALID_ARGUMENT, "the list is not immediate"); \
	} while (0)

static ze_result_t create_list(const struct _ze_command_list_handle_t *model,
			       ze_command_list_handle_t *list)
{
	*list = malloc(sizeof(**list));
	if (!*list) {
		if (model->queue)
			zeCommandQueueDestroy(model->queue);
		else
			mica_list_destroy(model->recording);
		return ze_failure(MICA_ERROR_HOST_MEMORY);
	}
	**list = *model;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
				const ze_command_list_desc_t *desc, ze_command_list_handle_t *list)
{
	struct _ze_command_list_handle_t model = { .context = context, .device = device };

	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(list);
	model.ordinal = desc->commandQueueGroupOrdinal;
	model.flags = desc->flags;
	model.in_order = desc->flags & CURRENT_LIST_FLAG_IN_ORDER;
	REQUIRE(model.ordinal < GROUP_COUNT, INVALID_ARGUMENT, "there is no queue group %u",
		model.ordinal);
	return ze_result(mica_list_create(device->gpu, &model.recording)) ?:
									    create_list(&model, list);
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t device,
					 const ze_command_queue_desc_t *desc,
					 ze_command_list_handle_t *list)
{
	struct _ze_command_list_handle_t model = { .context = context, .device = device };

	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(list);
	model.ordinal = desc->ordinal;
	model.in_order = desc->flags & CURRENT_QUEUE_FLAG_IN_ORDER;
	return zeCommandQueueCreate(context, device, desc, &model.queue) ?:
									   create_list(&model, list);
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t list)
{
	REQUIRE_HANDLE(list);
	if (list->queue)
		zeCommandQueueDestroy(list->queue);
	else
		mica_list_destroy(list->recording);
	free(list);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListClose(ze_command_list_handle_t list)
{
	enum mica_status status;

	REQUIRE_HANDLE(list);
	if (list->queue || list->closed)
		return ZE_RESULT_SUCCESS;
	status = mica_list_close(list->recording);
	list->closed = !status;
	return ze_result(status);
}

ze_result_t zeCommandListReset(ze_command_list_handle_t list)
{
	enum mica_status status;

	REQUIRE_HANDLE(list);
	status = list->queue ? MICA_OK : mica_list_reset(list->recording);
	if (!status)
		list->closed = list->launches = false;
	return ze_result(status);
}

ze_result_t mica_zeCommandListHostSynchronize(ze_command_list_handle_t list, uint64_t timeout)
{
	REQUIRE_IMMEDIATE(list);
	return zeCommandQueueSynchronize(list->queue, timeout);
}

ze_result_t mica_zeCommandListGetDeviceHandle(ze_command_list_handle_t list,
					      ze_device_handle_t *device)
{
	ANSWER(list, device, list->device);
}

ze_result_t mica_zeCommandListGetContextHandle(ze_command_list_handle_t list,
					       ze_context_handle_t *context)
{
	ANSWER(list, context, list->context);
}

ze_result_t mica_zeCommandListGetOrdinal(ze_command_list_handle_t list, uint32_t *ordinal)
{
	ANSWER(list, ordinal, list->ordinal);
}

ze_result_t mica_zeCommandListIsImmediate(ze_command_list_handle_t list, ze_bool_t *immediate)
{
	ANSWER(list, immediate, list->queue != NULL);
}

ze_result_t mica_zeCommandListGetFlags(ze_command_list_handle_t list,
				       ze_command_list_flags_t *flags)
{
	ANSWER(list, flags, list->flags);
}

ze_result_t mica_zeCommandListImmediateGetIndex(ze_command_list_handle_t list, uint32_t *index)
{
	REQUIRE_IMMEDIATE(list);
	return mica_zeCommandQueueGetIndex(list->queue, index);
}

ze_result_t mica_zeCommandListImmediateGetFlags(ze_command_list_handle_t list,
						ze_command_queue_flags_t *flags)
{
	REQUIRE_IMMEDIATE(list);
	return mica_zeCommandQueueGetFlags(list->queue, flags);
}

ze_result_t mica_zeCommandListImmediateGetMode(ze_command_list_handle_t list,
					       ze_command_queue_mode_t *mode)
{
	REQUIRE_IMMEDIATE(list);
	return mica_zeCommandQueueGetMode(list->queue, mode);
}

ze_result_t mica_zeCommandListImmediateGetPriority(ze_command_list_handle_t list,
						   ze_command_queue_priority_t *priority)
{
	REQUIRE_IMMEDIATE(list);
	return mica_zeCommandQueueGetPriority(list->queue, priority);
}

/*
 * The conformance tests want such a command dropped without an error. That would hang whoever waits
 * for its event. And with validation on it is an error, though older layers do not look for it.
 */
static ze_result_t append_to_closed_list(bool signals)
{
	const char *validation = getenv("ZE_ENABLE_VALIDATION_LAYER");

	REQUIRE(!signals && !(validation && !strcmp(validation, "1")), INVALID_ARGUMENT,
		"the list is closed");
	mica_log("a command was appended to a closed list, and is dropped");
	return ZE_RESULT_SUCCESS;
}

ze_result_t ze_append(ze_command_list_handle_t list, const struct mica_command *commands,
		      size_t count, SIGNAL_AND_WAITS)
{
	struct mica_event *short_list[SHORT_WAIT_LIST], **events = short_list;
	struct mica_submission submission = { .commands = commands,
					      .command_count = count,
					      .wait_count = wait_count,
					      .signal = signal ? signal->event : NULL };
	enum mica_status status;

	REQUIRE_HANDLE(list);
	if (list->closed)
		return append_to_closed_list(signal);
	REQUIRE(waits || !wait_count, INVALID_SIZE, "waits is null, but its count is not 0");
	REQUIRE(!signal || !signal->counter_flags || list->in_order, INVALID_ARGUMENT,
		"only an in-order list can signal a counter-based event");
	for (uint32_t i = 0; i < wait_count; i++)
		REQUIRE_HANDLE(waits[i]);
	if (wait_count > SHORT_WAIT_LIST)
		events = calloc(wait_count, sizeof(*events));
	REQUIRE_MEMORY(events);
	for (uint32_t i = 0; i < wait_count; i++)
		events[i] = waits[i]->event;
	submission.waits = events;

	if (list->queue) {
		submission.flags = list->queue->submission_flags;
		status = mica_queue_submit(list->queue->queue, &submission);
	} else {
		status = mica_list_append(list->recording, &submission);
	}
	if (events != short_list)
		free(events);
	return ze_result(status);
}

ze_result_t mica_zeCommandListImmediateAppendCommandListsExp(ze_command_list_handle_t list,
							     uint32_t count,
							     ze_command_list_handle_t *lists,
							     SIGNAL_AND_WAITS)
{
	struct mica_command *commands = NULL;
	ze_result_t result;

	REQUIRE_IMMEDIATE(list);
	result = ze_replay_commands(list->queue, count, lists, &commands) ?:
			 ze_append(list, commands, count, signal, wait_count, waits);
	free(commands);
	return result;
}

ze_result_t mica_zeCommandListImmediateAppendCommandListsWithParameters(
	ze_command_list_handle_t list, uint32_t count, ze_command_list_handle_t *lists,
	const void *next, SIGNAL_AND_WAITS)
{
	REQUIRE_NO_PARAMETERS(next);
	return mica_zeCommandListImmediateAppendCommandListsExp(list, count, lists, signal,
								wait_count, waits);
}

/* It runs on one of the engine's threads. */
ze_result_t mica_zeCommandListAppendHostFunction(ze_command_list_handle_t list,
						 void (*function)(void *data), void *data,
						 const void *next, SIGNAL_AND_WAITS)
{
	REQUIRE_POINTER(function);
	REQUIRE_NO_PARAMETERS(next);
	return ze_append(
		list,
		&(struct mica_command){ .kind = MICA_COMMAND_CALL, .call = { function, data, 0 } },
		1, signal, wait_count, waits);
}

/* Commands run in order and caches are coherent, so a barrier is only its events. */
ze_result_t zeCommandListAppendBarrier(ze_command_list_handle_t list, SIGNAL_AND_WAITS)
{
	return ze_append(list, NULL, 0, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendMemoryRangesBarrier(ze_command_list_handle_t list, uint32_t count,
						   const size_t *sizes, const void **ranges,
						   SIGNAL_AND_WAITS)
{
	REQUIRE(!count || (sizes && ranges), INVALID_NULL_POINTER, "sizes or ranges is null");
	return ze_append(list, NULL, 0, signal, wait_count, waits);
}

ze_result_t zeCommandListAppendSignalEvent(ze_command_list_handle_t list, ze_event_handle_t event)
{
	REQUIRE_HANDLE(event);
	return ze_append(list, NULL, 0, event, 0, NULL);
}

ze_result_t zeCommandListAppendWaitOnEvents(ze_command_list_handle_t list, uint32_t count,
					    ze_event_handle_t *events)
{
	REQUIRE(events || !count, INVALID_NULL_POINTER, "events is null");
	return ze_append(list, NULL, 0, NULL, count, events);
}

ze_result_t zeCommandListAppendEventReset(ze_command_list_handle_t list, ze_event_handle_t event)
{
	REQUIRE_HANDLE(event);
	REQUIRE(!event->counter_flags, INVALID_ARGUMENT, "a counter-based event cannot be reset");
	return ze_append(
		list,
		&(struct mica_command){ .kind = MICA_COMMAND_RESET_EVENT, .reset = event->event },
		1, NULL, 0, NULL);
}

ze_result_t zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t list, uint64_t *to,
						    SIGNAL_AND_WAITS)
{
	REQUIRE_POINTER(to);
	return ze_append(
		list,
		&(struct mica_command){ .kind = MICA_COMMAND_WRITE_TIMESTAMP, .timestamp = to }, 1,
		signal, wait_count, waits);
}

ze_result_t zeCommandListAppendQueryKernelTimestamps(ze_command_list_handle_t list, uint32_t count,
						     ze_event_handle_t *events, void *to,
						     const size_t *offsets, SIGNAL_AND_WAITS)
{
	struct mica_command *commands;
	ze_result_t result;

	REQUIRE_POINTER(events);
	REQUIRE_POINTER(to);
	for (uint32_t i = 0; i < count; i++)
		REQUIRE_HANDLE(events[i]);
	commands = calloc(count ?: 1, sizeof(*commands));
	REQUIRE_MEMORY(commands);
	for (uint32_t i = 0; i < count; i++) {
		size_t offset = offsets ? offsets[i] : i * sizeof(ze_kernel_timestamp_result_t);

		commands[i].kind = MICA_COMMAND_QUERY_TIMESTAMPS;
		commands[i].query.event = events[i]->event;
		commands[i].query.to = (char *)to + offset;
	}
	result = ze_append(list, commands, count, signal, wait_count, waits);
	free(commands);
	return result;
}
