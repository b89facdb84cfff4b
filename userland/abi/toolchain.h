/* SPDX-License-Identifier: MIT */
/* The outside programs and libraries that a build uses, which the cache key must cover. */
#ifndef MICA_ABI_TOOLCHAIN_H
#define MICA_ABI_TOOLCHAIN_H

enum mica_stage {
	MICA_STAGE_SOURCE = 1 << 0, /* OpenCL C is read */
	MICA_STAGE_LINK = 1 << 1, /* code for the CPU is linked */
};

/*
 * Call @visit with the path of each program, library and header that shapes the output of @stages,
 * in a fixed order. A path may lead nowhere. No process is started.
 */
void mica_visit_toolchain(unsigned int stages, void (*visit)(const char *path, void *data),
			  void *data);

#endif
