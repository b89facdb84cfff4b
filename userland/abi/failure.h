/* SPDX-License-Identifier: MIT */
/*
 * How a work-item says that it has failed an assertion or trapped. Any change here raises
 * MICA_KERNEL_ABI.
 *
 * Such a kernel has MICA_KERNEL_PRINTS, and a struct mica_failure_area follows the last slot of its
 * printf buffer, so that a full buffer loses no failure.
 */
#ifndef MICA_ABI_FAILURE_H
#define MICA_ABI_FAILURE_H

#include "abi/printf.h"

enum mica_failure_kind {
	MICA_FAILURE_ASSERTION = 1,
	MICA_FAILURE_TRAP,
	MICA_FAILURE_ABORT,
};

/* A string is an address in the loaded program, or 0 if it is not known. */
struct mica_failure {
	uint64_t kind; /* enum mica_failure_kind */
	uint64_t condition, file, line, function;
	uint64_t global_id[3];
	uint64_t local_id[3]; /* of an assertion only */
};

#define MICA_FAILURE_FIELDS (sizeof(struct mica_failure) / sizeof(uint64_t))

/* After the buffer come the fields of a struct mica_failure. It does not return. */
typedef void mica_failure_handler(struct mica_printf_buffer *buffer, uint64_t kind,
				  uint64_t condition, uint64_t file, uint64_t line,
				  uint64_t function, uint64_t global_x, uint64_t global_y,
				  uint64_t global_z, uint64_t local_x, uint64_t local_y,
				  uint64_t local_z);

struct mica_failure_area {
	/* On the CPU, the item calls this. */
	mica_failure_handler *handler;
	/* On a card it adds 1 to @count and exits. The first also fills @first, its kind last. */
	uint64_t count;
	struct mica_failure first;
};

static inline struct mica_failure_area *mica_failure_area(struct mica_printf_buffer *buffer,
							  uint64_t capacity)
{
	return (struct mica_failure_area *)(buffer->slots + capacity);
}

#endif
