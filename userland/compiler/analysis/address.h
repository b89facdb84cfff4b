/* SPDX-License-Identifier: MIT */
/* An address as a sum of a base, multiples of values and a constant, and when two may alias. */
#ifndef MICA_COMPILER_ANALYSIS_ADDRESS_H
#define MICA_COMPILER_ANALYSIS_ADDRESS_H

#include "compiler/ir/ir.h"

#define MAX_TERMS 8

struct term {
	LLVMValueRef value;
	/* How it becomes 64 bits wide. */
	bool is_signed;
	int64_t scale;
};

struct address {
	LLVMValueRef base;
	struct term terms[MAX_TERMS];
	unsigned int term_count;
	int64_t offset;
	/* The sum is right modulo 2^@bits. */
	unsigned int bits;
};

/*
 * With too many terms, @pointer becomes the base. If @modular, 32-bit indices that may wrap are
 * taken apart too.
 */
struct address address_parse(LLVMValueRef pointer, bool modular);
/* Whether the two differ in their offsets alone. */
bool address_shares_terms(const struct address *a, const struct address *b);
/* The term's value, as an i64. */
LLVMValueRef address_build_term(LLVMBuilderRef b, const struct term *term);

/* Whether address spaces and restrict allow two accesses, one a write, to reach the same bytes. */
bool accesses_may_alias(LLVMValueRef one, LLVMValueRef other);

#endif
