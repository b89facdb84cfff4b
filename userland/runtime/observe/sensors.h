/* SPDX-License-Identifier: MIT */
/*
 * What the machine tells of the processor that the engines run on. Each function reads /sys and
 * /proc as they appear under @root, and returns false where they are silent or closed to us.
 */
#ifndef MICA_RUNTIME_OBSERVE_SENSORS_H
#define MICA_RUNTIME_OBSERVE_SENSORS_H

#include <stdbool.h>
#include <stdint.h>

/* In MHz. The hardware's range, the range that the governor may use, and the clock now. */
struct mica_frequency {
	double lowest, highest;
	double floor, ceiling;
	double actual;
};

bool mica_sense_frequency(const char *root, struct mica_frequency *frequency);
/* Of all packages. It never falls, if it is read at least once between two wraps of a counter. */
bool mica_sense_energy(const char *root, uint64_t *microjoules);
/* Of the hottest package. */
bool mica_sense_temperature(const char *root, double *celsius);

#endif
