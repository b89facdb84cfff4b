/* SPDX-License-Identifier: MIT */
/* An executable for the CPU is a shared library, which the dynamic loader loads. */
#ifndef MICA_ENGINE_CPU_LOADER_H
#define MICA_ENGINE_CPU_LOADER_H

#include "engine/engine.h"

/* The newest instruction set that both the CPU and MICA_ISA allow. */
enum mica_isa cpu_isa(void);

extern const struct engine_program_ops cpu_programs;

#endif
