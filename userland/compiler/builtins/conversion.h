/* SPDX-License-Identifier: MIT */
#ifndef MICA_BUILTINS_CONVERSION_H
#define MICA_BUILTINS_CONVERSION_H

#include "compiler/builtins/body.h"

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

#endif
