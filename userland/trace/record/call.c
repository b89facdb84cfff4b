// SPDX-License-Identifier: MIT
#include "trace/record/call.h"

#include <string.h>
#include <sys/mman.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_api.h>
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.h>

#include "trace/record/site.h"

#define SPIRV_HEADER_WORDS 5
#define LOWEST_ADDRESS 0x10000
#define UNKNOWN_CODE TRACE_CODE_HAS_GLOBALS

struct encoder {
	struct trace_record *record;
	const struct traced_call *call;
	uint32_t count; /* the last n */
	size_t size; /* the last Z */
	unsigned int flags;
};

static unsigned int traits_of_sources(uint32_t count, const char *const *sources,
				      const size_t *lengths)
{
	for (uint32_t i = 0; i < count; i++)
		if (memmem(sources[i], lengths && lengths[i] ? lengths[i] : strlen(sources[i]),
			   "printf", strlen("printf")))
			return TRACE_CODE_PRINTS;
	return 0;
}

static unsigned int traits_of_spirv(const void *module, size_t bytes)
{
	size_t count = bytes / sizeof(uint32_t);
	unsigned int traits = 0;
	uint32_t words[5] = {};

	memcpy(words, module, MIN(bytes, sizeof(*words)));
	if (words[0] != SpvMagicNumber)
		return UNKNOWN_CODE;
	for (size_t at = SPIRV_HEADER_WORDS; at < count; at += MAX(words[0] >> 16, 1)) {
		memcpy(words, (const char *)module + at * sizeof(*words),
		       MIN(count - at, ARRAY_SIZE(words)) * sizeof(*words));
		if ((words[0] & SpvOpCodeMask) == SpvOpVariable &&
		    words[3] == SpvStorageClassCrossWorkgroup)
			traits |= TRACE_CODE_HAS_GLOBALS;
		if ((words[0] & SpvOpCodeMask) == SpvOpExtInst && words[4] == OpenCLstd_Printf)
			traits |= TRACE_CODE_PRINTS;
	}
	return traits;
}

/* Up to eight bytes, as a little-endian number. */
static uint64_t word_at(const void *bytes, size_t size)
{
	uint64_t word = 0;

	if (size >= sizeof(word))
		memcpy(&word, bytes, sizeof(word));
	else
		memcpy(&word, bytes, size);
	return word;
}

/* @argument is followed by the call's other arguments, and is not NULL. */
static uint64_t number_behind(const struct encoder *encoder, char letter, const uintptr_t *argument)
{
	const void *pointer = (const void *)*argument;
	const ze_module_desc_t *module = pointer;

	switch (letter) {
	case 'A':
		return word_at(pointer, encoder->size);
	case 'm':
		return (uintptr_t)((const cl_image_desc *)pointer)->buffer;
	case 'S':
		return traits_of_sources(encoder->count, pointer, (const size_t *)argument[1]);
	case 'j':
		return traits_of_spirv(pointer, argument[1]);
	case 'J':
		/* A chained descriptor may hold the real modules. */
		return module->pNext || !module->pInputModule ?
			       UNKNOWN_CODE :
			       traits_of_spirv(module->pInputModule, module->inputSize);
	default:
		return *(const uintptr_t *)pointer;
	}
}

static void put_list(struct encoder *encoder, const void *items, size_t bytes, size_t item_bytes)
{
	size_t count = DIV_ROUND_UP(bytes, item_bytes);

	if (count > TRACE_MOST_ITEMS) {
		count = TRACE_MOST_ITEMS;
		encoder->flags |= TRACE_CALL_CUT;
	}
	trace_put_number(encoder->record, count);
	for (size_t i = 0; i < count; i++)
		trace_put_number(encoder->record, word_at((const char *)items + i * item_bytes,
							  MIN(item_bytes, bytes - i * item_bytes)));
}

/*
 * A Level Zero kernel may be given any of the host's memory. The analysis takes a large value for
 * an address, but a small one could as well be a length.
 */
static bool is_low_address(const void *value, size_t size)
{
	uint64_t word = size == sizeof(word) ? word_at(value, size) : 0;
	unsigned char resident;
	int saved = errno;
	bool is_mapped = word >= LOWEST_ADDRESS && word <= UINT32_MAX &&
			 !mincore((void *)(word & -PAGE_BYTES), 1, &resident);

	errno = saved;
	return is_mapped;
}

static void put_list_behind(struct encoder *encoder, char letter, const void *pointer)
{
	const uint64_t *properties = pointer;
	size_t count = 0;

	switch (letter) {
	case 'P':
		while (count <= TRACE_MOST_ITEMS && properties[count])
			count += 2;
		put_list(encoder, pointer, count * sizeof(*properties), sizeof(*properties));
		break;
	case 'V':
		put_list(encoder, pointer, encoder->size, sizeof(uint64_t));
		if (encoder->call->id == ID_zeKernelSetArgumentValue &&
		    is_low_address(pointer, encoder->size))
			encoder->flags |= TRACE_CALL_HOST_ADDRESS;
		break;
	case 'G':
	case 'H':
		put_list(encoder, pointer, sizeof(ze_group_count_t), sizeof(uint32_t));
		break;
	case '1' ... '9':
		put_list(encoder, (const ze_base_desc_t *)pointer + 1,
			 (letter - '0') * sizeof(uint32_t), sizeof(uint32_t));
		break;
	default:
		put_list(encoder, pointer, encoder->count * sizeof(uintptr_t), sizeof(uintptr_t));
	}
}

static void put_argument(struct encoder *encoder, char letter, const uintptr_t *argument)
{
	bool is_readable = *argument && !encoder->call->result;
	const void *pointer = (const void *)*argument;
	uint64_t number = *argument;

	switch (letter) {
	case 'n':
		encoder->count = *argument;
		break;
	case 'Z':
		encoder->size = *argument;
		break;
	case 'K':
		pointer = pointer ? ((const ze_kernel_desc_t *)pointer)->pKernelName : NULL;
		break;
	case 'O':
	case 'v':
	case 'A':
	case 'm':
	case 'S':
	case 'j':
	case 'J':
		number = is_readable ? number_behind(encoder, letter, argument) : 0;
		break;
	}

	switch (trace_shapes[(uint8_t)letter]) {
	case SHAPE_NUMBER_32:
		trace_put_number(encoder->record, (uint32_t)number);
		break;
	case SHAPE_NUMBER:
		trace_put_number(encoder->record, number);
		break;
	case SHAPE_LIST:
		if (is_readable)
			put_list_behind(encoder, letter, pointer);
		else
			trace_put_number(encoder->record, 0);
		break;
	case SHAPE_TEXT:
		if (!trace_put_text(encoder->record, pointer))
			encoder->flags |= TRACE_CALL_CUT;
		break;
	}
}

static void describe_function(struct recorder *recorder, enum trace_function_id id)
{
	struct trace_record *record = &recorder->record;

	trace_record_begin(record, TRACE_RECORD_FUNCTION);
	trace_put_number(record, id);
	trace_put_text(record, trace_functions[id].name);
	trace_put_text(record, trace_functions[id].signature);
	recorder_commit(recorder);
	recorder->is_described[id] = true;
}

void record_call(struct recorder *recorder, const struct traced_call *call)
{
	struct encoder encoder = { .record = &recorder->record, .call = call };
	const char *letters = trace_parameters(&trace_functions[call->id]);
	struct trace_record *record = &recorder->record;
	uint32_t site = record_site(recorder);

	if (unlikely(!recorder->is_described[call->id]))
		describe_function(recorder, call->id);
	trace_record_begin(record, TRACE_RECORD_CALL);
	trace_put_number(record, call->id);
	trace_put_number(record, call->end);
	trace_put_number(record, call->end - call->start);
	trace_put_number(record, site);
	trace_put_number(record, (uint32_t)call->result);
	trace_put_number(record, call->returned);
	trace_put_number(record, call->command);
	for (unsigned int i = 0; letters[i]; i++)
		put_argument(&encoder, letters[i], &call->arguments[i]);
	trace_put_number(record, encoder.flags);
	recorder_commit(recorder);
}
