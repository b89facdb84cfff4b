// SPDX-License-Identifier: MIT
/* The power and the frequency of the whole processor, sampled while a program runs. */
#include "tools/metrics/internal.h"

#include "runtime/observe/sensors.h"

#define WATT_NS_PER_MICROJOULE 1e3

void system_log_init(struct system_log *log)
{
	struct mica_frequency frequency;
	uint64_t energy;

	*log = (struct system_log){
		.samples = g_array_new(false, false, sizeof(struct system_sample)),
		.has = { mica_sense_energy("", &energy), mica_sense_frequency("", &frequency) },
	};
}

/* A sample that fails is left out, and the next one covers its time. */
void system_log_sample(struct system_log *log, uint64_t now)
{
	struct system_sample sample = { .time = now };
	struct mica_frequency frequency = { 0 };
	uint64_t energy = 0;

	if ((log->has[SYSTEM_POWER] && !mica_sense_energy("", &energy)) ||
	    (log->has[SYSTEM_FREQUENCY] && !mica_sense_frequency("", &frequency)))
		return;
	sample.integrals[SYSTEM_POWER] = energy * WATT_NS_PER_MICROJOULE;
	if (log->samples->len) {
		const struct system_sample *last =
			&g_array_index(log->samples, struct system_sample, log->samples->len - 1);

		if (now <= last->time)
			return;
		sample.integrals[SYSTEM_FREQUENCY] =
			last->integrals[SYSTEM_FREQUENCY] + frequency.actual * (now - last->time);
	}
	g_array_append_val(log->samples, sample);
}

static double integral_at(const struct system_log *log, enum system_quantity quantity,
			  uint64_t time)
{
	const struct system_sample *first = &g_array_index(log->samples, struct system_sample, 0);
	const struct system_sample *before = first, *after = first + log->samples->len - 1;

	while (after - before > 1) {
		const struct system_sample *middle = before + (after - before) / 2;

		if (middle->time <= time)
			before = middle;
		else
			after = middle;
	}
	return before->integrals[quantity] - first->integrals[quantity] +
	       (after->integrals[quantity] - before->integrals[quantity]) *
		       (int64_t)(time - before->time) / (after->time - before->time);
}

double system_log_integral(const struct system_log *log, enum system_quantity quantity,
			   uint64_t start, uint64_t duration)
{
	if (!log->samples || log->samples->len < 2)
		return 0;
	return integral_at(log, quantity, start + duration) - integral_at(log, quantity, start);
}
