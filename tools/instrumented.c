// SPDX-License-Identifier: MIT
#include "tools/instrumented.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi/tool.h"
#include "base/clock.h"
#include "tools/child.h"
#include "tools/driver.h"
#include "tools/request.h"

#define POLL_NS (100 * NS_PER_MS)

struct reader {
	struct instrumented_run *run;
	int fd;
	uint64_t offset;
};

const char *access_name(uint32_t flags)
{
	if (flags & MICA_ACCESS_ATOMIC)
		return "atomic operation";
	return flags & MICA_ACCESS_WRITES ? "write" : "read";
}

const char *space_name(uint32_t space)
{
	static const char *const names[] = { "private", "global", "constant", "local", "generic" };

	return names[MIN(space, MICA_SPACE_GENERIC)];
}

/* The last record may still be on its way. */
static bool read_record(struct reader *reader, uint64_t file_size)
{
	uint64_t start = reader->offset + sizeof(struct record_header), size;
	struct record_header header;
	g_autofree char *bytes = NULL;

	if (start > file_size ||
	    pread(reader->fd, &header, sizeof(header), (off_t)reader->offset) != sizeof(header) ||
	    header.string_bytes > file_size)
		return false;
	size = header.body_bytes + header.string_bytes;
	if (size > file_size - start)
		return false;
	bytes = g_malloc0(size + 1);
	if (pread(reader->fd, bytes, size, (off_t)start) != (ssize_t)size)
		return false;
	reader->offset = start + size;
	reader->run->take(&(struct record){ bytes, header.body_bytes, bytes + header.body_bytes,
					    header.string_bytes },
			  reader->run->data);
	return true;
}

static void read_records(void *argument)
{
	struct reader *reader = argument;
	struct stat status;

	if (fstat(reader->fd, &status) == 0)
		while (read_record(reader, status.st_size))
			;
}

static int select_tool(void)
{
	char *library = part_path("lib/mica/libgtpin.so", "the instrumenting library");
	int error = !library || driver_select();

	if (!error)
		error = setenv("MICA_GTPIN", library, true) |
			setenv("ZET_ENABLE_PROGRAM_INSTRUMENTATION", "1", true) |
			/* Or it would load binaries from earlier runs, which have no lines. */
			setenv("PYOPENCL_NO_CACHE", "1", true);
	free(library);
	return error;
}

bool run_instrumented(struct instrumented_run *run)
{
	struct tool_request request = { .magic = TOOL_REQUEST_MAGIC,
					.version = TOOL_REQUEST_VERSION,
					.tool = run->tool,
					.kinds = run->kinds };
	struct reader reader = { run, request_create("MICA_TOOL", &request, sizeof(request)),
				 sizeof(request) };
	struct child child = { .command = run->command,
			       .tick = run->tool == TOOL_CHECK ? read_records : NULL,
			       .tick_argument = &reader,
			       .tick_ns = POLL_NS };
	bool started = reader.fd >= 0 && !select_tool() && child_start(&child);

	if (started) {
		run->status = child_wait(&child);
		read_records(&reader);
		if (pread(reader.fd, &request, sizeof(request), 0) == sizeof(request))
			run->launches = request.launches;
	}
	if (reader.fd >= 0)
		close(reader.fd);
	return started;
}
