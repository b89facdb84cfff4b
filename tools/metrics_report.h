/* SPDX-License-Identifier: MIT */
/* From the records that a profiled program wrote to the rows that `mica metrics` prints. */
#ifndef MICA_TOOLS_METRICS_REPORT_H
#define MICA_TOOLS_METRICS_REPORT_H

#include "runtime/metrics.h"
#include "tools/metrics_output.h"
#include "tools/metrics_system.h"

struct report {
	FILE *records; /* positioned after the request */
	const struct mica_metric_group *group;
	struct system_log system; /* has nothing unless it was asked for */
	uint64_t start; /* of the program */
	struct output output;
};

/* A row for each kernel, the slowest first. Return false after saying what went wrong. */
bool report_kernels(struct report *report);
/* A row for each sample. */
bool report_samples(struct report *report);

#endif
