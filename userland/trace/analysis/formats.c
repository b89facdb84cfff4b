// SPDX-License-Identifier: MIT
/* Telling the formats of inputs apart, and putting their clocks on one timeline. */
#include "trace/analysis/input.h"

static bool read_header(struct input *input)
{
	struct trace_header *header = &input->header;

	if (input->size < sizeof(*header))
		return input_fail(input, "%s: byte %zu: the file ends within its header",
				  input->path, input->size);
	memcpy(header, input->bytes, sizeof(*header));
	if (!header->version || header->version > TRACE_VERSION)
		return input_fail(
			input,
			"%s: byte 8: the trace has version %u, and this mica reads versions 1 to %u",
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

	if (input_starts_with(input, TRACE_MAGIC, sizeof(input->header.magic)))
		return read_header(input);
	input->is_atp = looks_like_atp(input);
	if (input->is_atp)
		return true;
	if (!input->size)
		cause = "the file is empty";
	else if (input_starts_with(input, TRACE_MAGIC, MIN(input->size, strlen("\x89mica"))))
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
