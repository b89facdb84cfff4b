/* SPDX-License-Identifier: MIT */
/* The driver's side of abi/tool.h. Call these only if there is an attached_tool. */
#ifndef MICA_RUNTIME_TOOL_H
#define MICA_RUNTIME_TOOL_H

#include <stdbool.h>

#include "abi/probes.h"
#include "base/macros.h"

struct encoder;
struct encoder_room;
struct mica_command;
struct mica_memory;
struct mica_object;
struct mica_program;

/* Set once, before the first context of either API exists. */
extern const struct mica_tool *attached_tool;

/* What mica-cc is to be given with --probes, or 0. */
static inline uint32_t tool_probes(void)
{
	return unlikely(attached_tool) ? attached_tool->probes | MICA_PROBE_TABLE : 0;
}

/* For executables. The first returns false if @program has no probes. */
bool tool_program_built(struct mica_program *program);
void tool_program_unloading(struct mica_program *program);

void tool_memory_allocated(const struct mica_memory *memory);
/*
 * Call @destroy, now or later. Meanwhile @memory keeps @resident_bytes; with SIZE_MAX it is not to
 * be kept at all.
 */
void tool_memory_freed(struct mica_memory *memory, size_t resident_bytes,
		       void (*destroy)(struct mica_memory *memory));

/* tool_commands.c: for encode.c, in place of a launch, and after a copy or a fill. */
void room_for_tool(struct encoder_room *room, const struct mica_command *command);
void encode_tool_launch(struct encoder *encoder, const struct mica_command *command);
void encode_tool_write(struct encoder *encoder, const struct mica_command *command);

#endif
