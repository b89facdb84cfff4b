/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_GLOBAL_IDS_H
#define MICA_COMPILER_GLOBAL_IDS_H

#include "compiler/kernel.h"

/* Before queries are lowered: find the global ids and sizes that @kernel spells out. */
void global_ids_recognise(const struct kernel *kernel);

#endif
