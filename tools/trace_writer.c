// SPDX-License-Identifier: MIT
#include "tools/trace_writer.h"

#include <glib.h>
#include <unistd.h>

#include "base/file.h"

/* As an offset: the file's own position, which pipes need too. */
#define CURRENT_POSITION ((uint64_t)-1)

void trace_writer_init(struct trace_writer *writer, int fd)
{
	*writer = (struct trace_writer){ .fd = fd,
					 .filling = g_malloc(TRACE_WRITER_BYTES),
					 .flying = g_malloc(TRACE_WRITER_BYTES) };
	writer->has_uring = !io_uring_queue_init(2, &writer->uring, 0);
}

static void give_up_uring(struct trace_writer *writer)
{
	if (writer->has_uring)
		io_uring_queue_exit(&writer->uring);
	writer->has_uring = false;
}

/* What io_uring leaves unwritten goes to write(), which either does better or gives the error. */
static void land(struct trace_writer *writer)
{
	struct io_uring_cqe *completion;
	size_t done = 0;
	int error;

	if (writer->flying_bytes && writer->has_uring) {
		while ((error = io_uring_wait_cqe(&writer->uring, &completion)) == -EINTR)
			;
		if (error) {
			writer->error = -error;
		} else {
			done = MAX(completion->res, 0);
			io_uring_cqe_seen(&writer->uring, completion);
		}
		if (!done)
			give_up_uring(writer);
	}
	if (!writer->error)
		writer->error = -mica_file_write(writer->fd, writer->flying + done,
						 writer->flying_bytes - done);
	writer->flying_bytes = 0;
}

/* Only one write is in flight, so that the file is at all times the start of a trace. */
void trace_writer_flush(struct trace_writer *writer)
{
	uint8_t *full = writer->filling;

	land(writer);
	writer->filling = writer->flying;
	writer->flying = full;
	writer->flying_bytes = writer->error ? 0 : writer->filled;
	writer->filled = 0;
	if (writer->flying_bytes && writer->has_uring) {
		io_uring_prep_write(io_uring_get_sqe(&writer->uring), writer->fd, full,
				    writer->flying_bytes, CURRENT_POSITION);
		if (io_uring_submit(&writer->uring) != 1)
			give_up_uring(writer);
	}
	if (!writer->has_uring)
		land(writer);
}

uint8_t *trace_writer_append(struct trace_writer *writer, size_t bytes)
{
	if (writer->filled + bytes > TRACE_WRITER_BYTES)
		trace_writer_flush(writer);
	writer->filled += bytes;
	return writer->filling + writer->filled - bytes;
}

int trace_writer_finish(struct trace_writer *writer)
{
	trace_writer_flush(writer);
	land(writer);
	give_up_uring(writer);
	g_free(writer->filling);
	g_free(writer->flying);
	return close(writer->fd) && !writer->error ? errno : writer->error;
}
