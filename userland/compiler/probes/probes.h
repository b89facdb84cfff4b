/* SPDX-License-Identifier: MIT */
/*
 * Probes: the calls that a program makes to a tool, as abi/tool.h describes them. The steps are
 * listed in their order. All but the first accept NULL, and then do nothing.
 */
#ifndef MICA_COMPILER_PROBES_PROBES_H
#define MICA_COMPILER_PROBES_PROBES_H

#include "compiler/kernel.h"
#include "compiler/target.h"

struct probes;

/* @module has no builtins yet. @kinds is an enum mica_tool_probes. */
struct probes *probes_create(const struct target *target, LLVMModuleRef module, uint32_t kinds);
/* Once it has, and before any optimisation: put a marker wherever a probe is to be. */
void probes_mark(struct probes *probes);
/* Once @kernels are inlined into their item functions: turn the markers into probes. */
void probes_lower(struct probes *probes, const GPtrArray *kernels);
/* Once kernel->polls is known. Probes take whole sub-groups, unless that would hang the kernel. */
void probes_choose_lanes(struct probes *probes, struct kernel *kernel);

#endif
