/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_POLLING_H
#define MICA_COMPILER_POLLING_H

#include "compiler/kernel.h"

/*
 * Make each loop of kernel->item that may wait for another item yield before it goes round again,
 * and set kernel->polls if there is one. The function is in canonical form, and stays so.
 */
void polling_insert_yields(struct kernel *kernel);

#endif
