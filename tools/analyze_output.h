/* SPDX-License-Identifier: MIT */
/* The forms in which `mica analyze` gives a report. */
#ifndef MICA_TOOLS_ANALYZE_OUTPUT_H
#define MICA_TOOLS_ANALYZE_OUTPUT_H

#include <stdio.h>

#include "trace/analysis/report.h"

#define REDUNDANT_MESSAGE "Redundant synchronization detected"

/* The part of the timeline that an output shows. */
struct window {
	uint64_t from_ns, to_ns;
};

static inline bool window_has(const struct window *window, uint64_t start, uint64_t end)
{
	return end >= window->from_ns && start <= window->to_ns;
}

/* analyze_text.c */
void print_text_report(FILE *file, const struct report *report);
/* An observer that lists each call. Free it with g_free(). */
struct observer *call_listing_new(FILE *file, struct window window);

/* analyze_json.c */
void print_json_report(FILE *file, const struct report *report);

/* These two observe the analysis. Their ends complete the file and free them. */
struct observer *perfetto_begin(FILE *file, struct window window);
void perfetto_end(struct observer *observer, const struct report *report);
struct observer *html_begin(FILE *file, struct window window);
void html_end(struct observer *observer, const struct report *report, const char *title);

#endif
