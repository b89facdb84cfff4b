/* SPDX-License-Identifier: MIT */
/* Local memory: a block that belongs to one group, which runs on one thread. */
#ifndef MICA_COMPILER_LOCAL_H
#define MICA_COMPILER_LOCAL_H

#include "compiler/kernel.h"

/* Replace the local variables that kernel->item uses by places in the block. */
void local_place_variables(struct kernel *kernel);

#endif
