// SPDX-License-Identifier: MIT
#include "runtime/observe/sensors.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/fork.h"
#include "base/guard.h"
#include "base/macros.h"

#define MAX_PACKAGES 16
#define MAX_MONITORS 64

/* The hwmon drivers whose first sensor is a processor package's. */
static const char *const package_monitors[] = { "coretemp\n", "k10temp\n", "zenpower\n",
						"cpu_thermal\n" };

static bool read_number(int64_t *value, const char *root, const char *folder, int index,
			const char *file)
{
	char text[32], *end;

	if (mica_file_read_text(text, sizeof(text), "%s/sys/%s%d/%s", root, folder, index, file))
		return false;
	*value = strtoll(text, &end, 10);
	return end != text;
}

static bool read_mhz(double *mhz, const char *root, const char *file)
{
	int64_t khz;

	if (!read_number(&khz, root, "devices/system/cpu/cpufreq/policy", 0, file))
		return false;
	*mhz = (double)khz / 1000;
	return true;
}

bool mica_sense_frequency(const char *root, struct mica_frequency *frequency)
{
	return read_mhz(&frequency->lowest, root, "cpuinfo_min_freq") &&
	       read_mhz(&frequency->highest, root, "cpuinfo_max_freq") &&
	       read_mhz(&frequency->floor, root, "scaling_min_freq") &&
	       read_mhz(&frequency->ceiling, root, "scaling_max_freq") &&
	       read_mhz(&frequency->actual, root, "scaling_cur_freq");
}

DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);

bool mica_sense_energy(const char *root, uint64_t *microjoules)
{
	static const char zones[] = "class/powercap/intel-rapl:";
	static struct {
		int64_t last;
		uint64_t wrapped;
	} counters[MAX_PACKAGES];
	bool found = false;

	*microjoules = 0;
	guard(mutex, &lock);
	for (int i = 0; i < MAX_PACKAGES; i++) {
		int64_t energy, range;
		char name[16];

		/* A zone for the whole platform would count the packages twice. */
		if (mica_file_read_text(name, sizeof(name), "%s/sys/%s%d/name", root, zones, i) ||
		    strncmp(name, "package", strlen("package")) != 0 ||
		    !read_number(&energy, root, zones, i, "energy_uj") ||
		    !read_number(&range, root, zones, i, "max_energy_range_uj"))
			continue;
		if (energy < counters[i].last)
			counters[i].wrapped += range;
		counters[i].last = energy;
		*microjoules += counters[i].wrapped + energy;
		found = true;
	}
	return found;
}

static bool is_package_monitor(const char *root, int index)
{
	char name[32];

	if (mica_file_read_text(name, sizeof(name), "%s/sys/class/hwmon/hwmon%d/name", root, index))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(package_monitors); i++)
		if (!strcmp(name, package_monitors[i]))
			return true;
	return false;
}

bool mica_sense_temperature(const char *root, double *celsius)
{
	int64_t hottest = INT64_MIN, millidegrees;

	for (int i = 0; i < MAX_MONITORS; i++)
		if (is_package_monitor(root, i) &&
		    read_number(&millidegrees, root, "class/hwmon/hwmon", i, "temp1_input"))
			hottest = MAX(hottest, millidegrees);
	if (hottest == INT64_MIN)
		return false;
	*celsius = (double)hottest / 1000;
	return true;
}
