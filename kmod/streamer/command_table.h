/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What a header says about its command, for the streamer and for the tools that read batches. */
#ifndef MICA_STREAMER_COMMAND_TABLE_H
#define MICA_STREAMER_COMMAND_TABLE_H

#include "kmod/streamer/freestanding.h"
#include "uapi/mica_commands.h"
#include "uapi/mica_fault.h"

#define COMMAND_ENUMERATOR(name, fewest, most, bits) COMMAND_##name,
enum command_id {
	COMMAND_UNKNOWN,
	MICA_COMMANDS(COMMAND_ENUMERATOR) COMMAND_IDS
};

#define COMMAND_OPCODE_MASK (~0u << MICA_COMMAND_OPCODE_SHIFT)

enum command_id command_identify(__u32 header);
const char *command_name(enum command_id id);
/* Give the length of the command that @header starts, or say why it is not one. */
enum mica_fault_cause command_measure(__u32 header, unsigned int *dwords);

/* Two dwords of a command, the low one first. */
static inline __u64 command_qword(const __u32 *dwords)
{
	return (__u64)dwords[1] << 32 | dwords[0];
}

#endif
