// SPDX-License-Identifier: MIT
#include "tools/json.h"

#include <inttypes.h>

#define REPLACEMENT_CHARACTER 0xfffd

static void write_string(FILE *file, const char *text)
{
	putc_unlocked('"', file);
	while (*text) {
		gunichar code = *text & 0x80 ? g_utf8_get_char_validated(text, -1) : (guchar)*text;
		bool is_valid = (int32_t)code >= 0;
		const char *next = is_valid ? g_utf8_next_char(text) : text + 1;

		if (!is_valid || code < ' ' || code == '"' || code == '\\' || code == '<')
			fprintf(file, "\\u%04x", is_valid ? code : REPLACEMENT_CHARACTER);
		else
			while (text < next)
				putc_unlocked(*text++, file);
		text = next;
	}
	putc_unlocked('"', file);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc_unlocked(',', json->file);
	if (json->rows & 1)
		fputs_unlocked(json->is_compact ? "\n" : "\n  ", json->file);
	else if (json->needs_comma && !json->is_compact)
		putc_unlocked(' ', json->file);
	if (key) {
		write_string(json->file, key);
		fputs_unlocked(json->is_compact ? ":" : ": ", json->file);
	}
	json->needs_comma = true;
}

static void begin_container(struct json *json, const char *key, bool is_array, bool has_rows)
{
	begin_value(json, key);
	putc_unlocked(is_array ? '[' : '{', json->file);
	json->open = json->open << 1 | 1;
	json->arrays = json->arrays << 1 | is_array;
	json->rows = json->rows << 1 | has_rows;
	json->needs_comma = false;
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, false, false);
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, true, false);
}

void json_begin_rows(struct json *json, const char *key)
{
	begin_container(json, key, true, true);
}

void json_end(struct json *json)
{
	if (json->rows & 1)
		putc_unlocked('\n', json->file);
	putc_unlocked(json->arrays & 1 ? ']' : '}', json->file);
	json->open >>= 1;
	json->arrays >>= 1;
	json->rows >>= 1;
	json->needs_comma = true;
	if (!json->open)
		putc_unlocked('\n', json->file);
}

void json_string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	write_string(json->file, text);
}

void json_string_or_null(struct json *json, const char *key, const char *text)
{
	if (text && *text)
		json_string(json, key, text);
	else
		json_literal(json, key, "null");
}

void json_literal(struct json *json, const char *key, const char *format, ...)
{
	va_list arguments;

	begin_value(json, key);
	va_start(arguments, format);
	vfprintf(json->file, format, arguments);
	va_end(arguments);
}

void json_uint(struct json *json, const char *key, uint64_t number)
{
	json_literal(json, key, "%" PRIu64, number);
}

void json_uint_or_null(struct json *json, const char *key, uint64_t number, bool is_known)
{
	json_literal(json, key, is_known ? "%" PRIu64 : "null", number);
}

void json_int(struct json *json, const char *key, int64_t number)
{
	json_literal(json, key, "%" PRId64, number);
}

void json_bool(struct json *json, const char *key, bool value)
{
	json_literal(json, key, value ? "true" : "false");
}
