// SPDX-License-Identifier: MIT
#include "tools/request.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"

/*
 * The file has no name, so nothing is left behind. The program's processes open it through this
 * process's /proc, which works even where they close what they inherit.
 */
int request_create(const char *variable, const void *request, size_t size)
{
	const char *folder = getenv("TMPDIR");
	char path[PATH_MAX];
	int fd;

	folder = folder && *folder ? folder : P_tmpdir;
	snprintf(path, sizeof(path), "%s/mica-request-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0) {
		unlink(path);
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), fd);
		if (!mica_file_write(fd, request, size) && !setenv(variable, path, true))
			return fd;
	}
	mica_log("cannot make a temporary file in %s: %s", folder, strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

bool report_may_replace(const char *path)
{
	char start[sizeof(ELFMAG)];
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    mica_file_read_text(start, sizeof(start), "%s", path) ||
	    (strcmp(start, ELFMAG) != 0 && strncmp(start, "#!", 2) != 0))
		return true;
	mica_log("cannot write %s: it is a program; name the output before it", path);
	return false;
}

/* Standard output is the program's, so the default is a buffered copy of standard error. */
FILE *report_open(const char *path)
{
	FILE *file;

	if (!path || strcmp(path, "-") == 0)
		file = fdopen(fcntl(path ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "w");
	else if (report_may_replace(path))
		file = fopen(path, "we");
	else
		return NULL;
	if (!file)
		mica_log("cannot write %s: %s", path ?: "the output", strerror(errno));
	return file;
}

bool report_close(FILE *file, const char *path)
{
	bool failed = ferror(file);

	if (fclose(file) == 0 && !failed)
		return true;
	mica_log("cannot write %s: %s", path ?: "the output", strerror(errno));
	return false;
}
