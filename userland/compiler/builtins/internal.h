/* SPDX-License-Identifier: MIT */
/* The tables that say how to generate each builtin, and what the generators take from each other. */
#ifndef MICA_COMPILER_BUILTINS_INTERNAL_H
#define MICA_COMPILER_BUILTINS_INTERNAL_H

#include "compiler/builtins/body.h"

struct generator {
	const char *name; /* a final '*' matches any suffix */
	const char *parameters; /* for signature_matches() */
	/* Return the result (anything, if that is void), or NULL if this is no builtin after all. */
	LLVMValueRef (*emit)(struct body *body);
	/* For @emit, where it serves several builtins. */
	int variant;
	const char *callee;
};

/* Each ends with an entry without a name. */
extern const struct generator atomic_generators[];
extern const struct generator collective_generators[];
extern const struct generator conversion_generators[];
extern const struct generator image_generators[];
extern const struct generator integer_generators[];
extern const struct generator memory_generators[];
extern const struct generator real_generators[];
extern const struct generator relational_generators[];
extern const struct generator work_item_generators[];

enum rounding {
	ROUND_TO_EVEN,
	ROUND_TO_ZERO,
	ROUND_UPWARD,
	ROUND_DOWNWARD,
	/* To the odd neighbour, after which rounding to a narrower type rounds as if once. */
	ROUND_TO_ODD,
};

/* Read the end of a builtin's name: nothing, which leaves @rounding, or a suffix such as "_rte". */
bool parse_rounding(const char *suffix, enum rounding *rounding);
LLVMValueRef convert_real(struct body *body, LLVMValueRef value, LLVMTypeRef type,
			  enum rounding rounding);

/*
 * Apply @operation, such as "add" or "min", to *@pointer and @value, whose kind the body's first
 * parameter gives. The order is relaxed. Return the old value, or NULL for an unknown operation.
 */
LLVMValueRef atomic_update(struct body *body, const char *operation, LLVMValueRef pointer,
			   LLVMValueRef value);

/*
 * Write @value, or for NULL read a @type, in column @lane and row @row of the block that the body's
 * first two arguments, an image and a position in bytes, name.
 */
LLVMValueRef access_image_block(struct body *body, LLVMTypeRef type, LLVMValueRef lane,
				unsigned int row, LLVMValueRef value);

/* Call the library's builtin, or its scalar form on each element. Return NULL if it has neither. */
LLVMValueRef emit_lanewise(struct body *body);
/* Compute a builtin on halves with floats. Return NULL if it takes no half. */
LLVMValueRef emit_through_float(struct body *body, LLVMValueRef (*emit)(struct body *body));

enum library_progress {
	LIBRARY_FAILED,
	LIBRARY_NOT_NEEDED,
	LIBRARY_LINKED
};

bool library_defines(const struct target *target, const char *symbol);
/* Link in what @module lacks from one of the library's modules. That may declare more builtins. */
enum library_progress library_link_next(const struct target *target, LLVMModuleRef module);

/* Replace each call of printf. Return false after printing an error. */
bool lower_printf(struct body *body);
/* The launch's struct mica_printf_buffer, its capacity, and the address of one of its slots. */
LLVMValueRef printf_buffer(struct body *body);
LLVMValueRef printf_capacity(struct body *body, LLVMValueRef buffer);
LLVMValueRef printf_slot(struct body *body, LLVMValueRef buffer, LLVMValueRef index);
/* A constant that the host can print. */
LLVMValueRef printf_string(struct body *body, const char *text, size_t length);

/* Turn each way of failing into a call of ITEM_FAIL. */
void lower_failures(struct body *body);

#endif
