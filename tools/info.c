// SPDX-License-Identifier: MIT
/* `mica info`: the device, and every setting with the value in force. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "runtime/device.h"
#include "tools/child.h"
#include "tools/subcommand.h"

/* Whatever fails here has already said why. */
static bool print_device(void)
{
	const struct mica_device *dev = mica_host_device();
	char *driver = driver_path();
	bool usable = dev && driver, any_listed = false;

	printf("mica %s\n", MICA_VERSION);
	if (driver)
		printf("  driver     %s\n", driver);
	free(driver);
	if (!dev)
		return false;
	printf("  transport  %s\n", dev->transport);
	printf("  processor  %s\n", dev->caps.name);
	printf("  vectors    %u bits (%s)\n", 8 * dev->caps.vector_bytes,
	       mica_isa_name(dev->caps.isa));
	printf("  threads    %u\n", dev->caps.compute_units);
	printf("  tiles      %u\n", dev->tile_count);
	printf("  memory     %" PRIu64 " MiB\n", dev->caps.memory_bytes >> 20);
	for (unsigned int i = 0; i < ENGINE_COUNT; i++) {
		const struct engine_caps *caps = &mica_devices[i].caps;

		if (!mica_device_is_listed(i))
			continue;
		any_listed = true;
		if (i != HOST_ENGINE)
			printf("  %-10s %s: %u %ss, %" PRIu64 " MiB\n", engine_list[i]->short_noun,
			       caps->name, caps->compute_units, engine_list[i]->unit_noun,
			       caps->memory_bytes >> 20);
	}
	return usable && any_listed;
}

static void print_settings(void)
{
	puts("\nSettings, from the environment");
	for (enum mica_setting_id id = 0; id < MICA_SETTING_COUNT; id++) {
		const struct mica_setting *setting = &mica_settings[id];

		printf("  %s=%s  [%s]\n      %s\n", setting->name, mica_setting_text(id),
		       setting->values, setting->help);
	}
}

int info_main(int argc, char **argv)
{
	bool device_only = argc == 2 && !strcmp(argv[1], "--device");
	bool usable;

	if (argc > 1 && !device_only)
		return SUBCOMMAND_USAGE;
	usable = print_device();
	if (!device_only)
		print_settings();
	return usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
