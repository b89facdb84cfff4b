/* SPDX-License-Identifier: MIT */
/*
 * The writer of all JSON. It streams, so a document of any size takes no memory. Each function
 * writes one value: a member named @key, or where that is NULL an element of an array or the whole
 * document. A failed write shows in ferror() of the file.
 */
#ifndef MICA_TOOLS_JSON_H
#define MICA_TOOLS_JSON_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
	FILE *file; /* no other thread may use it meanwhile */
	bool is_compact; /* no blank follows a comma or a colon */

	bool needs_comma;
	/* A bit for each open object or array. The lowest is for the innermost. */
	uint64_t open, arrays, rows;
};

void json_begin_object(struct json *json, const char *key);
void json_begin_array(struct json *json, const char *key);
/* An array with each element on a line of its own. */
void json_begin_rows(struct json *json, const char *key);
/* Close the innermost object or array. */
void json_end(struct json *json);

/* @text is any bytes. What is written is valid UTF-8, and cannot end an HTML script element. */
void json_string(struct json *json, const char *key, const char *text);
/* A @text that is NULL or empty is written as null. */
void json_string_or_null(struct json *json, const char *key, const char *text);
/* The format must give a number, true, false or null. */
void json_literal(struct json *json, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);
void json_uint(struct json *json, const char *key, uint64_t number);
void json_uint_or_null(struct json *json, const char *key, uint64_t number, bool is_known);
void json_int(struct json *json, const char *key, int64_t number);
void json_bool(struct json *json, const char *key, bool value);

#endif
