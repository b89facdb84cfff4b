/* SPDX-License-Identifier: MIT */
/* The passes of the PTX back end. ptx.c has their order. */
#ifndef MICA_COMPILER_PTX_INTERNAL_H
#define MICA_COMPILER_PTX_INTERNAL_H

#include "abi/ptx.h"
#include "compiler/builtins/body.h"
#include "compiler/kernel.h"

/* The widest access. */
#define VECTOR_ALIGNMENT 16

/* Call one of llvm.nvvm.*, none of which is overloaded. */
#define NVVM(b, name, ...) \
	ir_call(b, ir_intrinsic(b, "llvm.nvvm." name, NULL, 0), VALUES(__VA_ARGS__))

/* Before the builtins are defined: choose the form of each that is accurate enough. */
void accuracy_choose_builtins(LLVMModuleRef module);
/* Make the divisions of @builtin exact, unless it is known not to need that. */
void accuracy_keep_exact(LLVMValueRef builtin);
/* Last: the code generator approximates whatever division is still an instruction. */
void accuracy_pin_divisions(LLVMValueRef function);

/* Give @builtin the fences and the convergence that its name and arguments promise. */
void ordering_adapt_builtin(LLVMValueRef builtin);
/* The same for atomic instructions that the program has of its own. */
void ordering_lower_instructions(LLVMValueRef function);

/* Keep the optimiser from looking through the casts of @builtin, if it is one that needs that. */
void spaces_guard_casts(LLVMValueRef builtin);
/* A copy of @module with NVPTX's numbers for address spaces. */
LLVMModuleRef spaces_renumber(LLVMModuleRef module);

/* Replace the primitives of kernel->item, and wrap it in the entry point of kernel @index. */
LLVMValueRef entry_build(struct kernel *kernel, unsigned int index);

/* After optimising: split the vectors that the card cannot load or store whole. */
void accesses_split_vectors(LLVMValueRef function);

#endif
