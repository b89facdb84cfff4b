/* SPDX-License-Identifier: MIT */
/* Source lines, for debuggers and for probes. */
#ifndef MICA_COMPILER_DEBUG_INFO_H
#define MICA_COMPILER_DEBUG_INFO_H

#include "compiler/ir.h"

/* Give @function a DISubprogram, and return that. Line 0 says that the compiler made it. */
LLVMMetadataRef debug_info_describe(LLVMValueRef function, const char *name, LLVMMetadataRef file,
				    unsigned int line);

/* Note that -g was given. Linking and stored binaries pass that on. */
void debug_info_request(LLVMModuleRef module);
void debug_info_strip_unless_requested(LLVMModuleRef module);
/* If it was, before the first pass: see that a debugger can stop at every line. */
void debug_info_anchor_lines(LLVMModuleRef module);
/* After the last pass: make what is left of the lines valid for the functions that they are in. */
void debug_info_finish(LLVMModuleRef module);

#endif
