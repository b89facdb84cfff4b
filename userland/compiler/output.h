/* SPDX-License-Identifier: MIT */
/* What mica-cc writes once the passes have run. */
#ifndef MICA_COMPILER_OUTPUT_H
#define MICA_COMPILER_OUTPUT_H

#include "compiler/ir/program.h"

#define REACH_PIPELINE \
	"limits,own_names,drop_lines,builtins,retarget,guard_divisions,describe_accesses,items,check_calls"

/* A program binary, in the format of abi/binary.h. */
GBytes *output_pack(const struct program *program);
/* The lines of abi/reach.h, after the passes of REACH_PIPELINE. */
GBytes *reach_describe(const struct program *program);

#endif
