// SPDX-License-Identifier: MIT
#include "trace/format.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

bool trace_put_text(struct trace_record *record, const char *text)
{
	size_t length = text ? strnlen(text, TRACE_LONGEST_TEXT) : 0;

	if (length)
		record->end = mempcpy(record->end, text, length);
	*record->end++ = '\0';
	return length < TRACE_LONGEST_TEXT;
}

unsigned int trace_take_record(struct trace_fields *records, struct trace_fields *fields)
{
	const uint8_t *record = records->at;
	size_t left = records->end - record, size;

	if (left < TRACE_RECORD_PREFIX)
		return 0;
	size = record[0] | record[1] << 8;
	if (size < TRACE_RECORD_PREFIX || size > left || !record[2])
		return 0;
	records->at += size;
	*fields = (struct trace_fields){ .at = record + TRACE_RECORD_PREFIX, .end = records->at };
	return record[2];
}

const char *trace_take_text(struct trace_fields *fields)
{
	const uint8_t *text = fields->at, *end = memchr(text, '\0', fields->end - text);

	fields->at = end ? end + 1 : fields->end;
	fields->failed |= !end;
	return end ? (const char *)text : "";
}

uint64_t trace_checksum(const void *bytes, size_t size, uint32_t stream)
{
	return XXH3_64bits_withSeed(bytes, size, stream);
}
