/* SPDX-License-Identifier: MIT */
/* A trace file of either format, held in memory. */
#ifndef MICA_TRACE_ANALYSIS_INPUT_H
#define MICA_TRACE_ANALYSIS_INPUT_H

#include "trace/analysis/report.h"

struct input {
	const char *path; /* for messages */
	const uint8_t *bytes;
	size_t size;
	/* Called every few megabytes, with a share from 0 to 1. Optional. */
	void (*progress)(struct input *input, double share);
	void *owner;
	uint64_t shift_ns; /* how much later than its clock says it belongs on the timeline */

	/* From input_identify(). */
	bool is_atp;
	struct trace_header header;
	/* Add this to a time in the file, modulo 2^64, to get a time on the timeline. */
	uint64_t offset_ns;

	char *error; /* after a failure, with the place and the cause; to be freed */
	size_t work, reported_work; /* in bytes: a reader goes through the file twice */
};

static inline bool input_starts_with(const struct input *input, const char *bytes, size_t size)
{
	return input->size >= size && !memcmp(input->bytes, bytes, size);
}

/* input.c */
/* Set the error, unless there is one already, and return false. */
bool input_fail(struct input *input, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A reader has gone through @bytes more. */
void input_advance(struct input *input, size_t bytes);

/* formats.c. The first two return false on failure. */
bool input_identify(struct input *input);
bool input_read(struct input *input, struct report *report);
/* Put identified inputs on one timeline. */
void inputs_align(struct input *inputs, size_t count);

/* native.c and atp.c */
bool read_native(struct input *input, struct report *report);
bool read_atp(struct input *input, struct report *report);
bool looks_like_atp(const struct input *input);

#endif
