// SPDX-License-Identifier: MIT
#include "engine/topology.h"

#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/settings.h"

#define ASSUMED_CACHE_BYTES (8u << 20)

/* The CPUs' worth of time that one cgroup may use, rounded up, or UINT64_MAX. */
static uint64_t quota_of(const char *folder, bool unified)
{
	char text[64], *end;
	long long quota, period;

	mica_file_read_text(text, sizeof(text), "%s/%s", folder,
			    unified ? "cpu.max" : "cpu.cfs_quota_us");
	quota = strtoll(text, &end, 10);
	if (quota <= 0)
		return UINT64_MAX;
	if (!unified) {
		mica_file_read_text(text, sizeof(text), "%s/cpu.cfs_period_us", folder);
		end = text;
	}
	period = strtoll(end, NULL, 10);
	return period > 0 ? (uint64_t)DIV_ROUND_UP(quota, period) : UINT64_MAX;
}

static uint64_t memory_of(const char *folder, bool unified)
{
	char text[64];

	mica_file_read_text(text, sizeof(text), "%s/%s", folder,
			    unified ? "memory.max" : "memory.limit_in_bytes");
	return strtoull(text, NULL, 10) ?: UINT64_MAX;
}

/* @key has the newline before it and the space after it. */
static uint64_t statistic(const char *text, const char *key)
{
	const char *line = strstr(text, key);

	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

/* Cached files do not count as held, since Linux drops them when it needs the room. */
static uint64_t memory_left_in(const char *folder, bool unified)
{
	uint64_t limit = memory_of(folder, unified), held;
	char text[4096] = "\n";

	if (limit == UINT64_MAX)
		return limit;
	mica_file_read_text(text + 1, sizeof(text) - 1, "%s/memory.stat", folder);
	if (unified)
		held = statistic(text, "\nanon ") + statistic(text, "\nshmem ");
	else
		held = statistic(text, "\ntotal_rss ") + statistic(text, "\ntotal_shmem ");
	return limit - MIN(limit, held);
}

static bool is_listed(char *controllers, const char *controller)
{
	for (const char *name; (name = strsep(&controllers, ","));)
		if (!strcmp(name, controller))
			return true;
	return false;
}

/* Every ancestor's limit binds too. In a container, the mount's root is the one that exists. */
static uint64_t cgroup_limit(const char *root, const char *controller,
			     uint64_t (*limit_of)(const char *folder, bool unified))
{
	uint64_t least = UINT64_MAX;
	char text[4096], *rest = text, folder[PATH_MAX];

	mica_file_read_text(text, sizeof(text), "%s/proc/self/cgroup", root);
	for (char *group; (group = strsep(&rest, "\n"));) {
		char *controllers, *slash;
		bool unified;

		strsep(&group, ":");
		controllers = strsep(&group, ":");
		if (!group)
			continue;
		unified = !*controllers;
		if (!unified && !is_listed(controllers, controller))
			continue;
		if (!strcmp(group, "/"))
			*group = '\0';
		do {
			uint64_t limit;

			snprintf(folder, sizeof(folder), "%s/sys/fs/cgroup%s%s%s", root,
				 unified ? "" : "/", unified ? "" : controller, group);
			limit = limit_of(folder, unified);
			least = MIN(least, limit);
			slash = strrchr(group, '/');
			if (slash)
				*slash = '\0';
		} while (slash);
	}
	return least;
}

uint64_t mica_topology_memory_left(const char *root)
{
	return cgroup_limit(root, "memory", memory_left_in);
}

/* Add a list such as "0-3,8" to @set. */
static void parse_cpu_list(char *text, cpu_set_t *set)
{
	while (*text >= '0' && *text <= '9') {
		unsigned long first = strtoul(text, &text, 10);
		unsigned long last = *text == '-' ? strtoul(text + 1, &text, 10) : first;

		for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, set);
		text += *text == ',';
	}
}

/*
 * List @cpus so that those which share a last-level cache are neighbours. Return the number of
 * caches; cache i has the entries from starts[i] up to starts[i + 1].
 */
static unsigned int order_by_cache(const char *root, const cpu_set_t *cpus, unsigned short *order,
				   unsigned short *starts)
{
	unsigned int caches = 0, count = 0;
	cpu_set_t left = *cpus;

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t sharing;
		char text[1024];

		if (!CPU_ISSET(cpu, &left))
			continue;
		CPU_ZERO(&sharing);
		CPU_SET(cpu, &sharing);
		if (mica_file_read_text(
			    text, sizeof(text),
			    "%s/sys/devices/system/cpu/cpu%d/cache/index3/shared_cpu_list", root,
			    cpu))
			sharing = left;
		parse_cpu_list(text, &sharing);

		starts[caches++] = count;
		for (int other = cpu; other < CPU_SETSIZE; other++) {
			if (CPU_ISSET(other, &left) && CPU_ISSET(other, &sharing)) {
				CPU_CLR(other, &left);
				order[count++] = other;
			}
		}
	}
	starts[caches] = count;
	return caches;
}

static uint64_t last_level_bytes(const char *root, unsigned int cpu)
{
	char text[32];

	for (int index = 3; index >= 2; index--)
		if (!mica_file_read_text(text, sizeof(text),
					 "%s/sys/devices/system/cpu/cpu%u/cache/index%d/size", root,
					 cpu, index))
			return strtoull(text, NULL, 10) << 10;
	return ASSUMED_CACHE_BYTES;
}

void mica_topology_detect(struct mica_topology *topology, const char *root, const cpu_set_t *cpus,
			  unsigned int threads, unsigned int tiles)
{
	unsigned short order[CPU_SETSIZE] = { 0 }, starts[CPU_SETSIZE + 1];
	unsigned int caches = order_by_cache(root, cpus, order, starts);
	unsigned int cpu_count = starts[caches];
	bool whole_caches;

	if (!threads) {
		uint64_t quota = cgroup_limit(root, "cpu", quota_of);

		/* Asking for tiles asks for a thread on each. */
		threads = MAX(MIN(cpu_count, quota), tiles);
	}
	/* Fewer threads than CPUs are better left to the scheduler than tied to caches. */
	if (!tiles)
		tiles = threads < cpu_count ? 1 : MIN(caches, TOPOLOGY_MAX_TILES);
	tiles = MIN(tiles, threads);
	whole_caches = tiles <= caches && threads >= cpu_count;

	*topology =
		(struct mica_topology){ .threads = threads,
					.tile_count = tiles,
					.tiles_are_caches =
						whole_caches && tiles == caches && tiles > 1,
					.memory_limit = cgroup_limit(root, "memory", memory_of),
					.cache_bytes = caches * last_level_bytes(root, order[0]) };
	for (unsigned int i = 0; i < tiles; i++) {
		unsigned int first =
			whole_caches ? starts[i * caches / tiles] : i * cpu_count / tiles;
		unsigned int end = whole_caches ? starts[(i + 1) * caches / tiles] :
						  (i + 1) * cpu_count / tiles;

		topology->tiles[i].threads =
			whole_caches ? end * threads / cpu_count - first * threads / cpu_count :
				       (i + 1) * threads / tiles - i * threads / tiles;
		for (unsigned int at = first; at < MAX(end, first + 1); at++)
			CPU_SET(order[at], &topology->tiles[i].cpus);
	}
}

static struct mica_topology ours;

static void detect_ours(void)
{
	cpu_set_t cpus;

	/* The main thread's mask: the caller may have been pinned to one CPU of many. */
	if (sched_getaffinity(getpid(), sizeof(cpus), &cpus)) {
		CPU_ZERO(&cpus);
		for (long cpu = MIN(sysconf(_SC_NPROCESSORS_ONLN), CPU_SETSIZE); cpu--;)
			CPU_SET(cpu, &cpus);
	}
	mica_topology_detect(&ours, "", &cpus, mica_setting(MICA_SETTING_THREADS),
			     mica_setting(MICA_SETTING_TILES));
}

const struct mica_topology *mica_topology(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, detect_ours);
	return &ours;
}

unsigned int mica_topology_current_tile(const struct mica_topology *topology)
{
	int cpu = topology->tile_count > 1 ? sched_getcpu() : -1;

	for (unsigned int i = 0; cpu >= 0 && i < topology->tile_count; i++)
		if (CPU_ISSET(cpu, &topology->tiles[i].cpus))
			return i;
	return 0;
}

bool mica_topology_available_memory(const char *root, uint64_t *bytes)
{
	static const char key[] = "MemAvailable:";
	const char *line;
	char text[256];

	if (mica_file_read_text(text, sizeof(text), "%s/proc/meminfo", root))
		return false;
	line = strstr(text, key);
	if (line)
		*bytes = strtoull(line + strlen(key), NULL, 10) * 1024;
	return line;
}
