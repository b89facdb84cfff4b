// SPDX-License-Identifier: MIT
/*
 * #pragma unroll is written for GPUs, and LLVM obeys it up to 16,000 instructions. Here it pays where
 * it turns a private array into registers, or gives the scheduler straight code. Copies of a body
 * that is full of branches gain neither, and each branch costs the vectoriser masks and blocks.
 */
#include "compiler/unroll_hints.h"

#include <string.h>

#include "compiler/cfg.h"

/* Conditional branches in a loop, with its own test and those of inner loops. */
#define MANY_BRANCHES 4

static bool picks_private_element(LLVMValueRef user, LLVMValueRef index)
{
	if (LLVMIsAExtractElementInst(user) || LLVMIsAInsertElementInst(user))
		return LLVMGetOperand(user, LLVMGetNumOperands(user) - 1) == index;
	return LLVMIsAGetElementPtrInst(user) && LLVMIsAAllocaInst(ir_base_object(user));
}

/* Whether a counter of the loop goes into an index of a private array or of a vector. */
static bool counts_private_elements(LLVMBasicBlockRef header)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	for_each_phi(phi, header)
		g_ptr_array_add(pending, phi);
	while (pending->len) {
		LLVMValueRef value = g_ptr_array_steal_index(pending, pending->len - 1);

		for_each_use(use, value) {
			LLVMValueRef user = LLVMGetUser(use);

			if (picks_private_element(user, value))
				return true;
			if ((ir_is_pure(user) || LLVMIsAPHINode(user)) &&
			    g_hash_table_add(seen, user))
				g_ptr_array_add(pending, user);
		}
	}
	return false;
}

/* The loop is the blocks that reach @latch without passing @header. */
static unsigned int count_branches(LLVMBasicBlockRef header, LLVMBasicBlockRef latch)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	unsigned int branches = 0;

	g_ptr_array_add(pending, latch);
	while (pending->len) {
		LLVMBasicBlockRef block = g_ptr_array_steal_index(pending, pending->len - 1);

		if (!g_hash_table_add(seen, block))
			continue;
		branches += LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)) > 1;
		if (block != header)
			g_ptr_array_extend_and_steal(pending, cfg_predecessors(block));
	}
	return branches;
}

static bool asks_to_unroll(LLVMValueRef loop)
{
	for (int i = 1; loop && i < LLVMGetNumOperands(loop); i++) {
		LLVMValueRef hint = LLVMGetOperand(loop, i);
		unsigned int length;
		const char *name = hint && LLVMIsAMDNode(hint) && LLVMGetNumOperands(hint) == 1 &&
						   LLVMGetOperand(hint, 0) ?
					   LLVMGetMDString(LLVMGetOperand(hint, 0), &length) :
					   NULL;

		if (name && !strncmp(name, "llvm.loop.unroll.enable", length))
			return true;
	}
	return false;
}

void unroll_hints_review(LLVMValueRef item)
{
	unsigned int kind = ir_metadata_kind("llvm.loop");

	for_each_block(block, item) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

		if (asks_to_unroll(LLVMGetMetadata(branch, kind)) &&
		    LLVMGetNumSuccessors(branch) == 1 &&
		    count_branches(LLVMGetSuccessor(branch, 0), block) >= MANY_BRANCHES &&
		    !counts_private_elements(LLVMGetSuccessor(branch, 0)))
			LLVMSetMetadata(branch, kind, NULL);
	}
}
