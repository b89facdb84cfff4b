/* SPDX-License-Identifier: MIT */
/* This process's share of the machine: its engine threads, their tiles, and memory. */
#ifndef MICA_ENGINE_TOPOLOGY_H
#define MICA_ENGINE_TOPOLOGY_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define TOPOLOGY_MAX_TILES 16

struct mica_topology {
	unsigned int threads;
	unsigned int tile_count;
	bool tiles_are_caches; /* there are several, and each is all the CPUs of one level-3 cache */
	uint64_t memory_limit; /* the cgroup's, or UINT64_MAX */
	uint64_t cache_bytes; /* of all last-level caches together */
	struct {
		unsigned int threads;
		cpu_set_t cpus;
	} tiles[TOPOLOGY_MAX_TILES];
};

/* That of this process, found once. */
const struct mica_topology *mica_topology(void);
/* The tile on whose CPUs the calling thread runs at the moment. */
unsigned int mica_topology_current_tile(const struct mica_topology *topology);
/* What the machine under @root could give to applications without swapping. */
bool mica_topology_available_memory(const char *root, uint64_t *bytes);
/* What the cgroups under @root allow beyond the memory that their processes hold now. */
uint64_t mica_topology_memory_left(const char *root);

/*
 * Work it out for @cpus, from /proc and /sys as they appear under @root. @threads and @tiles are
 * the user's choices, or 0.
 */
void mica_topology_detect(struct mica_topology *topology, const char *root, const cpu_set_t *cpus,
			  unsigned int threads, unsigned int tiles);

#endif
