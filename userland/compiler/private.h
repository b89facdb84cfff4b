/* SPDX-License-Identifier: MIT */
/* Private arrays that could not be turned into registers. They live in the chunk's frame. */
#ifndef MICA_COMPILER_PRIVATE_H
#define MICA_COMPILER_PRIVATE_H

#include "compiler/kernel.h"

/* Turn memcpy and memset into loads and stores, which can be vectorised and laid out by lane. */
void private_expand_copies(LLVMValueRef item);
/* Replace every alloca of variant->function by a place in the frame. Return the bytes per item. */
uint64_t private_place_arrays(struct variant *variant);
/* Whether @access goes to an interleaved array: its address is then (lane's column, row offset). */
bool private_is_interleaved(LLVMValueRef access);

#endif
