// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "kmod/streamer/command_table.h"
#include "uapi/mica_work.h"

#define WORK_DWORDS(payload) (MICA_WORK_HEADER_DWORDS + sizeof(struct payload) / sizeof(__u32))

_Static_assert(WORK_DWORDS(mica_walker) == MICA_WALKER_MAX_DWORDS, "a walker is its payload");
_Static_assert(WORK_DWORDS(mica_copy) == MICA_COPY_MAX_DWORDS, "a copy is its payload");
_Static_assert(WORK_DWORDS(mica_fill) == MICA_FILL_MAX_DWORDS, "a fill is its payload");

static const struct command_format {
	const char *name;
	__u16 fewest, most;
	__u32 bits;
} formats[COMMAND_IDS] = {
#define FORMAT(name, fewest, most, bits) [COMMAND_##name] = { #name, fewest, most, bits },
	[COMMAND_UNKNOWN] = { "command" }, MICA_COMMANDS(FORMAT)
};

static const __u8 ids[1 << (32 - MICA_COMMAND_OPCODE_SHIFT)] = {
#define ID(name, fewest, most, bits) [(name) >> MICA_COMMAND_OPCODE_SHIFT] = COMMAND_##name,
	MICA_COMMANDS(ID)
};

enum command_id command_identify(__u32 header)
{
	return ids[header >> MICA_COMMAND_OPCODE_SHIFT];
}

const char *command_name(enum command_id id)
{
	return formats[id].name;
}

enum mica_fault_cause command_measure(__u32 header, unsigned int *dwords)
{
	enum command_id id = command_identify(header);
	const struct command_format *format = &formats[id];
	__u32 known = COMMAND_OPCODE_MASK | format->bits;

	*dwords = 1;
	if (id == COMMAND_UNKNOWN)
		return MICA_FAULT_OPCODE;
	if (format->most > 1) {
		known |= MICA_COMMAND_LENGTH_MASK;
		*dwords = (header & MICA_COMMAND_LENGTH_MASK) + 2;
	}
	if (header & ~known)
		return MICA_FAULT_FIELD;
	if (*dwords < format->fewest || *dwords > format->most)
		return MICA_FAULT_LENGTH;
	return MICA_FAULT_NONE;
}
