/* SPDX-License-Identifier: MIT */
/* What has to be checked or changed in a linked program before any optimiser sees it. */
#ifndef MICA_COMPILER_PREPARE_H
#define MICA_COMPILER_PREPARE_H

#include "compiler/target.h"

/* Only -cl-fast-relaxed-math, on every part of the program, relaxes the builtins. */
bool prepare_allows_fast_math(LLVMModuleRef module);
/*
 * With the builtins defined: give each kernel an item function, and mark all else for inlining.
 * Return the kernels, which a NULL follows, or NULL after naming what is undefined or recursive.
 */
GPtrArray *prepare_kernels(const struct target *target, LLVMModuleRef module);

#endif
