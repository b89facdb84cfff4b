// SPDX-License-Identifier: MIT
/* `mica info`: the device, and every setting with the value in force. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "runtime/card.h"
#include "tools/driver.h"
#include "tools/subcommand.h"

/* Whatever fails here has already said why. */
static bool print_device(void)
{
	const struct mica_gpu *gpu = mica_gpu_get(), *card;
	char *driver = driver_path();
	bool usable = gpu && driver;

	printf("mica %s\n", MICA_VERSION);
	if (driver)
		printf("  driver     %s\n", driver);
	free(driver);
	if (!gpu)
		return false;
	printf("  transport  %s\n", gpu->transport);
	printf("  processor  %s\n", gpu->cpu_name);
	printf("  vectors    %u bits (%s)\n", 8 * gpu->vector_bytes, mica_isa_name(gpu->isa));
	printf("  threads    %u\n", gpu->threads);
	printf("  tiles      %u\n", gpu->tile_count);
	printf("  memory     %" PRIu64 " MiB\n", gpu->memory_bytes >> 20);
	card = mica_gpu_card();
	if (card)
		printf("  card       %s: %u multiprocessors, %" PRIu64 " MiB\n", card->cpu_name,
		       card->threads, card->memory_bytes >> 20);
	return usable && (card || mica_gpu_lists_cpu());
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
