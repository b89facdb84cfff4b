/* SPDX-License-Identifier: MIT */
/* Running passes by name. */
#ifndef MICA_COMPILER_PASSES_H
#define MICA_COMPILER_PASSES_H

#include "compiler/ir/pass.h"

struct pipeline {
	/* Of passes, up to a NULL. */
	char **names;
	/* Print the module on standard output after the pass of this name, or after "all". Or NULL. */
	const char *print_after;
	/* Verify the IR and the invariants of its form after each pass. */
	bool checked;
};

/* NULL if there is none. */
const struct pass *pass_named(const char *name);
/* Return false after printing why not, if @pipeline names what is no pass of @target. */
bool pipeline_is_known(const struct pipeline *pipeline, const struct target *target);
/* Return false after printing an error. */
bool pipeline_run(const struct pipeline *pipeline, struct program *program);

#endif
