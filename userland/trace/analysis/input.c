// SPDX-License-Identifier: MIT
#include "trace/analysis/input.h"

#define PROGRESS_STEP_BYTES (4 << 20)

bool input_fail(struct input *input, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!input->error)
		input->error = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return false;
}

void input_advance(struct input *input, size_t bytes)
{
	input->work += bytes;
	if (input->work - input->reported_work < PROGRESS_STEP_BYTES || !input->progress)
		return;
	input->reported_work = input->work;
	input->progress(input, MIN(1, input->work / (2.0 * input->size)));
}

static bool starts_with(const struct input *input, const char *bytes, size_t size)
{
	return input->size >= size && !memcmp(input->bytes, bytes, size);
}

const char *input_wide_encoding(const struct input *input)
{
	if (starts_with(input, "\xff\xfe\0\0", 4) || starts_with(input, "\0\0\xfe\xff", 4))
		return "UTF-32";
	if (starts_with(input, "\xff\xfe", 2) || starts_with(input, "\xfe\xff", 2))
		return "UTF-16";
	if (starts_with(input, "T\0r\0", 4))
		return "UTF-16LE";
	return starts_with(input, "\0T\0r", 4) ? "UTF-16BE" : NULL;
}

static bool read_header(struct input *input)
{
	struct trace_header *header = &input->header;

	if (input->size < sizeof(*header))
		return input_fail(input, "%s: byte %zu: the file ends within its header",
				  input->path, input->size);
	memcpy(header, input->bytes, sizeof(*header));
	if (header->version != TRACE_VERSION)
		return input_fail(
			input,
			"%s: byte 8: the trace has version %u, and this mica reads version %u",
			input->path, header->version, TRACE_VERSION);
	if (header->header_bytes < sizeof(*header) || header->header_bytes > input->size)
		return input_fail(input, "%s: byte 12: the header cannot be %u bytes long",
				  input->path, header->header_bytes);
	return true;
}

bool input_identify(struct input *input)
{
	const char *cause =
		"this is neither a trace from `mica trace` nor an .atp file, which starts with TraceFileVersion=";

	if (starts_with(input, TRACE_MAGIC, sizeof(input->header.magic)))
		return read_header(input);
	input->is_atp = looks_like_atp(input);
	if (input->is_atp)
		return true;
	if (!input->size)
		cause = "the file is empty";
	else if (starts_with(input, "\x1f\x8b", 2) || starts_with(input, "PK\3\4", 4) ||
		 starts_with(input, "\x28\xb5\x2f\xfd", 4) ||
		 starts_with(input,
			     "\xfd"
			     "7zXZ",
			     5))
		cause = "the file is compressed: unpack it first";
	else if (starts_with(input, TRACE_MAGIC, MIN(input->size, strlen("\x89mica"))))
		cause = "the trace is cut short, or was copied as text, which changed its line ends";
	return input_fail(input, "%s: line 1, byte 0: %s", input->path, cause);
}

bool input_read(struct input *input, struct report *report)
{
	return input->is_atp ? read_atp(input, report) : read_native(input, report);
}

/* When @input began, on the wall clock, but by the exact clock of the first trace from its boot. */
static uint64_t start_of(const struct input *inputs, const struct input *input)
{
	const struct trace_header *header = &input->header;
	const struct input *first = inputs;

	while (first != input &&
	       (first->is_atp || !*header->boot ||
		memcmp(first->header.boot, header->boot, sizeof(header->boot)) != 0))
		first++;
	return first->header.realtime_ns + (header->monotonic_ns - first->header.monotonic_ns);
}

void inputs_align(struct input *inputs, size_t count)
{
	uint64_t origin = UINT64_MAX;

	for (size_t i = 0; i < count; i++)
		if (!inputs[i].is_atp)
			origin = MIN(origin, start_of(inputs, &inputs[i]) + inputs[i].shift_ns);
	/* An .atp file has no wall clock. Its reader subtracts the time of its first call. */
	for (size_t i = 0; i < count; i++) {
		inputs[i].offset_ns = inputs[i].shift_ns;
		if (!inputs[i].is_atp)
			inputs[i].offset_ns += start_of(inputs, &inputs[i]) - origin -
					       inputs[i].header.monotonic_ns;
	}
}
