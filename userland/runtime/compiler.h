/* SPDX-License-Identifier: MIT */
/* Running mica-cc, which keeps LLVM out of the application. */
#ifndef MICA_RUNTIME_COMPILER_H
#define MICA_RUNTIME_COMPILER_H

#include "runtime/cache.h"
#include "runtime/program.h"

/* The absolute path of the mica-cc that belongs to this library, or NULL. */
const char *compiler_path(void);
/* The newest instruction set that both the CPU and MICA_ISA allow. */
enum mica_isa compiler_isa(void);

/* Fill @output's log, and on success its binary: with @preprocess, the expanded source. */
enum mica_status compiler_run(const struct mica_build *build, bool preprocess,
			      struct build_output *output);

/* Add a line to a build log, which may be NULL so far. */
void build_log_append(char **log, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
