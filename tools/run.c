// SPDX-License-Identifier: MIT
/* `mica run`: become a program that sees mica as its only OpenCL platform and Level Zero driver. */
#include <string.h>

#include "tools/child.h"
#include "tools/subcommand.h"

int run_main(int argc, char **argv)
{
	char **command = argv + 1;

	if (argc > 1 && !strcmp(*command, "--"))
		command++;
	if (!*command)
		return SUBCOMMAND_USAGE;
	return driver_select() ? EXIT_OURS : become_program(command);
}
