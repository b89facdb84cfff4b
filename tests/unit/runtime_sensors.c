// SPDX-License-Identifier: MIT
/* Frequency, energy and temperature, on made-up copies of /sys. */
#include "runtime/observe/sensors.h"
#include "scratch_folder.h"
#include "engine/topology.h"

#define POLICY "sys/devices/system/cpu/cpufreq/policy0/"
#define ZONE "sys/class/powercap/intel-rapl:"

static void silent_machine_has_no_sensors(void **state)
{
	write_file("sys/class/hwmon/hwmon0/name", "nvme\n");
	write_file("sys/class/hwmon/hwmon0/temp1_input", "40000\n");
	assert_false(mica_sense_frequency(".", &(struct mica_frequency){ 0 }));
	assert_false(mica_sense_energy(".", &(uint64_t){ 0 }));
	assert_false(mica_sense_temperature(".", &(double){ 0 }));
	assert_false(mica_topology_available_memory(".", &(uint64_t){ 0 }));
}

static void frequencies_are_in_megahertz(void **state)
{
	struct mica_frequency read;

	write_file(POLICY "cpuinfo_min_freq", "400000\n");
	write_file(POLICY "cpuinfo_max_freq", "4700000\n");
	write_file(POLICY "scaling_min_freq", "800000\n");
	write_file(POLICY "scaling_max_freq", "3000000\n");
	write_file(POLICY "scaling_cur_freq", "1234500\n");
	assert_true(mica_sense_frequency(".", &read));
	assert_memory_equal(&read, (&(struct mica_frequency){ 400, 4700, 800, 3000, 1234.5 }),
			    sizeof(read));
}

static void energy_of_packages_adds_up_across_a_wrap(void **state)
{
	uint64_t energy;

	write_file(ZONE "0/name", "package-0\n");
	write_file(ZONE "0/max_energy_range_uj", "1000\n");
	write_file(ZONE "0/energy_uj", "900\n");
	write_file(ZONE "1/name", "psys\n");
	write_file(ZONE "1/max_energy_range_uj", "1000\n");
	write_file(ZONE "1/energy_uj", "500\n");
	write_file(ZONE "2/name", "package-1\n");
	write_file(ZONE "2/max_energy_range_uj", "1000\n");
	write_file(ZONE "2/energy_uj", "5\n");
	assert_true(mica_sense_energy(".", &energy));
	assert_int_equal(energy, 905);
	write_file(ZONE "0/energy_uj", "100\n");
	assert_true(mica_sense_energy(".", &energy));
	assert_int_equal(energy, 1105);
}

static void temperature_is_that_of_the_hottest_package(void **state)
{
	double celsius;

	write_file("sys/class/hwmon/hwmon0/name", "nvme\n");
	write_file("sys/class/hwmon/hwmon0/temp1_input", "90000\n");
	write_file("sys/class/hwmon/hwmon3/name", "coretemp\n");
	write_file("sys/class/hwmon/hwmon3/temp1_input", "61500\n");
	write_file("sys/class/hwmon/hwmon4/name", "coretemp\n");
	write_file("sys/class/hwmon/hwmon4/temp1_input", "48000\n");
	assert_true(mica_sense_temperature(".", &celsius));
	assert_float_equal(celsius, 61.5, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(silent_machine_has_no_sensors),
		scratch_test(frequencies_are_in_megahertz),
		scratch_test(energy_of_packages_adds_up_across_a_wrap),
		scratch_test(temperature_is_that_of_the_hottest_package),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
