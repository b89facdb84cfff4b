/* SPDX-License-Identifier: MIT */
/* The findings of `mica check`, as text and as JSON. */
#ifndef MICA_TOOLS_CHECK_REPORT_H
#define MICA_TOOLS_CHECK_REPORT_H

#include <stdio.h>

#include "base/containers.h"
#include "tools/instrumented.h"

/* The first occurrence of a finding, with the count of all its repeats. */
struct finding {
	struct finding_record first;
	/* Only for its strings. */
	struct record record;
};

/* As --skip and the JSON spell them. */
extern const char *const finding_kind_names[FINDING_KINDS];

void print_finding(FILE *file, const struct finding *finding);
/* @findings is of struct finding. */
void print_check_summary(FILE *file, const GPtrArray *findings, uint64_t launches);
void print_check_json(FILE *file, const GPtrArray *findings, const struct instrumented_run *run);

#endif
