/* SPDX-License-Identifier: MIT */
/* Writing program binaries, in the format of abi/binary.h. */
#ifndef MICA_COMPILER_OUTPUT_H
#define MICA_COMPILER_OUTPUT_H

#include "compiler/kernel.h"

struct program {
	enum mica_binary_kind kind;
	enum mica_isa isa;
	GBytes *ir;
	/* The program-scope variables that have symbols. */
	GPtrArray *globals;
	uint64_t variable_bytes;
	/* The rest is for executables only. */
	GBytes *code;
	GPtrArray *kernels;
	bool has_probes;
};

/* Give the variables of @module their symbols, and list them in @program. */
void output_export_globals(struct program *program, LLVMModuleRef module);
GBytes *output_pack(const struct program *program);

#endif
