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
};

/* widen_access.c. Load a @type on behalf of @access, with what is known of its aliases. */
LLVMValueRef load_part(const struct vectoriser *v, const struct access *access, LLVMTypeRef type,
		       LLVMValueRef address);
/* Whether the @bytes from @start lie in one page. */
LLVMValueRef ends_in_its_page(const struct vectoriser *v, LLVMValueRef start, int64_t bytes);
/* The one index that makes @address differ between lanes, or else a pointer, and its step in bytes. */
LLVMValueRef varying_index(const struct vectoriser *v, LLVMValueRef address, int64_t *scale);
/* That index, in as few bits as will do: it is cheaper to test than the address. */
LLVMValueRef deciding_value(struct vectoriser *v, const struct access *access);
/* With an address for each lane, in less code if that is @rare. */
LLVMValueRef move_scattered(struct vectoriser *v, const struct access *access, bool rare);

/* creep.c. By how much its index rises from one element to the next, if @access creeps, or else 0. */
int64_t creeping_step(const struct vectoriser *v, const struct access *access);
LLVMValueRef load_creeping(struct vectoriser *v, const struct access *access, int64_t step);

#endif
