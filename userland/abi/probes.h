/* SPDX-License-Identifier: MIT */
/* What a program with probes has beyond abi/dispatch.h. Any change here raises MICA_KERNEL_ABI. */
#ifndef MICA_ABI_PROBES_H
#define MICA_ABI_PROBES_H

#include "abi/dispatch.h"
#include "abi/tool.h"

/* Its struct mica_tool_program, whose kernels are in the order of the binary's. */
#define MICA_PROBES_SYMBOL "mica.probes"

/* Beside enum mica_tool_probes: a program has that table even if it has no probes. */
#define MICA_PROBE_TABLE (1u << 30)

/* Its binary states a calling convention of its own, so that without the tool it is rebuilt. */
#define MICA_PROBED_KERNEL_ABI (MICA_KERNEL_ABI | 1u << 31)

/* What its kernels get as their struct mica_group. */
struct mica_probed_group {
	struct mica_group base;
	struct mica_tool_group *tool;
	mica_tool_probe *probe;
};

#endif
