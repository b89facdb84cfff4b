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
	/* What takes a time in the file to the timeline. The sum wraps. */
	uint64_t offset_ns;

	char *error; /* after a failure, with the place and the cause; to be freed */
	size_t work, reported_work; /* in bytes: a reader goes through the file twice */
};

/* An .atp file in UTF-16 or UTF-32 must be converted first. Name its encoding, or return NULL. */
const char *input_wide_encoding(const struct input *input);
/* These return false on failure. */
bool input_identify(struct input *input);
bool input_read(struct input *input, struct report *report);
/* Put identified inputs on one timeline. */
void inputs_align(struct input *inputs, size_t count);

/* For the readers. */
bool input_fail(struct input *input, const char *format, ...) G_GNUC_PRINTF(2, 3);
void input_advance(struct input *input, size_t bytes);
bool read_native(struct input *input, struct report *report);
bool read_atp(struct input *input, struct report *report);
bool looks_like_atp(const struct input *input);

#endif
