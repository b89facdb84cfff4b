/* SPDX-License-Identifier: MIT */
/*
 * A linker from LLVM's position-independent objects to a shared object for dlopen(). Starting the
 * system's linker, which then reads the libraries, takes as long as compiling a small kernel.
 *
 * Functions bind within the result. A variable of default visibility is reached only through
 * dynamic relocations, whose places stay writable, so that the runtime can bind it anew. A weak
 * symbol may stay undefined. Any other must be in SLEEF or the C libraries.
 *
 * It leaves out what kernels do not have: constructors, thread-local and common symbols, and
 * symbols with several definitions.
 */
#ifndef MICA_COMPILER_TARGET_CPU_ELF_LINKER_H
#define MICA_COMPILER_TARGET_CPU_ELF_LINKER_H

#include <glib.h>

#include "compiler/target/cpu/elf/machine.h"

/* Link the GBytes in @objects. NULL after printing why not. */
GBytes *elf_link(const struct elf_machine *machine, const GPtrArray *objects);

#endif
