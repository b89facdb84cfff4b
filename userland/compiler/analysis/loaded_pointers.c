// SPDX-License-Identifier: MIT
/*
 * loaded_pointers: flag the kernels that follow a pointer which they load, and so can reach memory
 * that no argument names.
 *
 * Needs simplified item functions, in which private variables no longer hide where a pointer is
 *   from.
 * Leaves out which memory that is: reach.c answers that.
 */
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

static void flag_loaded_pointers(struct kernel *kernel)
{
	for_each_in_function(access, kernel->item)
		if (ir_address(access) && !item_knows_origin(ir_address(access)))
			kernel->info.flags |= MICA_KERNEL_LOADS_POINTERS;
}

PASS(loaded_pointers, FORM_ITEMS, .canonical = CANONICAL_KEPT, .on_kernel = flag_loaded_pointers);
