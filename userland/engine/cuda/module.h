/* SPDX-License-Identifier: MIT */
/* A program's PTX, assembled by the driver and loaded onto the card. */
#ifndef MICA_ENGINE_CUDA_MODULE_H
#define MICA_ENGINE_CUDA_MODULE_H

#include "abi/binary.h"
#include "abi/printf.h"

struct card_module;
struct card_kernel;
struct cuda_function;

/* Both must outlast the module. After a failure, @log may hold what the assembler said. */
int card_module_load(const char *text, const struct mica_binary *binary,
		     struct card_module **result, char *log, size_t log_bytes);
void card_module_unload(struct card_module *module);
/* These go by the indices of the metadata, and the first gives NULL after an error. */
struct card_kernel *card_module_kernel(struct card_module *module, uint32_t index);
void *card_module_global(const struct card_module *module, uint32_t index);

const char *card_kernel_name(const struct card_kernel *kernel);
/* The form of @kernel that runs groups of @items, which is not 0. */
struct cuda_function *card_kernel_function(const struct card_kernel *kernel, unsigned int items);
/* At a form's first launch the driver may wait for the whole card, to make room for its stack. */
bool card_kernel_has_run(const struct card_kernel *kernel, unsigned int items);
void card_kernel_note_run(struct card_kernel *kernel, unsigned int items);
/* Make the strings in what @kernel printed point to the host's copies. */
void card_kernel_translate_strings(const struct card_kernel *kernel,
				   struct mica_printf_buffer *buffer);

#endif
