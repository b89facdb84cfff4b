/* SPDX-License-Identifier: MIT */
/* Vectorisation across work-items. */
#ifndef MICA_COMPILER_VECTORISE_H
#define MICA_COMPILER_VECTORISE_H

#include "compiler/kernel.h"

static inline unsigned int vectorise_register_bits(enum mica_isa isa)
{
	return isa >= MICA_ISA_AVX512 ? 512 : isa == MICA_ISA_AVX2 ? 256 : 128;
}

/*
 * Replace variant->function, an item function in canonical form and without allocas, by one that
 * runs variant->lanes items. The result keeps its values in variables: run sroa next.
 */
void vectorise(struct variant *variant, enum mica_isa isa);

/* After sroa: drop the transpositions of items' vectors that cancel, and expand the rest. */
void vectorise_lower_transpositions(LLVMValueRef function);

/* After optimising: compute in 32-bit lanes where narrower ones cost more to pack than they save. */
void vectorise_promote_narrow_lanes(LLVMValueRef function, enum mica_isa isa);

/* After that, in loop-simplify form: take single lanes out of vectors in cheaper ways than LLVM's. */
void vectorise_improve_extractions(LLVMValueRef function);

/* Last: keep masks in full-width lanes between blocks, where @isa has no mask registers. */
void vectorise_widen_masks(LLVMValueRef function, enum mica_isa isa);

#endif
