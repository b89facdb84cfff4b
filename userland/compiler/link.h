/* SPDX-License-Identifier: MIT */
/* From the final IR to a shared object. */
#ifndef MICA_COMPILER_LINK_H
#define MICA_COMPILER_LINK_H

#include "compiler/target.h"

/* NULL after printing why not. Each of @kernels learns how much it spills. */
GBytes *link_shared_object(const struct target *target, LLVMModuleRef module, GPtrArray *kernels);

#endif
