// SPDX-License-Identifier: MIT
#include "trace/analysis/call.h"

#include <inttypes.h>
#include <stdio.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <level_zero/ze_api.h>

struct named_result {
	int32_t result;
	const char *name;
};

#define CL(name) { CL_##name, "CL_" #name }
#define ZE(name) { ZE_RESULT_##name, "ZE_RESULT_" #name }

/* clang-format off */
static const struct named_result opencl_results[] = {
	CL(SUCCESS), CL(DEVICE_NOT_FOUND), CL(DEVICE_NOT_AVAILABLE), CL(COMPILER_NOT_AVAILABLE),
	CL(MEM_OBJECT_ALLOCATION_FAILURE), CL(OUT_OF_RESOURCES), CL(OUT_OF_HOST_MEMORY),
	CL(PROFILING_INFO_NOT_AVAILABLE), CL(MEM_COPY_OVERLAP), CL(IMAGE_FORMAT_MISMATCH),
	CL(IMAGE_FORMAT_NOT_SUPPORTED), CL(BUILD_PROGRAM_FAILURE), CL(MAP_FAILURE),
	CL(MISALIGNED_SUB_BUFFER_OFFSET), CL(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
	CL(COMPILE_PROGRAM_FAILURE), CL(LINKER_NOT_AVAILABLE), CL(LINK_PROGRAM_FAILURE),
	CL(DEVICE_PARTITION_FAILED), CL(KERNEL_ARG_INFO_NOT_AVAILABLE), CL(INVALID_VALUE),
	CL(INVALID_DEVICE_TYPE), CL(INVALID_PLATFORM), CL(INVALID_DEVICE), CL(INVALID_CONTEXT),
	CL(INVALID_QUEUE_PROPERTIES), CL(INVALID_COMMAND_QUEUE), CL(INVALID_HOST_PTR),
	CL(INVALID_MEM_OBJECT), CL(INVALID_IMAGE_FORMAT_DESCRIPTOR), CL(INVALID_IMAGE_SIZE),
	CL(INVALID_SAMPLER), CL(INVALID_BINARY), CL(INVALID_BUILD_OPTIONS), CL(INVALID_PROGRAM),
	CL(INVALID_PROGRAM_EXECUTABLE), CL(INVALID_KERNEL_NAME), CL(INVALID_KERNEL_DEFINITION),
	CL(INVALID_KERNEL), CL(INVALID_ARG_INDEX), CL(INVALID_ARG_VALUE), CL(INVALID_ARG_SIZE),
	CL(INVALID_KERNEL_ARGS), CL(INVALID_WORK_DIMENSION), CL(INVALID_WORK_GROUP_SIZE),
	CL(INVALID_WORK_ITEM_SIZE), CL(INVALID_GLOBAL_OFFSET), CL(INVALID_EVENT_WAIT_LIST),
	CL(INVALID_EVENT), CL(INVALID_OPERATION), CL(INVALID_GL_OBJECT), CL(INVALID_BUFFER_SIZE),
	CL(INVALID_MIP_LEVEL), CL(INVALID_GLOBAL_WORK_SIZE), CL(INVALID_PROPERTY),
	CL(INVALID_IMAGE_DESCRIPTOR), CL(INVALID_COMPILER_OPTIONS), CL(INVALID_LINKER_OPTIONS),
	CL(INVALID_DEVICE_PARTITION_COUNT), CL(INVALID_PIPE_SIZE), CL(INVALID_DEVICE_QUEUE),
	CL(INVALID_SPEC_ID), CL(MAX_SIZE_RESTRICTION_EXCEEDED), CL(PLATFORM_NOT_FOUND_KHR),
	{ TRACE_RESULT_NULL, "NULL" }, { RESULT_UNKNOWN, "an unknown error" }, {},
};

static const struct named_result level_zero_results[] = {
	ZE(SUCCESS), ZE(NOT_READY), ZE(ERROR_DEVICE_LOST), ZE(ERROR_OUT_OF_HOST_MEMORY),
	ZE(ERROR_OUT_OF_DEVICE_MEMORY), ZE(ERROR_MODULE_BUILD_FAILURE),
	ZE(ERROR_MODULE_LINK_FAILURE), ZE(ERROR_DEVICE_REQUIRES_RESET),
	ZE(ERROR_DEVICE_IN_LOW_POWER_STATE), ZE(EXP_ERROR_DEVICE_IS_NOT_VERTEX),
	ZE(EXP_ERROR_VERTEX_IS_NOT_DEVICE), ZE(EXP_ERROR_REMOTE_DEVICE),
	ZE(ERROR_INSUFFICIENT_PERMISSIONS), ZE(ERROR_NOT_AVAILABLE),
	ZE(ERROR_DEPENDENCY_UNAVAILABLE), ZE(WARNING_DROPPED_DATA), ZE(ERROR_UNINITIALIZED),
	ZE(ERROR_UNSUPPORTED_VERSION), ZE(ERROR_UNSUPPORTED_FEATURE), ZE(ERROR_INVALID_ARGUMENT),
	ZE(ERROR_INVALID_NULL_HANDLE), ZE(ERROR_HANDLE_OBJECT_IN_USE),
	ZE(ERROR_INVALID_NULL_POINTER), ZE(ERROR_INVALID_SIZE), ZE(ERROR_UNSUPPORTED_SIZE),
	ZE(ERROR_UNSUPPORTED_ALIGNMENT), ZE(ERROR_INVALID_SYNCHRONIZATION_OBJECT),
	ZE(ERROR_INVALID_ENUMERATION), ZE(ERROR_UNSUPPORTED_ENUMERATION),
	ZE(ERROR_UNSUPPORTED_IMAGE_FORMAT), ZE(ERROR_INVALID_NATIVE_BINARY),
	ZE(ERROR_INVALID_GLOBAL_NAME), ZE(ERROR_INVALID_KERNEL_NAME),
	ZE(ERROR_INVALID_FUNCTION_NAME), ZE(ERROR_INVALID_GROUP_SIZE_DIMENSION),
	ZE(ERROR_INVALID_GLOBAL_WIDTH_DIMENSION), ZE(ERROR_INVALID_KERNEL_ARGUMENT_INDEX),
	ZE(ERROR_INVALID_KERNEL_ARGUMENT_SIZE), ZE(ERROR_INVALID_KERNEL_ATTRIBUTE_VALUE),
	ZE(ERROR_INVALID_MODULE_UNLINKED), ZE(ERROR_INVALID_COMMAND_LIST_TYPE),
	ZE(ERROR_OVERLAPPING_REGIONS), ZE(WARNING_ACTION_REQUIRED), ZE(ERROR_UNKNOWN),
	{},
};
/* clang-format on */

const char *result_name_in(bool level_zero, int32_t result, char buffer[static 16])
{
	const struct named_result *known = level_zero ? level_zero_results : opencl_results;

	for (; known->name; known++)
		if (known->result == result)
			return known->name;
	snprintf(buffer, 16, level_zero ? "%#x" : "%d", result);
	return buffer;
}

bool opencl_result_named(const char *name, int32_t *result)
{
	for (const struct named_result *known = opencl_results; known->name; known++) {
		if (!strcmp(known->name, name)) {
			*result = known->result;
			return true;
		}
	}
	return false;
}

bool could_affect_device(const char *name)
{
	return strstr(name, "Enqueue") || strstr(name, "Append") || strstr(name, "SetKernel");
}

bool text_hides_code(const char *text)
{
	return strstr(text, "printf") || strstr(text, "include") || strstr(text, "##");
}

bool call_failed(const struct call *call)
{
	return call->result && !(is_level_zero(call) && call->result == ZE_RESULT_NOT_READY);
}

static void describe_number(GString *text, char letter, uint64_t number)
{
	g_string_append_printf(text, strchr("unabzZdGH", letter) ? "%" PRIu64 : "%#" PRIx64,
			       number);
}

void describe_arguments(const struct call *call, GString *text)
{
	const char *letters = trace_parameters(&call->type->function);

	if (call->written_arguments) {
		g_string_append(text, call->written_arguments);
		return;
	}
	for (unsigned int i = 0; letters[i]; i++) {
		const struct argument *argument = &call->arguments[i];

		g_string_append(text, i ? ", " : "");
		switch (trace_shapes[(uint8_t)letters[i]]) {
		case SHAPE_NOTHING:
			g_string_append_c(text, '_');
			break;
		case SHAPE_TEXT:
			g_string_append_printf(text, "\"%s\"", argument->text);
			break;
		case SHAPE_LIST:
			g_string_append_c(text, '[');
			for (size_t j = 0; j < argument->count; j++) {
				g_string_append(text, j ? " " : "");
				describe_number(text, letters[i], argument->items[j]);
			}
			g_string_append_c(text, ']');
			break;
		default:
			describe_number(text, letters[i], argument->number);
		}
	}
}
