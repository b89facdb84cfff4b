// SPDX-License-Identifier: MIT
/*
 * Give a fuzz target each file of its corpus, or the files named, without libFuzzer. A target that
 * finds a fault aborts.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/fuzz/target.h"

#define PROGRAM_PREFIX "fuzz_"

static void replay(const char *path)
{
	int fd = open(path, O_RDONLY);
	char *bytes, *exact;
	size_t size;

	if (fd < 0 || mica_file_read(fd, &bytes, &size))
		err(EXIT_FAILURE, "cannot read %s", path);
	close(fd);
	/* Without the final NUL, so that a sanitizer sees a read past the end. */
	exact = memcpy(malloc(size ?: 1), bytes, size);
	LLVMFuzzerTestOneInput((const uint8_t *)exact, size);
	free(exact);
	free(bytes);
}

int main(int argc, char **argv)
{
	glob_t files = { .gl_pathc = argc - 1, .gl_pathv = argv + 1 };
	/* A target may print, and the report must stay apart from that. */
	FILE *report = fdopen(dup(STDOUT_FILENO), "w");
	char pattern[256];

	if (!report || !freopen("/dev/null", "w", stdout))
		err(EXIT_FAILURE, "cannot redirect the output");
	snprintf(pattern, sizeof(pattern), "tests/fuzz/corpus/%s/*",
		 program_invocation_short_name + strlen(PROGRAM_PREFIX));
	if (argc == 1 && glob(pattern, 0, NULL, &files))
		errx(EXIT_FAILURE, "no file matches %s", pattern);

	fprintf(report, "1..%zu\n", files.gl_pathc);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		fflush(report);
		replay(files.gl_pathv[i]);
		fprintf(report, "ok %zu - %s\n", i + 1, files.gl_pathv[i]);
	}
	if (argc == 1)
		globfree(&files);
	return fclose(report) ? EXIT_FAILURE : EXIT_SUCCESS;
}
