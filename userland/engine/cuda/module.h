/* SPDX-License-Identifier: MIT */
/* A program's PTX, assembled by the driver and loaded onto the card. */
#ifndef MICA_ENGINE_CUDA_MODULE_H
#define MICA_ENGINE_CUDA_MODULE_H

#include "abi/printf.h"
#include "engine/engine.h"

struct card_kernel;
struct cuda_function;

extern const struct engine_program_ops card_programs;

const char *card_kernel_name(const struct card_kernel *kernel);
/* The variant of @kernel that runs groups of @items, which is not 0. */
struct cuda_function *card_kernel_function(const struct card_kernel *kernel, unsigned int items);
/* At a variant's first launch the driver may wait for the whole card, to make room for its stack. */
bool card_kernel_has_run(const struct card_kernel *kernel, unsigned int items);
void card_kernel_note_run(struct card_kernel *kernel, unsigned int items);
/* The address of the host's copy of a string of @kernel, or 0 if @address is in none. */
uint64_t card_kernel_string(const struct card_kernel *kernel, uint64_t address);
/* Make the strings in what @kernel printed point to the host's copies. */
void card_kernel_translate_strings(const struct card_kernel *kernel,
				   struct mica_printf_buffer *buffer);

#endif
