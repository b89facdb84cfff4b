/* SPDX-License-Identifier: MIT */
/* A load or store on its way to a vector form. */
#ifndef MICA_COMPILER_VECTORISER_ACCESS_H
#define MICA_COMPILER_VECTORISER_ACCESS_H

#include "compiler/vectoriser/internal.h"

struct access {
	LLVMValueRef instruction;
	LLVMValueRef address;
	/* The wide form of what is stored, or NULL for a load. */
	LLVMValueRef stored;
	/* What each lane moves: @count elements. A small vector moves as one integer. */
	LLVMTypeRef type;
	LLVMTypeRef element;
	unsigned int count;
	int64_t element_bytes;
	int64_t bytes;
	unsigned int align;
	/* Whether mica_dispatch.largest_object bounds the object accessed. */
	bool bounded;
	/* It also writes back what lies in the places of idle lanes, so alias scopes are not true of it. */
	bool may_leave_object;
};

/* Give @emitted the alias scopes of @access, and make it volatile if that is. */
LLVMValueRef annotate(const struct access *access, LLVMValueRef emitted);
LLVMValueRef load_part(const struct vectoriser *v, const struct access *access, LLVMTypeRef type,
		       LLVMValueRef address);
/* Whether the @bytes from @start lie in one page. */
LLVMValueRef ends_in_its_page(const struct vectoriser *v, LLVMValueRef start, int64_t bytes);
/* Local and private objects are too small for an index to wrap between two lanes. */
bool is_in_own_memory(const struct access *access);
/* Note that the code for @access is right only in objects of less than 2^@bits bytes. */
void rely_on_bits(struct vectoriser *v, const struct access *access, unsigned int bits);
/* The one index that makes @address differ between lanes, or else a pointer, and its byte step. */
LLVMValueRef varying_index(const struct vectoriser *v, LLVMValueRef address, int64_t *scale);
/* That index, in as few bits as will do: it is cheaper to test than the address. */
LLVMValueRef tested_index(struct vectoriser *v, const struct access *access, int64_t *scale);

/*
 * prediction.c: an i1 that implies that all lanes' addresses lie @stride apart from *@first on. NULL
 * if scalar arithmetic cannot tell.
 */
LLVMValueRef predict_stride(struct vectoriser *v, const struct access *access, int64_t stride,
			    LLVMValueRef *first);

/* butterfly.c: the index of @access if it is an id with some bits flipped, or else NULL. */
LLVMValueRef butterfly_index(const struct vectoriser *v, const struct access *access);
typedef LLVMValueRef consecutive_mover(struct vectoriser *v, const struct access *access,
				       LLVMValueRef first, int64_t stride);
/* Emit such an access. @move gets one register at a time, whose mask may be empty. */
LLVMValueRef move_butterfly(struct vectoriser *v, const struct access *access, LLVMValueRef index,
			    consecutive_mover *move);

/* fractional_stride.c: whether the index is a coordinate that was computed in floating point. */
bool follows_a_coordinate(const struct vectoriser *v, const struct access *access);
/* How much the index rises for each element, or 0 for other strides. */
int64_t fractional_step(const struct vectoriser *v, const struct access *access);
/* Emit the test and the fast side of @choice. The caller adds the slow side. */
void try_fractional_load(struct vectoriser *v, const struct access *access, int64_t step,
			 struct choice *choice);

#endif
