// SPDX-License-Identifier: MIT
#include "abi/toolchain.h"

#include <stddef.h>

/* Found when mica is built: clang with its libraries and headers, and what kernels link to. */
static const char *const source_files[] = { MICA_CLANG_FILES NULL };
static const char *const link_files[] = { MICA_LINKED_FILES NULL };

void mica_visit_toolchain(unsigned int stages, void (*visit)(const char *path, void *data),
			  void *data)
{
	if (stages & MICA_STAGE_SOURCE)
		for (const char *const *file = source_files; *file; file++)
			visit(*file, data);
	if (stages & MICA_STAGE_LINK)
		for (const char *const *file = link_files; *file; file++)
			visit(*file, data);
}
