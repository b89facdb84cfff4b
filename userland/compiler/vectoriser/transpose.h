/* SPDX-License-Identifier: MIT */
/*
 * Memory holds the elements of one item's vector together, in *pieces* as long as a chunk is wide.
 * A wide form holds the lanes of one element together, in *members*. A transposition between the
 * two stays one opaque call until those that cancel have been found.
 */
#ifndef MICA_COMPILER_VECTORISER_TRANSPOSE_H
#define MICA_COMPILER_VECTORISER_TRANSPOSE_H

#include "compiler/ir/ir.h"

/* The most elements that a vector of OpenCL C has. */
#define MAX_ELEMENTS 16

enum transposition {
	NO_TRANSPOSITION,
	TO_MEMBERS,
	TO_PIECES,
};

/* A negative index gives poison. @b may be NULL. */
LLVMValueRef shuffle(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b, const int *indices,
		     unsigned int count);
LLVMValueRef slice(LLVMBuilderRef b, LLVMValueRef vector, unsigned int start, unsigned int count);
/* @count is a power of two. @parts is overwritten. */
LLVMValueRef concatenate(LLVMBuilderRef b, LLVMValueRef *parts, unsigned int count);
/* What every lane of @value holds, or NULL. */
LLVMValueRef common_scalar(LLVMValueRef value);

/* Whether a vector of @bits is best moved as words: shifts take those apart cheaply. */
static inline bool fills_words(uint64_t element_bits, uint64_t bits)
{
	return element_bits < 32 && (bits == 16 || bits % 32 == 0);
}

/* Replace @count @pieces by the same bytes as @new_count pieces of @element. */
void recut_pieces(LLVMBuilderRef b, LLVMValueRef *pieces, unsigned int count, LLVMTypeRef element,
		  unsigned int new_count);
/* Replace @count @vectors by the results of such a call. */
void transpose(LLVMBuilderRef b, enum transposition way, LLVMValueRef *vectors, unsigned int count);
enum transposition transposition_of(LLVMValueRef value);
void transposition_replace(LLVMValueRef call, const LLVMValueRef *results);
/* Replace the call by shuffles. */
void transposition_expand(LLVMValueRef call);

#endif
