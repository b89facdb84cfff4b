/* SPDX-License-Identifier: MIT */
/* Appending to a trace file: one buffer fills while the kernel writes the other. */
#ifndef MICA_TOOLS_TRACE_WRITER_H
#define MICA_TOOLS_TRACE_WRITER_H

#include <liburing.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACE_WRITER_BYTES (2u << 20)

struct trace_writer {
	int fd;
	int error; /* the first errno, after which nothing more is written */
	struct io_uring uring;
	bool has_uring;
	uint8_t *filling, *flying;
	size_t filled, flying_bytes;
};

void trace_writer_init(struct trace_writer *writer, int fd);
/* Room for @bytes more, at most TRACE_WRITER_BYTES, which the caller fills at once. */
uint8_t *trace_writer_append(struct trace_writer *writer, size_t bytes);
/* Start to write what has been appended. */
void trace_writer_flush(struct trace_writer *writer);
/* Write the rest and close the file. Return 0 or an errno. */
int trace_writer_finish(struct trace_writer *writer);

#endif
