/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The commands of a batch. MI_* and PIPE_CONTROL are encoded as on Intel Gen12; the walker, copy
 * and fill commands use a command type that Gen12 leaves free.
 *
 * A command is a run of little-endian dwords. An address takes two, the low one first, and must be
 * aligned to the size of the access. A header bit that MICA_COMMANDS() does not list is a fault,
 * so that later versions can give it a meaning. Commands and bits are only ever added.
 */
#ifndef MICA_UAPI_COMMANDS_H
#define MICA_UAPI_COMMANDS_H

#include <linux/types.h>

#define MICA_COMMAND_TYPE_SHIFT 29
#define MICA_COMMAND_TYPE_MI 0u
#define MICA_COMMAND_TYPE_PIPELINE 3u
#define MICA_COMMAND_TYPE_WORK 7u
#define MICA_COMMAND_OPCODE_SHIFT 23
/* In a command of two or more dwords, these header bits hold their number less two. */
#define MICA_COMMAND_LENGTH_MASK 0xffu
#define MICA_COMMAND_MAX_DWORDS (MICA_COMMAND_LENGTH_MASK + 2)

#define MICA_OPCODE(type, opcode) \
	((type) << MICA_COMMAND_TYPE_SHIFT | (opcode) << MICA_COMMAND_OPCODE_SHIFT)
#define MICA_MI_OPCODE(opcode) MICA_OPCODE(MICA_COMMAND_TYPE_MI, opcode)

#define MI_NOOP MICA_MI_OPCODE(0x00u)

/* Make every waiter of this file look at its memory again. */
#define MI_USER_INTERRUPT MICA_MI_OPCODE(0x02u)

/* Return from a nested batch, or end the submission. */
#define MI_BATCH_BUFFER_END MICA_MI_OPCODE(0x0au)

/* Header, then ALU instructions. */
#define MI_MATH MICA_MI_OPCODE(0x1au)
#define MI_ALU(opcode, first, second) ((__u32)(opcode) << 20 | (first) << 10 | (second))
#define MI_ALU_OPCODE(instruction) ((instruction) >> 20)
#define MI_ALU_FIRST(instruction) ((instruction) >> 10 & 0x3ffu)
#define MI_ALU_SECOND(instruction) ((instruction) & 0x3ffu)
#define MI_ALU_INVERT 0x400u /* in the opcode of a load or a store */

enum mi_alu_opcode {
	MI_ALU_NOOP = 0x000,
	MI_ALU_LOAD = 0x080,
	MI_ALU_LOAD0 = 0x081,
	MI_ALU_ADD = 0x100,
	MI_ALU_SUB = 0x101,
	MI_ALU_AND = 0x102,
	MI_ALU_OR = 0x103,
	MI_ALU_XOR = 0x104,
	MI_ALU_STORE = 0x180,
	MI_ALU_LOADINV = 0x480,
	MI_ALU_LOAD1 = 0x481, /* all ones */
	MI_ALU_STOREINV = 0x580,
};

/* Operands 0 to 15 are the general-purpose registers. A flag reads as 0 or as all ones. */
enum mi_alu_operand {
	MI_ALU_SRCA = 0x20,
	MI_ALU_SRCB = 0x21,
	MI_ALU_ACCU = 0x31,
	MI_ALU_ZF = 0x32,
	MI_ALU_CF = 0x33,
};

/* Header, value, address, wait token (optional, ignored). Waits until "memory OP value" holds. */
#define MI_SEMAPHORE_WAIT MICA_MI_OPCODE(0x1cu)
#define MI_SEMAPHORE_POLL (1u << 15) /* both wait modes behave alike */
#define MI_SEMAPHORE_COMPARE_SHIFT 12
#define MI_SEMAPHORE_COMPARE_MASK (7u << MI_SEMAPHORE_COMPARE_SHIFT)

/* All are unsigned. */
enum mi_compare {
	MI_GREATER,
	MI_GREATER_OR_EQUAL,
	MI_LESS,
	MI_LESS_OR_EQUAL,
	MI_EQUAL,
	MI_NOT_EQUAL,
};

/* Header, address, one dword or a qword. */
#define MI_STORE_DATA_IMM MICA_MI_OPCODE(0x20u)
#define MI_STORE_QWORD (1u << 21)

/* How a register command names its register: see mica_registers.h. */
#define MI_REGISTER_REMAP (1u << 17)
#define MI_REGISTER_RELATIVE (1u << 19)
#define MI_REGISTER_MODES (MI_REGISTER_REMAP | MI_REGISTER_RELATIVE)

/* Header, then pairs of register and value. */
#define MI_LOAD_REGISTER_IMM MICA_MI_OPCODE(0x22u)
/* Header, register, address. */
#define MI_STORE_REGISTER_MEM MICA_MI_OPCODE(0x24u)
#define MI_LOAD_REGISTER_MEM MICA_MI_OPCODE(0x29u)
/* Header, source, destination. The source's modes lie one bit below the destination's. */
#define MI_LOAD_REGISTER_REG MICA_MI_OPCODE(0x2au)
#define MI_SOURCE_MODES(modes) ((modes) >> 1)

/* In the header of MI_FLUSH_DW, and in the second dword of PIPE_CONTROL. */
#define MI_NOTIFY (1u << 8) /* then act as MI_USER_INTERRUPT */
#define MI_POST_SYNC_SHIFT 14
#define MI_POST_SYNC_MASK (3u << MI_POST_SYNC_SHIFT)

enum mi_post_sync {
	MI_POST_SYNC_NONE = 0,
	MI_POST_SYNC_IMMEDIATE = 1,
	MI_POST_SYNC_TIMESTAMP = 3, /* the global time, as a qword */
};

/* Header, address, one dword or a qword. Waits for all earlier work, then writes. */
#define MI_FLUSH_DW MICA_MI_OPCODE(0x26u)

/* Header, address, id. Writes a struct mica_oa_report, and does not wait for earlier work. */
#define MI_REPORT_PERF_COUNT MICA_MI_OPCODE(0x28u)

/*
 * Header, address, and with MI_ATOMIC_INLINE eight dwords in which the two operands alternate.
 * Otherwise the operand is general-purpose register 0.
 */
#define MI_ATOMIC MICA_MI_OPCODE(0x2fu)
#define MI_ATOMIC_OPCODE_SHIFT 8
#define MI_ATOMIC_OPCODE_MASK (0xffu << MI_ATOMIC_OPCODE_SHIFT)
#define MI_ATOMIC_RETURN (1u << 16) /* the old value goes to general-purpose register 4 */
#define MI_ATOMIC_CS_STALL (1u << 17) /* no effect: the streamer always waits for the result */
#define MI_ATOMIC_INLINE (1u << 18)
#define MI_ATOMIC_QWORD (1u << 19)

enum mi_atomic_opcode {
	MI_ATOMIC_AND = 0x01,
	MI_ATOMIC_OR,
	MI_ATOMIC_XOR,
	MI_ATOMIC_MOVE,
	MI_ATOMIC_INCREMENT,
	MI_ATOMIC_DECREMENT,
	MI_ATOMIC_ADD,
	MI_ATOMIC_SUB,
	MI_ATOMIC_REVERSE_SUB,
	MI_ATOMIC_SIGNED_MAX,
	MI_ATOMIC_SIGNED_MIN,
	MI_ATOMIC_UNSIGNED_MAX,
	MI_ATOMIC_UNSIGNED_MIN,
	MI_ATOMIC_COMPARE_WRITE, /* inline only: if memory equals the first, write the second */
	/* Added to any of the above, together with MI_ATOMIC_QWORD. */
	MI_ATOMIC_8B = 0x20,
};

/* Header, address. A jump, or with MI_BATCH_NESTED a call. */
#define MI_BATCH_BUFFER_START MICA_MI_OPCODE(0x31u)
#define MI_BATCH_PPGTT (1u << 8) /* required: there is no global address space */
#define MI_BATCH_NESTED (1u << 22)
#define MI_BATCH_MAX_NESTING 2

/*
 * Header, flags, address, qword. The write follows all earlier work. Without PIPE_CONTROL_CS_STALL
 * the streamer goes on meanwhile. Memory is coherent, so the cache flags have no effect.
 */
#define PIPE_CONTROL (MICA_COMMAND_TYPE_PIPELINE << MICA_COMMAND_TYPE_SHIFT | 0x1a000000u)
#define PIPE_CONTROL_HDC_FLUSH (1u << 9) /* in the header */
#define PIPE_CONTROL_DC_FLUSH (1u << 5)
#define PIPE_CONTROL_CACHE_FLAGS 0x00041cbfu
#define PIPE_CONTROL_CS_STALL (1u << 20)

/*
 * Work for an engine: header, the address of a timestamp tag or 0, then a payload of mica_work.h,
 * which the streamer passes on unread.
 *
 * When the work is done, the streamer writes the tag's status and stamps as many packets as the
 * header says. Work without a tag reports a failure to MICA_REG_STATUS. While that register is not
 * 0, work is skipped, and its tag is stamped with that status.
 */
#define MICA_WALKER MICA_OPCODE(MICA_COMMAND_TYPE_WORK, 0x00u) /* compute engine only */
#define MICA_COPY MICA_OPCODE(MICA_COMMAND_TYPE_WORK, 0x01u)
#define MICA_FILL MICA_OPCODE(MICA_COMMAND_TYPE_WORK, 0x02u)
#define MICA_WORK_AFTER_PREVIOUS (1u << 8) /* start only when all earlier work is done */
#define MICA_WORK_PACKETS_SHIFT 12 /* the number of packets, less one */
#define MICA_WORK_PACKETS_MASK (0xfu << MICA_WORK_PACKETS_SHIFT)
#define MICA_WORK_BITS (MICA_WORK_AFTER_PREVIOUS | MICA_WORK_PACKETS_MASK)
#define MICA_WORK_HEADER_DWORDS 3

/* COMMAND(name, fewest dwords, most dwords, header bits that may be set) */
#define MICA_COMMANDS(COMMAND)                                                                     \
	COMMAND(MI_NOOP, 1, 1, 0)                                                                  \
	COMMAND(MI_USER_INTERRUPT, 1, 1, 0)                                                        \
	COMMAND(MI_BATCH_BUFFER_END, 1, 1, 0)                                                      \
	COMMAND(MI_MATH, 2, MICA_COMMAND_MAX_DWORDS, 0)                                            \
	COMMAND(MI_SEMAPHORE_WAIT, 4, 5, MI_SEMAPHORE_POLL | MI_SEMAPHORE_COMPARE_MASK)            \
	COMMAND(MI_STORE_DATA_IMM, 4, 5, MI_STORE_QWORD)                                           \
	COMMAND(MI_LOAD_REGISTER_IMM, 3, MICA_COMMAND_MAX_DWORDS, MI_REGISTER_MODES)               \
	COMMAND(MI_STORE_REGISTER_MEM, 4, 4, MI_REGISTER_MODES)                                    \
	COMMAND(MI_FLUSH_DW, 4, 5, MI_NOTIFY | MI_POST_SYNC_MASK)                                  \
	COMMAND(MI_REPORT_PERF_COUNT, 4, 4, 0)                                                     \
	COMMAND(MI_LOAD_REGISTER_MEM, 4, 4, MI_REGISTER_MODES)                                     \
	COMMAND(MI_LOAD_REGISTER_REG, 3, 3,                                                        \
		MI_REGISTER_MODES | MI_SOURCE_MODES(MI_REGISTER_MODES))                            \
	COMMAND(MI_ATOMIC, 3, 11,                                                                  \
		MI_ATOMIC_OPCODE_MASK | MI_ATOMIC_RETURN | MI_ATOMIC_CS_STALL | MI_ATOMIC_INLINE | \
			MI_ATOMIC_QWORD)                                                           \
	COMMAND(MI_BATCH_BUFFER_START, 3, 3, MI_BATCH_PPGTT | MI_BATCH_NESTED)                     \
	COMMAND(PIPE_CONTROL, 6, 6, PIPE_CONTROL_HDC_FLUSH)                                        \
	COMMAND(MICA_WALKER, 15, 15, MICA_WORK_BITS)                                               \
	COMMAND(MICA_COPY, 21, 21, MICA_WORK_BITS)                                                 \
	COMMAND(MICA_FILL, 49, 49, MICA_WORK_BITS)

/* MI_ATOMIC_MIN_DWORDS, MI_ATOMIC_MAX_DWORDS and so on. */
#define MICA_COMMAND_LENGTHS(name, fewest, most, bits) \
	name##_MIN_DWORDS = (fewest), name##_MAX_DWORDS = (most),
enum {
	MICA_COMMANDS(MICA_COMMAND_LENGTHS)
};

#endif
