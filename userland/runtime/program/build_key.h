/* SPDX-License-Identifier: MIT */
/* The cache key of a build. */
#ifndef MICA_RUNTIME_PROGRAM_BUILD_KEY_H
#define MICA_RUNTIME_PROGRAM_BUILD_KEY_H

#include "runtime/program/compiler.h"

/*
 * Whether the result may depend on more than the build's own bytes: on included files, or on the
 * date. It errs towards yes.
 */
bool build_reads_surroundings(const struct mica_build *build);

/* Return false if the build must not be cached. This may run the preprocessor. */
bool build_key(const struct mica_build *build, struct cache_key *key);
/* The key under which a finished binary is kept for the sake of debuggers and profilers. */
struct cache_key binary_key(const void *bytes, size_t size);

#endif
