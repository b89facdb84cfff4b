// SPDX-License-Identifier: MIT
#include "tools/metrics_system.h"

#include <stdlib.h>

#include "runtime/sensors.h"

#define WATT_NS_PER_MICROJOULE 1e3

void system_log_init(struct system_log *log, const char *root)
{
	struct mica_frequency frequency;
	uint64_t energy;

	*log = (struct system_log){
		.root = root,
		.has = { mica_sense_energy(root, &energy), mica_sense_frequency(root, &frequency) },
	};
}

/* A sample that fails is left out, and the next one covers its time. */
void system_log_sample(struct system_log *log, uint64_t now)
{
	struct system_sample sample = { .time = now };
	struct mica_frequency frequency = { 0 };
	uint64_t energy = 0;

	if ((log->has[SYSTEM_POWER] && !mica_sense_energy(log->root, &energy)) ||
	    (log->has[SYSTEM_FREQUENCY] && !mica_sense_frequency(log->root, &frequency)))
		return;
	sample.integrals[SYSTEM_POWER] = energy * WATT_NS_PER_MICROJOULE;
	if (log->count) {
		const struct system_sample *last = &log->samples[log->count - 1];

		if (now <= last->time)
			return;
		sample.integrals[SYSTEM_FREQUENCY] =
			last->integrals[SYSTEM_FREQUENCY] + frequency.actual * (now - last->time);
	}

	if (log->count == log->capacity) {
		void *samples = reallocarray(log->samples, 2 * log->count + 1, sizeof(sample));

		if (!samples)
			return;
		log->samples = samples;
		log->capacity = 2 * log->count + 1;
	}
	log->samples[log->count++] = sample;
}

static double integral_at(const struct system_log *log, enum system_quantity quantity,
			  uint64_t time)
{
	const struct system_sample *before = log->samples, *after = before + log->count - 1;

	while (after - before > 1) {
		const struct system_sample *middle = before + (after - before) / 2;

		if (middle->time <= time)
			before = middle;
		else
			after = middle;
	}
	return before->integrals[quantity] - log->samples->integrals[quantity] +
	       (after->integrals[quantity] - before->integrals[quantity]) *
		       (int64_t)(time - before->time) / (after->time - before->time);
}

double system_log_integral(const struct system_log *log, enum system_quantity quantity,
			   uint64_t start, uint64_t duration)
{
	if (log->count < 2)
		return 0;
	return integral_at(log, quantity, start + duration) - integral_at(log, quantity, start);
}
