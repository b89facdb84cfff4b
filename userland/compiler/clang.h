/* SPDX-License-Identifier: MIT */
/* The OpenCL C front end: clang, in a process of its own, compiling for spir64. */
#ifndef MICA_COMPILER_CLANG_H
#define MICA_COMPILER_CLANG_H

#include "compiler/options.h"

/* Where the application's embedded headers appear to be. */
#define HEADER_DIRECTORY "/mica-headers"

struct clang_job {
	const struct build_options *options;
	/* Headers that are not on disk under their names, each "NAME=FILE". NULL-terminated, or NULL. */
	char **headers;
	/* Give the preprocessed text in place of bitcode. */
	bool preprocess;
};

/* Compile @source, which was read from @path. NULL after clang has printed why not. */
GBytes *clang_compile(const struct clang_job *job, const char *path, GBytes *source);
/* A descriptor's path would mean nothing in a message, and has no headers beside it. */
bool clang_is_named_file(const char *path);

#endif
