/* SPDX-License-Identifier: MIT */
/*
 * The library defines builtins under their own names, and calls others like any kernel.
 *
 * Beware that a definition hides clang's other overloads of that name from the rest of its file.
 *
 * This code is vectorised across work-items. So it selects among values where scalar code would
 * branch, and it reads no tables. A branch is for a condition that all items share, or a rare case.
 */
#ifndef MICA_LIBRARY_BUILTIN_H
#define MICA_LIBRARY_BUILTIN_H

#include "compiler/builtins/primitives.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
#define RARELY(condition) __builtin_expect(condition, 0)

#endif
