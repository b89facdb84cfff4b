/* SPDX-License-Identifier: MIT */
/* What the APIs must know of a SPIR-V module before it is built. Any bytes are safe to pass. */
#ifndef MICA_RUNTIME_PROGRAM_SPIRV_H
#define MICA_RUNTIME_PROGRAM_SPIRV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Modules of version 1.0 up to 1.MICA_SPIRV_MINOR_VERSION are accepted. */
#define MICA_SPIRV_MINOR_VERSION 6

/* Whether it starts as a module does. Only a build finds out if the rest is valid. */
bool mica_spirv_is_module(const void *bytes, size_t size);
/* The size in bytes of specialisation constant @id (1 for a boolean), or 0 if there is none. */
uint32_t mica_spirv_constant_size(const void *bytes, size_t size, uint32_t id);
/* Whether it needs a function or a variable from another module. */
bool mica_spirv_has_imports(const void *bytes, size_t size);

#endif
