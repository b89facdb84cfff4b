/* SPDX-License-Identifier: MIT */
/* The files of a subcommand that runs a program and reports on it. */
#ifndef MICA_TOOLS_REQUEST_H
#define MICA_TOOLS_REQUEST_H

#include <stdbool.h>
#include <stdio.h>

/*
 * A temporary file that starts with @request, and to which the program's processes append. The
 * environment's @variable names it. Return its descriptor, or -1 after saying why not.
 */
int request_create(const char *variable, const void *request, size_t size);

/* `-o ./program argument` lacks a word, and must not cost the program. If false, it has said so. */
bool report_may_replace(const char *path);
/* @path may be "-" for standard output, or NULL for standard error. On failure say why: NULL. */
FILE *report_open(const char *path);
/* Return false after saying that something could not be written. */
bool report_close(FILE *file, const char *path);

#endif
