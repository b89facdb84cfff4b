/* SPDX-License-Identifier: MIT */
/*
 * One function for each command in use. Pointers are to bound memory, and registers are the
 * MICA_REG_* offsets, which work on either engine. A command takes at most its *_MAX_DWORDS.
 */
#ifndef MICA_BATCH_MI_H
#define MICA_BATCH_MI_H

#include "batch/batch.h"
#include "uapi/mica_registers.h"

void mi_noop(struct batch *batch);
/* Run the recording that starts at @address, then go on. */
void mi_batch_buffer_call(struct batch *batch, uint64_t address);

void mi_semaphore_wait(struct batch *batch, const void *address, enum mi_compare compare,
		       uint32_t value);
/* For increment and decrement, and for operands in registers. MI_ATOMIC_MIN_DWORDS long. */
void mi_atomic(struct batch *batch, void *address, enum mi_atomic_opcode opcode);
/* These do not wait for earlier work. The first is MI_STORE_DATA_IMM_MIN_DWORDS long. */
void mi_store_dword(struct batch *batch, void *address, uint32_t value);
void mi_store_qword(struct batch *batch, void *address, uint64_t value);

/* MI_LOAD_REGISTER_IMM_MIN_DWORDS long. */
void mi_load_register_imm(struct batch *batch, uint32_t reg, uint32_t value);
void mi_load_register_mem(struct batch *batch, uint32_t reg, const void *address);
void mi_load_register_reg(struct batch *batch, uint32_t destination, uint32_t source);
void mi_store_register_mem(struct batch *batch, void *address, uint32_t reg);

/* It does not wait for earlier work. */
void mi_report_perf_count(struct batch *batch, struct mica_oa_report *report, uint32_t id);

/* Wait for earlier work, then write a qword. */
void mi_flush_dw(struct batch *batch, enum mi_post_sync write, void *address, uint64_t value);

/*
 * @flags is 0 or MICA_WORK_AFTER_PREVIOUS. If @tag is not NULL, its packets_used must be set: that
 * many packets are stamped.
 */
void emit_walker(struct batch *batch, const struct mica_walker *walker, uint32_t flags,
		 struct mica_timestamp_tag *tag);
void emit_copy(struct batch *batch, const struct mica_copy *copy, uint32_t flags,
	       struct mica_timestamp_tag *tag);
void emit_fill(struct batch *batch, const struct mica_fill *fill, uint32_t flags,
	       struct mica_timestamp_tag *tag);

#endif
