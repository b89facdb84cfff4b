// SPDX-License-Identifier: MIT
#include <string.h>

#include "batch/mi.h"
#include "batch/tag.h"

/* Write the header of a command of two or more dwords. */
static uint32_t *begin(struct batch *batch, uint32_t header, unsigned int dwords)
{
	uint32_t *command = batch_emit(batch, dwords);

	command[0] = header | (dwords - 2);
	return command;
}

static void put_qword(uint32_t *dwords, uint64_t value)
{
	dwords[0] = value;
	dwords[1] = value >> 32;
}

static void put_address(uint32_t *dwords, const void *address)
{
	put_qword(dwords, (uintptr_t)address);
}

void mi_noop(struct batch *batch)
{
	*batch_emit(batch, MI_NOOP_MAX_DWORDS) = MI_NOOP;
}

void mi_batch_buffer_call(struct batch *batch, uint64_t address)
{
	encode_batch_buffer_start(batch_emit(batch, MI_BATCH_BUFFER_START_MAX_DWORDS), address,
				  MI_BATCH_NESTED);
}

void mi_semaphore_wait(struct batch *batch, const void *address, enum mi_compare compare,
		       uint32_t value)
{
	uint32_t header =
		MI_SEMAPHORE_WAIT | MI_SEMAPHORE_POLL | compare << MI_SEMAPHORE_COMPARE_SHIFT;
	uint32_t *command = begin(batch, header, MI_SEMAPHORE_WAIT_MAX_DWORDS);

	command[1] = value;
	put_address(&command[2], address);
	command[4] = 0;
}

void mi_atomic(struct batch *batch, void *address, enum mi_atomic_opcode opcode)
{
	uint32_t header = MI_ATOMIC | opcode << MI_ATOMIC_OPCODE_SHIFT |
			  (opcode & MI_ATOMIC_8B ? MI_ATOMIC_QWORD : 0);

	put_address(begin(batch, header, MI_ATOMIC_MIN_DWORDS) + 1, address);
}

void mi_store_dword(struct batch *batch, void *address, uint32_t value)
{
	uint32_t *command = begin(batch, MI_STORE_DATA_IMM, MI_STORE_DATA_IMM_MIN_DWORDS);

	put_address(&command[1], address);
	command[3] = value;
}

void mi_store_qword(struct batch *batch, void *address, uint64_t value)
{
	uint32_t *command =
		begin(batch, MI_STORE_DATA_IMM | MI_STORE_QWORD, MI_STORE_DATA_IMM_MAX_DWORDS);

	put_address(&command[1], address);
	put_qword(&command[3], value);
}

/* Registers are named in the render engine's range, which the streamer remaps to its own. */
static uint32_t *begin_register(struct batch *batch, uint32_t header, unsigned int dwords,
				uint32_t reg)
{
	uint32_t *command = begin(batch, header | MI_REGISTER_REMAP, dwords);

	command[1] = MICA_RENDER_BASE + reg;
	return command;
}

void mi_load_register_imm(struct batch *batch, uint32_t reg, uint32_t value)
{
	begin_register(batch, MI_LOAD_REGISTER_IMM, MI_LOAD_REGISTER_IMM_MIN_DWORDS, reg)[2] =
		value;
}

void mi_load_register_mem(struct batch *batch, uint32_t reg, const void *address)
{
	uint32_t *command =
		begin_register(batch, MI_LOAD_REGISTER_MEM, MI_LOAD_REGISTER_MEM_MAX_DWORDS, reg);

	put_address(&command[2], address);
}

void mi_load_register_reg(struct batch *batch, uint32_t destination, uint32_t source)
{
	uint32_t *command =
		begin_register(batch, MI_LOAD_REGISTER_REG | MI_SOURCE_MODES(MI_REGISTER_REMAP),
			       MI_LOAD_REGISTER_REG_MAX_DWORDS, source);

	command[2] = MICA_RENDER_BASE + destination;
}

void mi_store_register_mem(struct batch *batch, void *address, uint32_t reg)
{
	uint32_t *command =
		begin_register(batch, MI_STORE_REGISTER_MEM, MI_STORE_REGISTER_MEM_MAX_DWORDS, reg);

	put_address(&command[2], address);
}

void mi_report_perf_count(struct batch *batch, struct mica_oa_report *report, uint32_t id)
{
	uint32_t *command = begin(batch, MI_REPORT_PERF_COUNT, MI_REPORT_PERF_COUNT_MAX_DWORDS);

	put_address(&command[1], report);
	command[3] = id;
}

void mi_flush_dw(struct batch *batch, enum mi_post_sync write, void *address, uint64_t value)
{
	uint32_t *command =
		begin(batch, MI_FLUSH_DW | write << MI_POST_SYNC_SHIFT, MI_FLUSH_DW_MAX_DWORDS);

	put_address(&command[1], address);
	put_qword(&command[3], value);
}

static void emit_work(struct batch *batch, uint32_t header, struct mica_timestamp_tag *tag,
		      const void *payload, size_t bytes)
{
	uint32_t packets = tag ? (tag_packet_count(tag) - 1) << MICA_WORK_PACKETS_SHIFT : 0;
	uint32_t *command =
		begin(batch, header | packets, MICA_WORK_HEADER_DWORDS + bytes / sizeof(*command));

	put_address(&command[1], tag);
	memcpy(&command[MICA_WORK_HEADER_DWORDS], payload, bytes);
}

void emit_walker(struct batch *batch, const struct mica_walker *walker, uint32_t flags,
		 struct mica_timestamp_tag *tag)
{
	emit_work(batch, MICA_WALKER | flags, tag, walker, sizeof(*walker));
}

void emit_copy(struct batch *batch, const struct mica_copy *copy, uint32_t flags,
	       struct mica_timestamp_tag *tag)
{
	emit_work(batch, MICA_COPY | flags, tag, copy, sizeof(*copy));
}

void emit_fill(struct batch *batch, const struct mica_fill *fill, uint32_t flags,
	       struct mica_timestamp_tag *tag)
{
	emit_work(batch, MICA_FILL | flags, tag, fill, sizeof(*fill));
}
