/* SPDX-License-Identifier: MIT */
/*
 * The outside programs that mica-cc runs. It and the cache key find them through this one file, so
 * that the key is about the very programs that a build would use.
 */
#ifndef MICA_ABI_TOOLCHAIN_H
#define MICA_ABI_TOOLCHAIN_H

#include <limits.h>
#include <stdbool.h>

#define MICA_SPIRV_VALIDATOR "spirv-val"

enum mica_stage {
	MICA_STAGE_SOURCE = 1 << 0, /* OpenCL C is read */
	MICA_STAGE_SPIRV = 1 << 1, /* SPIR-V is read */
	MICA_STAGE_LINK = 1 << 2, /* code for the CPU is linked */
};

/* Look in PATH and then in /usr/bin, since applications may run with any PATH, or none. */
bool mica_find_tool(const char *name, char path[PATH_MAX]);
/* The newest llvm-spirv whose bitcode mica-cc reads. */
bool mica_find_translator(char path[PATH_MAX]);

/*
 * Call @visit with the path of each program, library and header that shapes the output of @stages,
 * in a fixed order. A path may be empty or lead nowhere. No process is started.
 */
void mica_visit_toolchain(unsigned int stages, void (*visit)(const char *path, void *data),
			  void *data);

#endif
