/* SPDX-License-Identifier: MIT */
/* Text for a terminal. A program can give its kernels and files any bytes as names. */
#ifndef MICA_TOOLS_TERMINAL_H
#define MICA_TOOLS_TERMINAL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Print '?' for control characters and invalid UTF-8, and pad to @width characters. */
void print_plain_text(FILE *file, const char *text, int width);
/* Format a line as printf() does, and print it as plain text with a newline. */
void print_line(FILE *file, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

#endif
