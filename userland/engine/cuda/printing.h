/* SPDX-License-Identifier: MIT */
/* Bringing back from the card what a launch printed, and whether it failed. */
#ifndef MICA_ENGINE_CUDA_PRINTING_H
#define MICA_ENGINE_CUDA_PRINTING_H

#include "engine/cuda/context.h"
#include "engine/cuda/module.h"

/* Make a printf buffer on the card, as large as the host's @buffer. */
int card_printing_allocate(void **on_card, struct mica_printf_buffer *buffer);
/*
 * Wait for the launch of @kernel on @stream, and copy what it printed from @on_card to @buffer. If
 * one of its items fails, this ends the program.
 */
int card_printing_collect(struct cuda_stream *stream, const struct card_kernel *kernel,
			  struct mica_printf_buffer *buffer, struct mica_printf_buffer *on_card);

#endif
