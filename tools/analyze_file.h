/* SPDX-License-Identifier: MIT */
/* Bringing a trace into memory without holding all of it there. */
#ifndef MICA_TOOLS_ANALYZE_FILE_H
#define MICA_TOOLS_ANALYZE_FILE_H

#include "trace/analysis/input.h"

/* Map the file at @input->path, which is standard input if "-". On failure, set the error. */
bool trace_file_map(struct input *input);
/* Give back the pages that have been read. They return by themselves if they are read again. */
void trace_file_trim(const struct input *input);
void trace_file_unmap(struct input *input);

#endif
