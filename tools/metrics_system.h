/* SPDX-License-Identifier: MIT */
/* The power and the frequency of the whole processor, sampled while a program runs. */
#ifndef MICA_TOOLS_METRICS_SYSTEM_H
#define MICA_TOOLS_METRICS_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum system_quantity {
	SYSTEM_POWER, /* watts */
	SYSTEM_FREQUENCY, /* MHz */
	SYSTEM_QUANTITIES,
};

struct system_log {
	const char *root; /* of /sys */
	bool has[SYSTEM_QUANTITIES];
	struct system_sample {
		uint64_t time; /* nanoseconds */
		double integrals[SYSTEM_QUANTITIES]; /* over nanoseconds, up to @time */
	} *samples;
	size_t count, capacity;
};

/* Find out what the machine exposes. */
void system_log_init(struct system_log *log, const char *root);
void system_log_sample(struct system_log *log, uint64_t now);
/* Over a span of time, with each quantity taken as constant between two samples. */
double system_log_integral(const struct system_log *log, enum system_quantity quantity,
			   uint64_t start, uint64_t duration);

#endif
