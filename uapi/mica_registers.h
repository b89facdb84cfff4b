/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * A context's registers. They are dwords, start at 0 and last from one submission to the next.
 *
 * A command names one in any of Gen12's three ways: as its engine's base plus the offset; as
 * MICA_RENDER_BASE plus the offset, with MI_REGISTER_REMAP; or as the offset alone, with
 * MI_REGISTER_RELATIVE. The last two work on either engine.
 */
#ifndef MICA_UAPI_REGISTERS_H
#define MICA_UAPI_REGISTERS_H

#define MICA_RENDER_BASE 0x2000u
#define MICA_COMPUTE_BASE 0x1a000u
#define MICA_COPY_BASE 0x22000u

/*
 * Read-only clocks that count MICA_TICKS_PER_SECOND. The low dword skips the value 1, and reading
 * it latches the high dword. Context time stands still while the context is switched out: idle,
 * waiting for its turn, or blocked with no work on an engine.
 */
#define MICA_REG_TIMESTAMP 0x358u
#define MICA_REG_TIMESTAMP_HIGH 0x35cu
#define MICA_REG_CONTEXT_TIMESTAMP 0x3a8u
#define MICA_REG_CONTEXT_TIMESTAMP_HIGH 0x3acu

/* Sixteen general-purpose registers of two dwords, the low one first. */
#define MICA_REG_GPR(n) (0x600u + 8 * (n))
#define MICA_GPR_COUNT 16

/*
 * mica's own. MICA_REG_STATUS keeps the first value other than 0 that it is given, and while it
 * has one, work is skipped. Any write to MICA_REG_STATUS_CLEAR, which reads as 0, clears it.
 */
#define MICA_REG_STATUS 0x7f0u
#define MICA_REG_STATUS_CLEAR 0x7f4u

/* The counters and the tiles in the reports of MI_REPORT_PERF_COUNT. A mask of 0 means all. */
#define MICA_REG_OA_METRIC_SET 0x7e0u
#define MICA_REG_OA_TILES 0x7e4u
/*
 * A write puts a sample with that id into each stream that sees this context. It must be the first
 * register that its command loads, and reads as 0.
 */
#define MICA_REG_OA_MARKER 0x7e8u

#endif
