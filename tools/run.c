// SPDX-License-Identifier: MIT
/* `mica run`: become a program that sees mica as its only OpenCL platform and Level Zero driver. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/driver.h"
#include "tools/subcommand.h"

/* The statuses of env(1), which keep our failures apart from the program's own. */
enum {
	EXIT_NO_DRIVER = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

int run_main(int argc, char **argv)
{
	char **command = argv + 1;
	int error;

	if (argc > 1 && !strcmp(*command, "--"))
		command++;
	if (!*command)
		return SUBCOMMAND_USAGE;
	if (driver_select())
		return EXIT_NO_DRIVER;

	execvp(*command, command);
	error = errno;
	fprintf(stderr, "mica: cannot run %s: %s\n", *command, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
