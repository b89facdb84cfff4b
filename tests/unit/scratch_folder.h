/* SPDX-License-Identifier: MIT */
/* A temporary folder as the working directory of a test. */
#ifndef MICA_TESTS_SCRATCH_FOLDER_H
#define MICA_TESTS_SCRATCH_FOLDER_H

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

/* The state is the folder's absolute path. */
static inline int enter_scratch_folder(void **state)
{
	const char *base = getenv("TMPDIR");
	char *path;

	if (asprintf(&path, "%s/mica-test-XXXXXX", base ? base : "/tmp") < 0)
		return -1;
	*state = path;
	return mkdtemp(path) ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	return remove(path);
}

static inline int leave_scratch_folder(void **state)
{
	int error = chdir("/") || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return error;
}

#define scratch_test(function) \
	cmocka_unit_test_setup_teardown(function, enter_scratch_folder, leave_scratch_folder)

/* Folders on the way are created. */
static inline void write_file(const char *path, const char *text)
{
	char *copy = strdup(path);
	FILE *file;

	for (char *slash = copy; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(copy, 0700);
	}
	free(copy);
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

#endif
