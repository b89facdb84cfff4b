/* SPDX-License-Identifier: MIT */
/* The x86-64 back end: its instruction sets, and LLVM's passes tuned for them. */
#ifndef MICA_COMPILER_TARGET_H
#define MICA_COMPILER_TARGET_H

#include <llvm-c/TargetMachine.h>

#include "abi/binary.h"
#include "compiler/ir.h"

struct target {
	enum mica_isa isa;
	LLVMTargetMachineRef machine;
};

/* 0 if @name is not one. */
enum mica_isa target_isa_by_name(const char *name);
void target_init(struct target *target, enum mica_isa isa);
/* Give @module, which was made for spir64, this target's triple and layout. */
void target_adopt(const struct target *target, LLVMModuleRef module);
/* Run a pipeline, written as for opt(1). */
void target_run_passes(const struct target *target, LLVMModuleRef module, const char *passes);
/* Tell the passes and the code generator how to treat the functions of @module. */
void target_describe_functions(const struct target *target, LLVMModuleRef module);
/* For the CPU, and before the first pass: LLVM reads the alignment only once. */
void target_align_stack(LLVMModuleRef module);

#endif
