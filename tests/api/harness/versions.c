// SPDX-License-Identifier: MIT
#include "versions.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define PREFIX "mica: "

/* Under the lock of stderr. */
static char lines[1024][512];
static unsigned int line_count;

/* The stream is not buffered, so each message comes in one piece. */
static ssize_t keep_or_print(void *unused, const char *text, size_t size)
{
	if (size < strlen(PREFIX) || memcmp(text, PREFIX, strlen(PREFIX)) != 0)
		return write(STDERR_FILENO, text, size);
	if (line_count < sizeof(lines) / sizeof(lines[0]))
		snprintf(lines[line_count++], sizeof(lines[0]), "%.*s",
			 (int)(size - strlen(PREFIX "\n")), text + strlen(PREFIX));
	return (ssize_t)size;
}

void watch_versions(void)
{
	setenv("MICA_DEBUG", "builds", true);
	stderr = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = keep_or_print });
	setvbuf(stderr, NULL, _IONBF, 0);
}

int forget_versions(void **state)
{
	flockfile(stderr);
	line_count = 0;
	funlockfile(stderr);
	return 0;
}

unsigned int count_said(const char *pattern)
{
	unsigned int count = 0;

	flockfile(stderr);
	for (unsigned int i = 0; i < line_count; i++)
		count += !fnmatch(pattern, lines[i], 0);
	funlockfile(stderr);
	return count;
}

unsigned int count_versions(void)
{
	return count_said(VERSION_FOR("*"));
}

void check_said(const char *pattern, const char *file, int line)
{
	if (count_said(pattern))
		return;
	flockfile(stderr);
	dprintf(STDERR_FILENO, "no line matches \"%s\":\n", pattern);
	for (unsigned int i = 0; i < line_count; i++)
		dprintf(STDERR_FILENO, "  %s\n", lines[i]);
	funlockfile(stderr);
	_fail(file, line);
}
