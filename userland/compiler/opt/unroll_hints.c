// SPDX-License-Identifier: MIT
/*
 * unroll_hints: drop the requests to unroll that would only lengthen the build.
 *
 * #pragma unroll is written for GPUs, and LLVM obeys it up to 16,000 instructions. On a CPU it pays
 * where it turns a private array into registers, or gives the scheduler straight code. Copies of a
 * body that is full of branches gain neither, and each branch costs the vectoriser masks and
 * blocks.
 *
 * Needs loops that have not been rotated.
 * Leaves out every hint but "enable", which is what a #pragma unroll without a count gives.
 */
#include "compiler/opt/unroll_hints.h"

#include <string.h>

#include "compiler/analysis/cfg.h"
#include "compiler/ir/pass.h"

/* Conditional branches in a loop, with its own test and those of inner loops. */
#define MANY_BRANCHES 4
/* Half of the registers that an item can have as a thread of a GPU. */
#define THREAD_ARRAY_BYTES 512

static bool picks_private_element(LLVMValueRef user, LLVMValueRef index, uint64_t most_bytes)
{
	LLVMValueRef array;

	if (LLVMIsAExtractElementInst(user) || LLVMIsAInsertElementInst(user))
		return ir_last_operand(user) == index;
	array = LLVMIsAGetElementPtrInst(user) ? LLVMIsAAllocaInst(ir_base_object(user)) : NULL;
	return array && LLVMABISizeOfType(ir_layout(ir_function_of(array)),
					  LLVMGetAllocatedType(array)) <= most_bytes;
}

/* Whether a counter of the loop goes into an index of a private array or of a vector. */
static bool counts_private_elements(LLVMBasicBlockRef header, uint64_t most_bytes)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	for_each_phi(phi, header)
		g_ptr_array_add(pending, phi);
	while (pending->len) {
		LLVMValueRef value = g_ptr_array_steal_index(pending, pending->len - 1);

		for_each_use(use, value) {
			LLVMValueRef user = LLVMGetUser(use);

			if (picks_private_element(user, value, most_bytes))
				return true;
			if ((ir_is_pure(user) || LLVMIsAPHINode(user)) &&
			    g_hash_table_add(seen, user))
				g_ptr_array_add(pending, user);
		}
	}
	return false;
}

/* The blocks of a loop are those that reach @latch without passing @header. */
static GPtrArray *blocks_of_loop(LLVMBasicBlockRef header, LLVMBasicBlockRef latch)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	GPtrArray *blocks = g_ptr_array_new();

	g_ptr_array_add(pending, latch);
	while (pending->len) {
		LLVMBasicBlockRef block = g_ptr_array_steal_index(pending, pending->len - 1);

		if (!g_hash_table_add(seen, block))
			continue;
		g_ptr_array_add(blocks, block);
		if (block != header)
			g_ptr_array_extend_and_steal(pending, cfg_predecessors(block));
	}
	return blocks;
}

static unsigned int count_branches(LLVMBasicBlockRef header, LLVMBasicBlockRef latch)
{
	g_autoptr(GPtrArray) blocks = blocks_of_loop(header, latch);
	unsigned int branches = 0;

	for_each_pointer(LLVMBasicBlockRef, block, blocks)
		branches += LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)) > 1;
	return branches;
}

static bool has_inner_loop(LLVMBasicBlockRef header, LLVMBasicBlockRef latch, GHashTable *depths)
{
	g_autoptr(GPtrArray) blocks = blocks_of_loop(header, latch);

	for_each_pointer(LLVMBasicBlockRef, block, blocks)
		if (g_hash_table_lookup(depths, block) != g_hash_table_lookup(depths, header))
			return true;
	return false;
}

/* Whether the loop of @branch has a hint whose name starts with @name. */
static bool has_hint(LLVMValueRef branch, const char *name)
{
	LLVMValueRef loop = ir_metadata(branch, "llvm.loop");

	for (int i = 1; loop && i < LLVMGetNumOperands(loop); i++) {
		LLVMValueRef hint = LLVMGetOperand(loop, i);
		unsigned int length;
		const char *key;

		if (!LLVMIsAMDNode(hint) || !LLVMGetNumOperands(hint) || !LLVMGetOperand(hint, 0))
			continue;
		key = LLVMGetMDString(LLVMGetOperand(hint, 0), &length);
		if (key && g_str_has_prefix(key, UNROLL_HINT_PREFIX) &&
		    g_str_has_prefix(key + strlen(UNROLL_HINT_PREFIX), name))
			return true;
	}
	return false;
}

static void review_hints(LLVMValueRef item)
{
	for_each_block(block, item) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

		if (has_hint(branch, "enable") && LLVMGetNumSuccessors(branch) == 1 &&
		    count_branches(LLVMGetSuccessor(branch, 0), block) >= MANY_BRANCHES &&
		    !counts_private_elements(LLVMGetSuccessor(branch, 0), UINT64_MAX))
			ir_set_metadata(branch, "llvm.loop", NULL);
	}
}

void unroll_hints_for_threads(LLVMValueRef item)
{
	g_autoptr(GPtrArray) blocks = cfg_blocks_in_order(item);
	g_autoptr(GHashTable) depths = cfg_loop_depths(item);
	g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);

	for_each_pointer(LLVMBasicBlockRef, block, blocks) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);

		g_hash_table_add(passed, block);
		for (unsigned int j = 0; j < LLVMGetNumSuccessors(branch); j++) {
			LLVMBasicBlockRef header = LLVMGetSuccessor(branch, j);

			if (!g_hash_table_contains(passed, header) || has_hint(branch, ""))
				continue;
			if (counts_private_elements(header, THREAD_ARRAY_BYTES))
				ir_set_unroll_hint(branch, "full", 0);
			else if (has_inner_loop(header, block, depths))
				ir_set_unroll_hint(branch, "runtime.disable", 0);
		}
	}
}

void unroll_hints_keep_rolled(LLVMValueRef item)
{
	SCOPED_CFG cfg = cfg_create(item);

	for_each_loop(loop, cfg) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->latch);

		if (!has_hint(branch, ""))
			ir_set_unroll_hint(branch, "runtime.disable", 0);
	}
}

PASS(unroll_hints, FORM_ITEMS, .on_body = review_hints);
