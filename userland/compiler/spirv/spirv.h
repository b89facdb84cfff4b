/* SPDX-License-Identifier: MIT */
/* The SPIR-V front end. */
#ifndef MICA_COMPILER_SPIRV_H
#define MICA_COMPILER_SPIRV_H

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * Return spir64 IR as clang would have made it from OpenCL C, or NULL after printing the cause.
 * Each of @spec_constants is "ID=HEXBYTES", lowest byte first. One that the module lacks is ignored.
 */
LLVMModuleRef spirv_read(LLVMContextRef context, const void *bytes, size_t size,
			 const char *const *spec_constants, size_t count, bool with_lines);

#endif
