// SPDX-License-Identifier: MIT
#include "abi/toolchain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OLDEST_TRANSLATOR 15

/* Found when mica is built: clang with its libraries and headers, and what kernels link to. */
static const char *const source_files[] = { MICA_CLANG_FILES NULL };
static const char *const link_files[] = { MICA_LINKED_FILES NULL };

static bool is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

/* As for execvp(), an empty entry of @folders is the working directory. */
static bool find_in(const char *folders, const char *name, char path[PATH_MAX])
{
	while (folders) {
		int length = (int)strcspn(folders, ":");

		if (snprintf(path, PATH_MAX, "%.*s/%s", length ?: 1, length ? folders : ".", name) <
			    PATH_MAX &&
		    is_program(path))
			return true;
		folders = folders[length] ? folders + length + 1 : NULL;
	}
	*path = '\0';
	return false;
}

bool mica_find_tool(const char *name, char path[PATH_MAX])
{
	return find_in(getenv("PATH"), name, path) || find_in("/usr/bin", name, path);
}

/* Return the version in its name, or 0. */
static int find_translator(char path[PATH_MAX])
{
	for (int version = MICA_LLVM_VERSION; version >= OLDEST_TRANSLATOR; version--) {
		char name[32];

		snprintf(name, sizeof(name), "llvm-spirv-%d", version);
		if (mica_find_tool(name, path))
			return version;
	}
	mica_find_tool("llvm-spirv", path);
	return 0;
}

bool mica_find_translator(char path[PATH_MAX])
{
	find_translator(path);
	return *path;
}

/* llvm-spirv only wraps libLLVMSPIRVLib, which is the system's or lies under the same prefix. */
static void visit_translator(void (*visit)(const char *path, void *data), void *data)
{
	char path[PATH_MAX], library[2 * PATH_MAX];
	int version = find_translator(path);

	visit(path, data);
	if (!*path)
		return;
	snprintf(library, sizeof(library), MICA_SYSTEM_LIBRARIES "/libLLVMSPIRVLib.so.%d", version);
	visit(library, data);
	*strrchr(path, '/') = '\0';
	snprintf(library, sizeof(library), "%s/../lib/libLLVMSPIRVLib.so", path);
	visit(library, data);
}

void mica_visit_toolchain(unsigned int stages, void (*visit)(const char *path, void *data),
			  void *data)
{
	char path[PATH_MAX];

	if (stages & MICA_STAGE_SOURCE)
		for (const char *const *file = source_files; *file; file++)
			visit(*file, data);
	if (stages & MICA_STAGE_SPIRV) {
		mica_find_tool(MICA_SPIRV_VALIDATOR, path);
		visit(path, data);
		visit_translator(visit, data);
	}
	if (stages & MICA_STAGE_LINK)
		for (const char *const *file = link_files; *file; file++)
			visit(*file, data);
}
