// SPDX-License-Identifier: MIT
/* `mica profile`: run a program as `mica run` does, then print its kernels' source with counts. */
#include <getopt.h>
#include <inttypes.h>

#include "tools/child.h"
#include "tools/profile_sources.h"
#include "tools/quote.h"
#include "tools/request.h"
#include "tools/subcommand.h"

static int profile_program(char **command, FILE *listing, FILE *lcov, const char *lcov_path)
{
	g_autoptr(GPtrArray) sources = sources_create();
	struct instrumented_run run = { .command = command,
					.tool = TOOL_PROFILE,
					.take = sources_add_program,
					.data = sources };

	if (!run_instrumented(&run))
		return EXIT_OURS;
	sources_find_files(sources);
	fprintf(listing, "mica profile: %" PRIu64 " launch%s\n", run.launches,
		plural(run.launches, "es"));
	for (unsigned int i = 0; i < sources->len; i++) {
		print_listing(listing, sources->pdata[i]);
		if (lcov && !print_lcov(lcov, lcov_path, sources->pdata[i]))
			run.status = EXIT_OURS;
	}
	return run.status;
}

int profile_main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "lcov", required_argument, NULL, 'l' },
		{ "output", required_argument, NULL, 'o' },
		{},
	};
	const char *listing_path = NULL, *lcov_path = NULL;
	int option, status = EXIT_OURS;
	FILE *listing, *lcov;

	while ((option = getopt_long(argc, argv, "+o:", known, NULL)) != -1) {
		if (option != 'l' && option != 'o')
			return SUBCOMMAND_USAGE;
		*(option == 'l' ? &lcov_path : &listing_path) = optarg;
	}
	if (optind == argc)
		return SUBCOMMAND_USAGE;
	listing = report_open(listing_path);
	lcov = lcov_path ? report_open(lcov_path) : NULL;
	if (listing && (lcov || !lcov_path))
		status = profile_program(argv + optind, listing, lcov, lcov_path);
	if (listing && !report_close(listing, listing_path))
		status = EXIT_OURS;
	if (lcov && !report_close(lcov, lcov_path))
		status = EXIT_OURS;
	return status;
}
