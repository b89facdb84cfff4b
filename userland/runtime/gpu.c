// SPDX-License-Identifier: MIT
#include "runtime/gpu.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/settings.h"
#include "runtime/compiler.h"
#include "runtime/inject.h"
#include "runtime/instance.h"
#include "runtime/profile.h"

static struct mica_gpu whole, tiles[MICA_MAX_TILES];

static void read_cpu_name(char *name, size_t capacity)
{
#ifdef __x86_64__
	unsigned int words[13] = { 0 };
	const char *text = (const char *)words;
	size_t length;

	for (unsigned int i = 0, *at = words; i < 3; i++, at += 4)
		__cpuid(0x80000002 + i, at[0], at[1], at[2], at[3]);
	text += strspn(text, " ");
	for (length = strlen(text); length && text[length - 1] == ' ';)
		length--;
	snprintf(name, capacity, "%.*s", (int)length, text);
#else
	snprintf(name, capacity, "arm64");
#endif
}

/* Virtual machines have no cpufreq. */
static unsigned int read_clock_mhz(void)
{
	char text[512];
	const char *line;

	if (!mica_file_read_text(text, sizeof(text),
				 "/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
		return strtoul(text, NULL, 10) / 1000;
	mica_file_read_text(text, sizeof(text), "/proc/cpuinfo");
	line = strstr(text, "cpu MHz");
	line = line ? strchr(line, ':') : NULL;
	return line ? strtoul(line + 1, NULL, 10) : 0;
}

static void describe(void)
{
	static const unsigned int vector_bytes[] = { 16, [MICA_ISA_SSE2] = 16, 16, 32, 64 };
	const struct mica_topology *topology;
	const struct instance *instance;
	struct sysinfo system;

	if (!mica_settings_valid() || !mica_inject_init() || !(instance = instance_get()))
		return;
	topology = mica_topology();
	sysinfo(&system);
	whole = (struct mica_gpu){
		.tiles = tiles,
		.tile_count = topology->tile_count,
		.tile_mask = (1u << topology->tile_count) - 1,
		.threads = topology->threads,
		.isa = compiler_isa(),
		.vector_bytes = vector_bytes[compiler_isa()],
		.clock_mhz = read_clock_mhz(),
		.max_group_items = MICA_MAX_GROUP_ITEMS,
		.max_group_depth = MICA_MAX_GROUP_ITEMS,
		.local_bytes = MICA_MAX_LOCAL_BYTES,
		.transport = instance->device->name,
		.has_module = instance->device->has_sync_files,
		.memory_bytes =
			MIN((uint64_t)system.totalram * system.mem_unit, topology->memory_limit),
		.cache_bytes = topology->cache_bytes,
		.ticks_per_second = MICA_TICKS_PER_SECOND,
	};
	whole.max_allocation_bytes = whole.memory_bytes / 2 / PAGE_BYTES * PAGE_BYTES;
	read_cpu_name(whole.cpu_name, sizeof(whole.cpu_name));

	for (unsigned int i = 0; i < whole.tile_count; i++) {
		tiles[i] = whole;
		tiles[i].parent = &whole;
		tiles[i].tiles = NULL;
		tiles[i].tile_count = 0;
		tiles[i].tile_index = i;
		tiles[i].tile_mask = 1u << i;
		tiles[i].threads = topology->tiles[i].threads;
		tiles[i].cache_bytes = whole.cache_bytes / whole.tile_count;
	}
	profile_init(&whole);
}

struct mica_gpu *mica_gpu_get(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, describe);
	return whole.threads ? &whole : NULL;
}

enum mica_status mica_gpu_timestamp(struct mica_gpu *gpu, clockid_t clock, uint64_t *ticks,
				    uint64_t *host_ns)
{
	const struct instance *instance = instance_get();

	(void)gpu;
	if (!instance)
		return MICA_ERROR_DEVICE_LOST;
	return status_from_errno(device_correlate(instance->device, clock, ticks, host_ns));
}

uint64_t mica_gpu_ticks_to_ns(const struct mica_gpu *gpu, uint64_t ticks)
{
	return (unsigned __int128)ticks * NS_PER_SECOND / gpu->ticks_per_second;
}

uint64_t mica_gpu_busy_ns(const struct mica_gpu *gpu, bool copy_engine)
{
	enum mica_engine_class engine_class = copy_engine ? MICA_ENGINE_COPY : MICA_ENGINE_COMPUTE;
	const struct instance *instance = instance_get();

	if (!instance)
		return 0;
	if (gpu->card)
		return card_busy_ns(engine_class);
	return engine_busy_ns(instance->engine, gpu->tile_mask, engine_class) / gpu->threads;
}

enum mica_status mica_gpu_status(const struct mica_gpu *gpu)
{
	const struct instance *instance = instance_get();

	return !instance || instance->lost || (gpu->card && card_is_lost()) ?
		       MICA_ERROR_DEVICE_LOST :
		       MICA_OK;
}
