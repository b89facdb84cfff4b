/* SPDX-License-Identifier: MIT */
/* What tests need beside batch/: chiefly the commands that the runtime never emits. */
#ifndef MICA_TESTS_UNIT_ENCODERS_H
#define MICA_TESTS_UNIT_ENCODERS_H

#include <string.h>

#include "batch/mi.h"

/* Whether nothing was emitted since the last submission. */
static inline bool batch_is_empty(const struct batch *batch)
{
	return batch->cursor == batch->start && !batch->error;
}

/* @body is all that follows the header. */
static inline void emit_command(struct batch *batch, uint32_t header, const uint32_t *body,
				unsigned int dwords)
{
	uint32_t *command = batch_emit(batch, 1 + dwords);

	command[0] = header | (dwords - 1);
	memcpy(&command[1], body, dwords * sizeof(*body));
}

static inline void mi_user_interrupt(struct batch *batch)
{
	*batch_emit(batch, MI_USER_INTERRUPT_MAX_DWORDS) = MI_USER_INTERRUPT;
}

static inline void mi_batch_buffer_jump(struct batch *batch, uint64_t address)
{
	encode_batch_buffer_start(batch_emit(batch, MI_BATCH_BUFFER_START_MAX_DWORDS), address, 0);
}

static inline void mi_atomic_inline(struct batch *batch, void *address,
				    enum mi_atomic_opcode opcode, uint64_t first, uint64_t second)
{
	const uint32_t body[MI_ATOMIC_MAX_DWORDS - 1] = {
		(uintptr_t)address, (uintptr_t)address >> 32, first, second, first >> 32,
		second >> 32
	};
	uint32_t header = MI_ATOMIC | MI_ATOMIC_INLINE | opcode << MI_ATOMIC_OPCODE_SHIFT |
			  (opcode & MI_ATOMIC_8B ? MI_ATOMIC_QWORD : 0);

	emit_command(batch, header, body, MI_ATOMIC_MAX_DWORDS - 1);
}

static inline void mi_math(struct batch *batch, const uint32_t *instructions, unsigned int count)
{
	emit_command(batch, MI_MATH, instructions, count);
}

/* Write a qword after earlier work. The streamer waits only if @flags has the CS stall. */
static inline void pipe_control(struct batch *batch, uint32_t flags, enum mi_post_sync write,
				void *address, uint64_t value)
{
	const uint32_t body[] = { flags | write << MI_POST_SYNC_SHIFT, (uintptr_t)address,
				  (uintptr_t)address >> 32, value, value >> 32 };

	emit_command(batch, PIPE_CONTROL, body, PIPE_CONTROL_MAX_DWORDS - 1);
}

#endif
