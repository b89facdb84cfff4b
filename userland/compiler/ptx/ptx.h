/* SPDX-License-Identifier: MIT */
/* The back end for NVIDIA's GPUs: an item is a thread, a sub-group a warp and a group a block. */
#ifndef MICA_COMPILER_PTX_H
#define MICA_COMPILER_PTX_H

#include "compiler/output.h"

/* On a module fresh from clang: record in it that its square roots need not round correctly. */
void ptx_allow_inexact_roots(LLVMModuleRef module);
/*
 * Fill in the kernels and the code of @program, whose globals are listed already. Return the final
 * IR, which is not @module, or NULL after printing an error.
 */
LLVMModuleRef ptx_build(struct program *program, LLVMModuleRef module);

#endif
