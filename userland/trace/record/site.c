// SPDX-License-Identifier: MIT
/* Where in the program a call came from. */
#include <execinfo.h>
#include <link.h>
#include <string.h>

#include "trace/record/recorder.h"

/* Up to seven frames are ours, the loader's and its tracing layer's. */
#define STACK_DEPTH (7 + TRACE_MOST_FRAMES)

static char program_path[PATH_MAX];

__attribute__((constructor)) static void find_program(void)
{
	if (readlink("/proc/self/exe", program_path, sizeof(program_path) - 1) < 0)
		*program_path = '\0';
}

struct module {
	uintptr_t address; /* that is looked for */
	uintptr_t base;
	const char *path; /* empty for the program itself; NULL if no module holds the address */
};

static int check_module(struct dl_phdr_info *info, size_t size, void *argument)
{
	struct module *module = argument;

	(void)size;
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		if (segment->p_type == PT_LOAD &&
		    module->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
			module->base = info->dlpi_addr;
			module->path = info->dlpi_name;
			return true;
		}
	}
	return false;
}

/* dladdr() would also search the module's symbols, which takes far longer. */
static struct module module_at(const void *address)
{
	struct module module = { .address = (uintptr_t)address };

	dl_iterate_phdr(check_module, &module);
	return module;
}

bool is_in_loader(const void *address)
{
	static const char *const loaders[] = { "libOpenCL", "libze_loader", "libze_tracing_layer",
					       "libze_validation_layer", "libmica-trace" };
	const char *path = module_at(address).path;

	for (size_t i = 0; path && i < ARRAY_SIZE(loaders); i++)
		if (!strncmp(basename(path), loaders[i], strlen(loaders[i])))
			return true;
	return false;
}

static void describe_site(struct recorder *recorder, uint32_t site, void **stack, int depth)
{
	struct trace_record *record = &recorder->record;
	int first = 0;

	/* A sanitizer's own backtrace() may be the first frame. */
	while (first < depth && !is_in_loader(stack[first]))
		first++;
	while (first < depth && is_in_loader(stack[first]))
		first++;
	depth = MIN(depth, first + TRACE_MOST_FRAMES);

	trace_record_begin(record, TRACE_RECORD_FRAMES);
	trace_put_number(record, site);
	trace_put_number(record, depth - first);
	for (int i = first; i < depth; i++) {
		struct module module = module_at(stack[i]);
		bool is_program = module.path && !*module.path;
		bool is_relative = module.path && !is_program && *module.path != '/';
		char *absolute = is_relative ? realpath(module.path, NULL) : NULL;

		trace_put_text(record, is_program ? program_path : absolute ?: module.path);
		/* A return address is just past its call. */
		trace_put_number(record, module.address - 1 - module.base);
		free(absolute);
	}
	recorder_commit(recorder);
}

uint32_t record_site(struct recorder *recorder)
{
	void *stack[STACK_DEPTH];
	uint64_t hash;
	size_t slot;
	int depth;

	if (!recorder->session->call_sites)
		return 0;
	depth = backtrace(stack, STACK_DEPTH);
	hash = trace_checksum(stack, depth * sizeof(*stack), 0);
	/* The cache is two-way, so that two sites of one loop do not evict each other for ever. */
	slot = hash % SITE_CACHE_ENTRIES;
	if (recorder->sites[slot].hash == hash)
		return recorder->sites[slot].site;
	if (recorder->sites[slot ^ 1].hash == hash)
		return recorder->sites[slot ^ 1].site;
	recorder->sites[slot ^ 1] = recorder->sites[slot];
	recorder->sites[slot].hash = hash;
	recorder->sites[slot].site = ++recorder->session->sites;
	describe_site(recorder, recorder->sites[slot].site, stack, depth);
	return recorder->sites[slot].site;
}
