/* SPDX-License-Identifier: MIT */
/* What the passes of the PTX back end share. ptx.c has their order. */
#ifndef MICA_COMPILER_TARGET_PTX_INTERNAL_H
#define MICA_COMPILER_TARGET_PTX_INTERNAL_H

#include "abi/ptx.h"
#include "compiler/builtins/body.h"
#include "compiler/ir/pass.h"

/* The widest access. */
#define VECTOR_ALIGNMENT 16

/* Call one of llvm.nvvm.*, none of which is overloaded. */
#define NVVM(b, name, ...) \
	ir_call(b, ir_intrinsic(b, "llvm.nvvm." name, NULL, 0), VALUES(__VA_ARGS__))

#endif
