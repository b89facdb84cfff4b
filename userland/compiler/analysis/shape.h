/* SPDX-License-Identifier: MIT */
/* How the values and branches of an item function differ from one item to the next. */
#ifndef MICA_COMPILER_ANALYSIS_SHAPE_H
#define MICA_COMPILER_ANALYSIS_SHAPE_H

#include "compiler/analysis/cfg.h"

#define SHAPE_EXACT 64
/*
 * Addresses that are right in this many bits can only go wrong inside an object of 2 GiB. It is one
 * less than an int has, because LLVM masks the sign off an index that it knows to be positive.
 */
#define SHAPE_TRUSTED 31
/* Up to this many elements apart, whole vectors are loaded and the gaps thrown away. */
#define SHAPE_SHORT_STRIDE 4
/* What one instruction moves for one lane, if the lanes' addresses are scattered. */
#define COALESCED_BYTES 16

/*
 * Unless it is @irregular, lane i holds lane 0's value plus i times @stride, modulo 2^@bits.
 * Widening a 32-bit index leaves 32 bits, as it may wrap between two lanes. With no bits at all the
 * stride is a mere guess, which is worth testing at run time.
 */
struct shape {
	bool irregular;
	unsigned int bits;
	int64_t stride;
};

enum shape_scope {
	/* Between the items of a chunk, which run in lockstep. */
	ACROSS_LANES,
	/* Between the chunks of a group, which run in turn. */
	ACROSS_CHUNKS,
};

struct shapes {
	/* The function's own, with the marks of divergence set in its nodes and loops. */
	struct cfg *cfg;
	enum shape_scope scope;
	/* Instructions and parameters that have been visited, to their struct shape. */
	GHashTable *values;
	/* As analysis/alignment.h has them. */
	unsigned int lanes;
};

/* @function is in canonical form. */
struct shapes shapes_analyse(LLVMValueRef function, enum shape_scope scope);
void shapes_free(struct shapes *shapes);
/* Shapes that are freed at the end of their scope. */
#define SCOPED_SHAPES __attribute__((cleanup(shapes_free))) struct shapes

struct shape shape_of(const struct shapes *shapes, LLVMValueRef value);
/* Whether @call limits one integer by another, and so mostly has the shape of one of them. */
bool shape_is_clamp(LLVMValueRef call);

static inline bool shape_is_exact(struct shape shape)
{
	return !shape.irregular && shape.bits == SHAPE_EXACT;
}

static inline bool shape_is_uniform(struct shape shape)
{
	return shape_is_exact(shape) && shape.stride == 0;
}

static inline bool shape_is_trusted(struct shape shape)
{
	return !shape.irregular && shape.bits >= SHAPE_TRUSTED;
}

#define value_is_uniform(shapes, value) shape_is_uniform(shape_of(shapes, value))
#define value_is_trusted(shapes, value) shape_is_trusted(shape_of(shapes, value))

/* Whether accesses of @bytes at addresses of this shape are neither to one place nor to a run. */
static inline bool shape_scatters(struct shape address, int64_t bytes)
{
	return address.irregular ||
	       (address.stride && address.stride != bytes && address.stride != -bytes);
}

#endif
