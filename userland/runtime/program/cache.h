/* SPDX-License-Identifier: MIT */
/*
 * The program cache: files under $XDG_CACHE_HOME/mica, shared by the processes of one user. Any
 * trouble with it reads as a miss.
 */
#ifndef MICA_RUNTIME_PROGRAM_CACHE_H
#define MICA_RUNTIME_PROGRAM_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The folder in the cache where mica-cc copies sources for debuggers, each into a folder. */
#define CACHE_SOURCES "sources"

/* A hash of everything that decides the binary. */
struct cache_key {
	uint64_t low, high;
};

/* What a build leaves. Each pointer is NULL or a block to free(). */
struct build_output {
	char *binary;
	size_t size;
	char *log;
	char *path; /* a file in the cache that starts with the binary */
};

struct cache {
	char *directory; /* NULL if there is none that can be trusted */
	uint64_t capacity; /* in bytes */
};

/* Create @base/mica if need be. */
void cache_open(struct cache *cache, const char *base, uint64_t capacity);
/* The cache that the environment names. */
const struct cache *cache_of_user(void);

/* On a hit, fill @output, whose binary has passed its checksum. */
bool cache_find(const struct cache *cache, struct cache_key key, struct build_output *output);
/* Set output->path if it was stored. The entries that were used least recently make room. */
void cache_store(const struct cache *cache, struct cache_key key, struct build_output *output);
/* Remove the oldest copies of sources until the rest fit their share of the capacity. */
void cache_trim_sources(const struct cache *cache);

void build_output_free(struct build_output *output);
/* The same, but the caller gets the log. */
void build_output_finish(struct build_output *output, char **log);

#endif
