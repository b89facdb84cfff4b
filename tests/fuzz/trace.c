// SPDX-License-Identifier: MIT
/* A file from `mica trace`. Its checksums are made right, or no change would reach the records. */
#include "tests/fuzz/analysis.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree uint8_t *copy = g_memdup2(data, size);
	struct trace_chunk chunk;

	for (size_t at = sizeof(struct trace_header); at + sizeof(chunk) <= size;
	     at += chunk.bytes) {
		memcpy(&chunk, copy + at, sizeof(chunk));
		at += sizeof(chunk);
		if (chunk.bytes > size - at)
			break;
		chunk.checksum = trace_checksum(copy + at, chunk.bytes, chunk.stream);
		memcpy(copy + at - sizeof(chunk), &chunk, sizeof(chunk));
	}
	analyse_bytes(copy, size);
	return 0;
}
