/* SPDX-License-Identifier: MIT */
#ifndef MICA_COMPILER_TARGET_X86_RELOCATIONS_H
#define MICA_COMPILER_TARGET_X86_RELOCATIONS_H

#include "compiler/target/cpu/elf/machine.h"

extern const struct elf_machine x86_elf;

#endif
