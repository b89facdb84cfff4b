/* SPDX-License-Identifier: MIT */
/* How many engine threads this process gets, and how they form tiles. */
#ifndef MICA_ENGINE_TOPOLOGY_H
#define MICA_ENGINE_TOPOLOGY_H

#include <sched.h>

#define TOPOLOGY_MAX_TILES 16

struct mica_topology {
	unsigned int threads;
	unsigned int tile_count;
	struct {
		unsigned int threads;
		cpu_set_t cpus;
	} tiles[TOPOLOGY_MAX_TILES];
};

/* That of this process, found once. */
const struct mica_topology *mica_topology(void);

/*
 * Work it out for @cpus, from /proc and /sys as they appear under @root. @threads and @tiles are
 * the user's choices, or 0.
 */
void mica_topology_detect(struct mica_topology *topology, const char *root, const cpu_set_t *cpus,
			  unsigned int threads, unsigned int tiles);

#endif
