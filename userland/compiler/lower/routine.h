/* SPDX-License-Identifier: MIT */
/*
 * A routine is a large builtin that a kernel calls instead of holding a copy for each use. It has
 * two forms: a function for one item, and an item function, from which the vectoriser makes a
 * function for any number of lanes.
 */
#ifndef MICA_COMPILER_LOWER_ROUTINE_H
#define MICA_COMPILER_LOWER_ROUTINE_H

#include "abi/dispatch.h"
#include "compiler/ir/kernel.h"

/*
 * The item function's operands are in slots at ITEM_ARGUMENTS: the arguments, the result, and a
 * word that is not 0 for a lane that takes part. A scalar is shared by the lanes. A vector has up
 * to four 32-bit elements, and each of those a row with one word for each lane.
 */
#define ROUTINE_ROW_BYTES (MICA_MAX_LANES * sizeof(uint32_t))
#define ROUTINE_SLOT_BYTES (4 * ROUTINE_ROW_BYTES)

static inline LLVMValueRef routine_row(LLVMBuilderRef b, LLVMValueRef slots, unsigned int slot,
				       unsigned int element)
{
	return ir_offset(b, slots, ir_i64(slot * ROUTINE_SLOT_BYTES + element * ROUTINE_ROW_BYTES));
}

/* The item function of the routine that @call calls, or NULL if it calls none. */
LLVMValueRef routine_item(LLVMValueRef call);
/* Delete the item functions, once every kernel is vectorised. */
void routines_release(struct program *program);

#endif
