// SPDX-License-Identifier: MIT
#include "tools/quote.h"

#include <stdbool.h>
#include <stdint.h>

/* The bytes of the UTF-8 character at @text, or 0 if there is none. */
static size_t character_bytes(const unsigned char *text)
{
	static const uint32_t smallest[] = { [2] = 0x80, 0x800, 0x10000 };
	size_t bytes = __builtin_clz(~((uint32_t)*text << 24));
	uint32_t code = *text & 0x7f >> bytes;

	if (bytes < 2 || bytes > 4)
		return !bytes;
	for (size_t i = 1; i < bytes; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= smallest[bytes] && code <= 0x10ffff && (code & ~0x7ffu) != 0xd800 ? bytes :
											   0;
}

void print_json_text(FILE *file, const char *text)
{
	putc('"', file);
	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		size_t bytes = character_bytes(at);

		if (!bytes || *at < ' ' || *at == '"' || *at == '\\' || *at == '<')
			fprintf(file, "\\u%04x", bytes ? *at : 0xfffd);
		else
			fwrite(at, 1, bytes, file);
		at += bytes ?: 1;
	}
	putc('"', file);
}

void print_plain_text(FILE *file, const char *text, int width)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; width--) {
		size_t bytes = character_bytes(at);
		bool is_control = *at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0);

		if (!bytes || is_control)
			putc('?', file);
		else
			fwrite(at, 1, bytes, file);
		at += bytes ?: 1;
	}
	fprintf(file, "%*s", width > 0 ? width : 0, "");
}
