/* SPDX-License-Identifier: MIT */
/* The order of the passes, from a linked spir64 module to x86 entry points. */
#ifndef MICA_COMPILER_PIPELINE_H
#define MICA_COMPILER_PIPELINE_H

#include "compiler/probes/probes.h"
#include "compiler/target.h"

/* Return the program's struct kernel pointers, or NULL after printing why it cannot be built. */
GPtrArray *pipeline_run(const struct target *target, LLVMModuleRef module, bool scalar,
			struct probes *probes);

#endif
