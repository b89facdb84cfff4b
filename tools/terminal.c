// SPDX-License-Identifier: MIT
#include "tools/terminal.h"

void print_plain_text(FILE *file, const char *text, int width)
{
	for (; *text; width--) {
		gunichar code = *text & 0x80 ? g_utf8_get_char_validated(text, -1) : (guchar)*text;
		bool is_valid = (int32_t)code >= 0;
		const char *next = is_valid ? g_utf8_next_char(text) : text + 1;

		if (!is_valid || g_unichar_iscntrl(code))
			putc('?', file);
		else
			fwrite(text, 1, next - text, file);
		text = next;
	}
	fprintf(file, "%*s", MAX(width, 0), "");
}

void print_line(FILE *file, const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list arguments;

	va_start(arguments, format);
	line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	print_plain_text(file, line, 0);
	putc('\n', file);
}
