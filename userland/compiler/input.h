/* SPDX-License-Identifier: MIT */
/* Turning the input files, of whatever kind, into one spir64 module. */
#ifndef MICA_COMPILER_INPUT_H
#define MICA_COMPILER_INPUT_H

#include "compiler/clang.h"
#include "compiler/ir.h"

/* mica-cc's exit status. */
enum build_status {
	BUILD_OK,
	BUILD_FAILED,
	BUILD_BAD_OPTIONS,
	BUILD_BAD_INPUT,
};

/* NULL after printing why not. */
GBytes *input_read_file(const char *path);
/* Link @paths, which is NULL-terminated. Images, samplers and events become plain pointers. */
enum build_status input_link(char **paths, const struct clang_job *job, char **spec_constants,
			     LLVMModuleRef *linked);

#endif
