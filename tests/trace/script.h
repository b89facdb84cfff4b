/* SPDX-License-Identifier: MIT */
/*
 * Programs for `mica trace` that do what the words of their command line say. Beside the words of
 * one API there are:
 *
 *	thread ... end		run the words between on a new thread, and join it
 *	threads N ... end	the same on N threads at once
 *	times N ... end		repeat them
 *	crash, quit		die of SIGKILL; _exit()
 *	pause			print a line, then read standard input to its end
 */
#ifndef MICA_TESTS_TRACE_SCRIPT_H
#define MICA_TESTS_TRACE_SCRIPT_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "tests/trace/standalone.h"

struct word {
	const char *name;
	void (*run)(int variant);
	int variant;
};

/* @words ends with an empty entry, and @script with NULL. */
void run_script(const struct word *words, char **script);

#endif
