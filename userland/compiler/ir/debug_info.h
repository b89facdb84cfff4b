/* SPDX-License-Identifier: MIT */
/* Source lines, for debuggers and for probes. */
#ifndef MICA_COMPILER_IR_DEBUG_INFO_H
#define MICA_COMPILER_IR_DEBUG_INFO_H

#include "compiler/ir/ir.h"

/* Give @function a DISubprogram, and return that. Line 0 says that the compiler made it. */
LLVMMetadataRef debug_info_describe(LLVMValueRef function, const char *name, LLVMMetadataRef file,
				    unsigned int line);

/* Note that -g was given. Linking and stored binaries pass that on. */
void debug_info_request(LLVMModuleRef module);
bool debug_info_is_requested(LLVMModuleRef module);
void debug_info_strip_unless_requested(LLVMModuleRef module);

#endif
