/* SPDX-License-Identifier: MIT */
/* A program can give its kernels and files any bytes as names. These print them as mere text. */
#ifndef MICA_TOOLS_QUOTE_H
#define MICA_TOOLS_QUOTE_H

#include <stdint.h>
#include <stdio.h>

/* A JSON string, with its quotes. It is valid UTF-8, and cannot end an HTML script element. */
void print_json_text(FILE *file, const char *text);
/* With '?' for whatever a terminal would obey, and padded to @width characters. */
void print_plain_text(FILE *file, const char *text, int width);

static inline const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

#endif
