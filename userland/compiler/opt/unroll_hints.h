/* SPDX-License-Identifier: MIT */
/* Hints for LLVM's unroller, on the loops that the source gives none. */
#ifndef MICA_COMPILER_OPT_UNROLL_HINTS_H
#define MICA_COMPILER_OPT_UNROLL_HINTS_H

#include "compiler/ir/ir.h"

/*
 * For items that are threads. Unroll in full the loops that index small private arrays, which can
 * then live in registers, and leave alone outer loops of unknown length.
 */
void unroll_hints_for_threads(LLVMValueRef item);
/*
 * For loops whose length is in the data: unrolled, each would end in two branches that cannot be
 * predicted instead of one. @item is in canonical form.
 */
void unroll_hints_keep_rolled(LLVMValueRef item);

#endif
