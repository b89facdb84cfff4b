/* SPDX-License-Identifier: MIT */
/*
 * Using the facts that the compiler was given about a launch. Each fact that one of these grants joins
 * kernel->relies_on, and so the guard of the version. Ask only for what is then used.
 */
#ifndef MICA_COMPILER_IR_ASSUME_H
#define MICA_COMPILER_IR_ASSUME_H

#include "compiler/ir/program.h"

bool assume_flag(struct kernel *kernel, enum mica_fact_flag flag);
/* Whether every group has one known @size. */
bool assume_local_size(struct kernel *kernel, uint32_t size[3]);
/* Whether @factor, a power of two, divides the global size along @dimension. */
bool assume_multiple(struct kernel *kernel, unsigned int dimension, unsigned int factor);
/* The global size along @dimension, up to MICA_LONG_EXTENT, or 0. It is a hint. */
unsigned int assume_extent(struct kernel *kernel, unsigned int dimension);
/* Whether no other argument reaches the memory of argument @index. */
bool assume_apart(struct kernel *kernel, unsigned int index);
/* Whether argument @index has a known *@value. */
bool assume_value(struct kernel *kernel, unsigned int index, uint64_t *value);

#endif
