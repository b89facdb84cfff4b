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
/* Tells this mica-cc, as it is set up for @dev, from any other. It is 0 if there is none. */
uint64_t compiler_stamp(const struct mica_device *dev);
/* What the versions of all kernels of @program have in common: its IR, and that stamp. */
struct cache_key versions_key(const struct mica_binary *program);
/* The key of one of them. */
struct cache_key version_key(struct cache_key program, const char *kernel, const char *facts);
/* The key under which a finished binary is kept for the sake of debuggers and profilers. */
struct cache_key binary_key(const void *bytes, size_t size);

#endif
