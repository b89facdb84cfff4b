// SPDX-License-Identifier: MIT
/*
 * A tool that prints how much global memory each launch reads and writes. From the top of the tree,
 * and without the -I once mica is installed:
 *
 *	cc -shared -fPIC -I build/include examples/tool.c -o libgtpin.so
 *	cc examples/opencl.c -lOpenCL -o saxpy
 *	ZET_ENABLE_PROGRAM_INSTRUMENTATION=1 MICA_GTPIN=./libgtpin.so \
 *		mica run ./saxpy examples/saxpy.cl
 */
#include <inttypes.h>
#include <mica/tool.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct traffic {
	_Atomic uint64_t read, written;
};

static void program_built(struct mica_tool_program *program)
{
	for (uint32_t i = 0; i < program->kernel_count; i++)
		fprintf(stderr, "built: %s\n", program->kernels[i].name);
}

static void kernel_begin(struct mica_tool_launch *launch)
{
	launch->tool_data = calloc(1, sizeof(struct traffic));
}

/* Many threads call this at once. A faster tool would count in group->tool_data first. */
static uint32_t probe(struct mica_tool_group *group, const struct mica_tool_site *site,
		      uint32_t first_item, uint32_t lanes)
{
	struct traffic *traffic = group->launch->tool_data;
	uint64_t bytes = (uint64_t)site->size * __builtin_popcount(lanes);

	if (!traffic || site->space != MICA_SPACE_GLOBAL)
		return 0;
	if (site->flags & MICA_ACCESS_READS)
		traffic->read += bytes;
	if (site->flags & MICA_ACCESS_WRITES)
		traffic->written += bytes;
	return 0;
}

static void kernel_end(struct mica_tool_launch *launch)
{
	const uint64_t *size = launch->global_size;
	struct traffic *traffic = launch->tool_data;

	if (traffic)
		fprintf(stderr,
			"%s: %" PRIu64 " items read %" PRIu64 " bytes and wrote %" PRIu64 "\n",
			launch->kernel->name, size[0] * size[1] * size[2], traffic->read,
			traffic->written);
	free(traffic);
}

uint32_t OpenGTPin(void *unused)
{
	return 0;
}

uint32_t OpenGTPinOCL(void *unused)
{
	return 0;
}

const struct mica_tool *mica_tool_get(void)
{
	static const struct mica_tool tool = {
		.version = MICA_TOOL_VERSION,
		.probes = MICA_PROBE_ACCESSES,
		.program_built = program_built,
		.kernel_begin = kernel_begin,
		.kernel_end = kernel_end,
		.probe = probe,
	};

	return &tool;
}
