// SPDX-License-Identifier: MIT
/* The files to which subcommands write their reports. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "tools/subcommand.h"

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
	bool failed = file && ferror(file);

	if (!file || (fclose(file) == 0 && !failed))
		return true;
	mica_log("cannot write %s: %s", path ?: "the output", strerror(errno));
	return false;
}
