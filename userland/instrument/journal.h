/* SPDX-License-Identifier: MIT */
/* The tools' end of the file that instrument/records.h describes. */
#ifndef MICA_INSTRUMENT_JOURNAL_H
#define MICA_INSTRUMENT_JOURNAL_H

#include <stddef.h>

#include "instrument/records.h"

/* Mapped, once journal_open() has succeeded. */
extern struct tool_request *tool_request;

/* The strings of one record. Start with zeros; offset 0 is the empty string. */
struct strings {
	char *bytes;
	size_t size;
};

/* Return NULL, or why @path cannot be used. */
const char *journal_open(const char *path);
uint32_t strings_add(struct strings *strings, const char *text, size_t length);
/* All of @text, which may be NULL. */
uint32_t strings_add_text(struct strings *strings, const char *text);
/* This frees @strings. Return the body's offset in the file, or 0 after saying what failed. */
uint64_t journal_append(enum record_type type, const void *body, size_t size,
			struct strings *strings);
/* For journal_unmap(), or NULL. */
void *journal_map(uint64_t offset, size_t size);
void journal_unmap(void *body, size_t size);

/* Zeroed. A tool that lost track of anything would mislead, so without memory the process ends. */
void *must_allocate(size_t count, size_t size);
void *must_have(void *allocated);

#endif
