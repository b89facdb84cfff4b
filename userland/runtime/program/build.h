/* SPDX-License-Identifier: MIT */
/* Making programs: from the cache, by running mica-cc, or from a stored binary. */
#ifndef MICA_RUNTIME_PROGRAM_BUILD_H
#define MICA_RUNTIME_PROGRAM_BUILD_H

#include "runtime/program/compiler.h"
#include "runtime/program/program.h"

/*
 * Both set @log, on failure too, to a string for the caller to free(), or to NULL if there is
 * nothing to say. mica_program_load() copies a binary of any kind, and rebuilds an executable that
 * does not run on @dev.
 */
enum mica_status mica_program_build(const struct mica_build *build, struct mica_program **program,
				    char **log);
enum mica_status mica_program_load(const struct mica_device *dev, const void *bytes, size_t size,
				   struct mica_program **program, char **log);

/* link.c: keeping variables where they are across a link. */

/*
 * @linked was just built from @part and others. Let it use the variables of @part where they are in
 * @from, an executable that is @part or was built from it too.
 */
enum mica_status mica_program_adopt_variables(struct mica_program *linked,
					      const struct mica_program *part,
					      struct mica_program *from);
/* After that, likewise for pointers to functions, which a part that is no executable does not list. */
enum mica_status mica_program_adopt_functions(struct mica_program *linked,
					      struct mica_program *from);

#endif
