// SPDX-License-Identifier: MIT
/*
 * The tool behind `mica profile`. Each thread counts on its own, and the end of a launch adds the
 * counts to the journal in place, so a program that crashes loses only the launches still running.
 */
#include <stdbool.h>

#include "instrument/internal.h"

struct counter {
	struct per_thread member;
	struct site_counts sites[];
};

static void describe_site(struct site_record *records, const struct mica_tool_site *sites,
			  uint32_t index, struct strings *strings)
{
	const struct mica_tool_site *site = &sites[index];
	struct site_record *record = &records[index];
	uint32_t alike = index;

	*record = (struct site_record){ .line = site->line,
					.column = site->column,
					.kind = site->kind,
					.flags = site->flags,
					.space = site->space,
					.size = site->size };
	while (alike && sites[alike - 1].file != site->file)
		alike--;
	record->file =
		alike ? records[alike - 1].file : strings_add_text(strings, site->file->name);
	record->text =
		alike ? records[alike - 1].text : strings_add_text(strings, site->file->text);
	record->function = index && site[-1].function == site->function ?
				   record[-1].function :
				   strings_add_text(strings, site->function);
}

static void name_objects(struct site_record *records, const struct mica_tool_site *sites,
			 const struct mica_tool_kernel *kernel, struct strings *strings)
{
	for (uint32_t i = kernel->first_site; i < kernel->first_site + kernel->site_count; i++)
		if (sites[i].object != MICA_TOOL_NO_OBJECT)
			records[i].object =
				strings_add_text(strings, kernel->objects[sites[i].object].name);
}

static void program_built(struct mica_tool_program *program)
{
	size_t size = program->site_count * sizeof(struct site_record);
	struct site_record *records = must_allocate(program->site_count, sizeof(*records));
	struct strings strings = { 0 };
	uint64_t offset;

	for (uint32_t i = 0; i < program->site_count; i++)
		describe_site(records, program->sites, i, &strings);
	for (uint32_t i = 0; i < program->kernel_count; i++)
		name_objects(records, program->sites, &program->kernels[i], &strings);
	offset = journal_append(records, size, &strings);
	if (offset && size)
		program->tool_data = must_have(journal_map(offset, size));
	free(records);
}

static void program_unloading(struct mica_tool_program *program)
{
	if (program->tool_data)
		journal_unmap(program->tool_data, program->site_count * sizeof(struct site_record));
}

static void kernel_begin(struct mica_tool_launch *launch)
{
	launch->tool_data = must_allocate(1, sizeof(struct per_thread_list));
	__atomic_fetch_add(&tool_request->launches, 1, __ATOMIC_RELAXED);
}

static void kernel_end(struct mica_tool_launch *launch)
{
	struct site_record *records = launch->program->tool_data;
	struct counter *counter;

	while ((counter = per_thread_pop(launch->tool_data))) {
		for (uint32_t i = 0; records && i < launch->program->site_count; i++)
			if (counter->sites[i].items)
				add_counts(&records[i].counts, &counter->sites[i]);
		free(counter);
	}
	free(launch->tool_data);
}

static void group_begin(struct mica_tool_group *group)
{
	group->tool_data =
		per_thread_get(group->launch->tool_data,
			       sizeof(struct counter) + group->launch->program->site_count *
								sizeof(struct site_counts));
}

/* Only items of one row are compared, as a sub-group can span rows that lie far apart in memory. */
static enum access_pattern classify(const struct mica_tool_group *group, uint32_t size,
				    uint32_t first_item, uint32_t lanes, int64_t *stride)
{
	uint32_t width = group->size[0] > 1 ? group->size[0] : UINT32_MAX;
	uint32_t last = __builtin_ctz(lanes), x = (first_item + last) % width;
	bool compared = false;

	for_each_bit(lane, lanes & (lanes - 1)) {
		int64_t distance = (int64_t)(group->operands[lane] - group->operands[last]);
		uint32_t apart = lane - last;

		last = lane;
		x += apart;
		if (x >= width) {
			x %= width;
			continue;
		}
		if (!compared)
			*stride = distance / apart;
		if (distance != *stride * apart)
			return PATTERN_SCATTERED;
		compared = true;
	}
	if (!compared)
		return PATTERN_SINGLE;
	return !*stride ? PATTERN_UNIFORM : *stride == size ? PATTERN_CONTIGUOUS : PATTERN_STRIDED;
}

static uint32_t probe(struct mica_tool_group *group, const struct mica_tool_site *site,
		      uint32_t first_item, uint32_t lanes)
{
	struct counter *counter = group->tool_data;
	struct site_counts *counts = &counter->sites[site - group->launch->program->sites];
	uint32_t active = __builtin_popcount(lanes), taken = 0;
	enum access_pattern pattern;
	int64_t stride = 0;

	if (!lanes)
		return 0;
	counts->items += active;
	counts->sub_groups++;
	counts->lanes += lanes_present(group, first_item);
	if (site->kind == MICA_SITE_BRANCH) {
		for_each_bit(lane, lanes)
			taken += group->operands[lane];
		counts->taken += taken;
		counts->split += taken && taken < active;
	} else if (site->kind == MICA_SITE_ACCESS) {
		pattern = classify(group, site->size, first_item, lanes, &stride);
		counts->patterns[pattern]++;
		if (pattern == PATTERN_STRIDED)
			counts->stride = stride;
	}
	return 0;
}

const struct mica_tool profile_tool = {
	.version = MICA_TOOL_VERSION,
	.probes = MICA_PROBE_LINES | MICA_PROBE_BRANCHES | MICA_PROBE_ACCESSES,
	.program_built = program_built,
	.program_unloading = program_unloading,
	.kernel_begin = kernel_begin,
	.kernel_end = kernel_end,
	.group_begin = group_begin,
	.probe = probe,
};
