// SPDX-License-Identifier: MIT
/* Appending to a trace file: one buffer fills while the kernel writes the other. */
#include <unistd.h>

#include "base/file.h"
#include "tools/trace/internal.h"

/* The offset that makes io_uring use the file's own position, which is all that a pipe has. */
#define CURRENT_POSITION ((uint64_t)-1)

void trace_writer_init(struct trace_writer *writer, int fd)
{
	*writer = (struct trace_writer){ .fd = fd,
					 .filling = g_malloc(TRACE_WRITER_BYTES),
					 .in_flight = g_malloc(TRACE_WRITER_BYTES) };
	writer->has_uring = !io_uring_queue_init(2, &writer->uring, 0);
}

static void give_up_uring(struct trace_writer *writer)
{
	if (writer->has_uring)
		io_uring_queue_exit(&writer->uring);
	writer->has_uring = false;
}

/* Wait for the write in flight. Any rest goes to write(), which completes it or gives the error. */
static void complete_write(struct trace_writer *writer)
{
	struct io_uring_cqe *completion;
	size_t done = 0;
	int error;

	if (writer->in_flight_bytes && writer->has_uring) {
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
		writer->error = -mica_file_write(writer->fd, writer->in_flight + done,
						 writer->in_flight_bytes - done);
	writer->in_flight_bytes = 0;
}

/* Only one write is in flight, so that the file never has a hole if we are killed. */
void trace_writer_flush(struct trace_writer *writer)
{
	uint8_t *full = writer->filling;

	complete_write(writer);
	writer->filling = writer->in_flight;
	writer->in_flight = full;
	writer->in_flight_bytes = writer->error ? 0 : writer->filled;
	writer->filled = 0;
	if (writer->in_flight_bytes && writer->has_uring) {
		io_uring_prep_write(io_uring_get_sqe(&writer->uring), writer->fd, full,
				    writer->in_flight_bytes, CURRENT_POSITION);
		if (io_uring_submit(&writer->uring) != 1)
			give_up_uring(writer);
	}
	if (!writer->has_uring)
		complete_write(writer);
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
	complete_write(writer);
	give_up_uring(writer);
	g_free(writer->filling);
	g_free(writer->in_flight);
	return close(writer->fd) && !writer->error ? errno : writer->error;
}

void trace_chunk_seal(uint8_t *chunk, uint32_t bytes, uint32_t stream)
{
	const struct trace_chunk header = {
		bytes, stream, trace_checksum(chunk + sizeof(struct trace_chunk), bytes, stream)
	};

	memcpy(chunk, &header, sizeof(header));
}

void trace_writer_record(struct trace_writer *writer, struct trace_record *record)
{
	size_t size = trace_record_finish(record);
	uint8_t *chunk = trace_writer_append(writer, sizeof(struct trace_chunk) + size);

	memcpy(chunk + sizeof(struct trace_chunk), record->bytes, size);
	trace_chunk_seal(chunk, size, TRACE_COLLECTOR_STREAM);
}
