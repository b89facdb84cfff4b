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
