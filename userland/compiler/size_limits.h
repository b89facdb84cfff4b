/* SPDX-License-Identifier: MIT */
/* Programs that would take hours or all memory to build are refused before that work starts. */
#ifndef MICA_COMPILER_SIZE_LIMITS_H
#define MICA_COMPILER_SIZE_LIMITS_H

#include "compiler/ir.h"

/* Each returns false after naming the limit that is passed. */
bool source_is_within_limits(size_t bytes);
bool module_is_within_limits(LLVMModuleRef module);

/* In bytes. It is what stops macros and includes that double each other. */
size_t front_end_memory_limit(size_t source_bytes);

#endif
