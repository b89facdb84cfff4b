/* SPDX-License-Identifier: MIT */
/* Turning what kernels passed to printf into text. */
#ifndef MICA_RUNTIME_PRINTF_H
#define MICA_RUNTIME_PRINTF_H

#include <stddef.h>
#include <stdio.h>

#include "abi/printf.h"

/* The size of a launch's buffer, which both APIs report. */
#define MICA_PRINTF_BUFFER_BYTES (4u << 20)

/* Make an empty buffer of the @bytes at @buffer. Only the first 16 are touched. */
void mica_printf_init(struct mica_printf_buffer *buffer, size_t bytes);

/*
 * Print the buffer to @stream, flush that, and empty the buffer. The kernels that wrote to it must
 * have ended, and their programs must still be loaded. Lost calls are reported on stderr.
 */
void mica_printf_flush(struct mica_printf_buffer *buffer, FILE *stream);

#endif
