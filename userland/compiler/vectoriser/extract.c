// SPDX-License-Identifier: MIT
/*
 * Two things that LLVM does badly in taking single lanes out of vectors. This runs after the last
 * InstCombine, which would undo both, and needs loops with preheaders and exits of their own.
 */
#include "abi/dispatch.h"
#include "base/macros.h"
#include "compiler/cfg.h"
#include "compiler/vectoriser/vectorise.h"

#define SLOT_BYTES (MICA_MAX_LANES * sizeof(uint64_t))
#define SLOT_ALIGNMENT 64

static bool is_only_taken_apart(LLVMValueRef vector)
{
	for_each_use(use, vector)
		if (!LLVMIsAExtractElementInst(LLVMGetUser(use)) ||
		    !LLVMIsAConstantInt(LLVMGetOperand(LLVMGetUser(use), 1)))
			return false;
	return true;
}

/*
 * The indices of a gather leave their vector 64 bits at a time, and shifts part them. Moving a lane
 * to a scalar register is the slowest step, and this takes a half to an eighth as many.
 */
static void extract_in_words(LLVMBuilderRef b, LLVMValueRef extension)
{
	LLVMValueRef narrow = LLVMGetOperand(extension, 0), words;
	unsigned int bits = LLVMGetIntTypeWidth(ir_element_type(LLVMTypeOf(narrow)));

	if (ir_element_type(LLVMTypeOf(extension)) != ir_int(64) || bits < 8 ||
	    !IS_POWER_OF_2(bits) || ir_length(narrow) * bits % 64 ||
	    !is_only_taken_apart(extension))
		return;
	LLVMPositionBuilderBefore(b, extension);
	/* Knowing that a word's low half is small, LLVM 19 may fail to clear the rest. */
	words = ir_opaque(b, narrow, LLVMVectorType(ir_int(64), ir_length(narrow) * bits / 64));
	for_each_use(use, extension) {
		LLVMValueRef extract = LLVMGetUser(use), word;
		int64_t at = (int64_t)LLVMConstIntGetZExtValue(LLVMGetOperand(extract, 1)) * bits;

		LLVMPositionBuilderBefore(b, extract);
		word = LLVMBuildExtractElement(b, words, ir_i32(at / 64), "");
		word = LLVMBuildShl(b, word, ir_i64(64 - bits - at % 64), "");
		ir_replace(extract,
			   LLVMBuildBinOp(b, LLVMIsASExtInst(extension) ? LLVMAShr : LLVMLShr, word,
					  ir_i64(64 - bits), ""));
	}
	LLVMInstructionEraseFromParent(extension);
}

/*
 * A loop of one block that picks a lane by a variable. LLVM would copy the whole vector to the stack
 * on every trip, so it is put in a slot there once.
 */
struct lane_loop {
	LLVMBuilderRef b;
	LLVMBasicBlockRef preheader, body, exit;
	/* The function's slots. Each loop uses them from the first. */
	GPtrArray *slots;
	unsigned int slots_used;
};

static bool picks_by_variable(LLVMValueRef instruction)
{
	LLVMValueRef vector = LLVMGetOperand(instruction, 0);
	uint64_t bits = LLVMSizeOfTypeInBits(
		ir_layout(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction))),
		ir_element_type(LLVMTypeOf(vector)));

	return !LLVMIsAConstant(LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1)) &&
	       bits >= 8 && IS_POWER_OF_2(bits) && IS_POWER_OF_2(ir_length(vector)) &&
	       bits / 8 * ir_length(vector) <= SLOT_BYTES;
}

static LLVMValueRef slot_with(struct lane_loop *loop, LLVMValueRef vector)
{
	LLVMValueRef slot;

	LLVMPositionBuilderBefore(loop->b, LLVMGetBasicBlockTerminator(loop->preheader));
	if (loop->slots_used == loop->slots->len) {
		slot = ir_variable(loop->b, LLVMArrayType2(ir_int(8), SLOT_BYTES));
		LLVMSetAlignment(slot, SLOT_ALIGNMENT);
		g_ptr_array_add(loop->slots, slot);
	}
	slot = loop->slots->pdata[loop->slots_used++];
	ir_store(loop->b, vector, slot, SLOT_ALIGNMENT);
	return slot;
}

/* Where the lane of @picker is in @slot. Leave the builder before @picker. */
static LLVMValueRef lane_in(const struct lane_loop *loop, LLVMValueRef slot, LLVMValueRef picker)
{
	LLVMValueRef vector = LLVMGetOperand(picker, 0);
	LLVMValueRef lane = LLVMGetOperand(picker, LLVMGetNumOperands(picker) - 1);

	LLVMPositionBuilderBefore(loop->b, picker);
	lane = LLVMBuildZExtOrBitCast(loop->b, LLVMBuildFreeze(loop->b, lane, ""), ir_int(64), "");
	lane = LLVMBuildAnd(loop->b, lane, ir_i64(ir_length(vector) - 1), "");
	return LLVMBuildGEP2(loop->b, ir_element_type(LLVMTypeOf(vector)), slot, &lane, 1, "");
}

static bool is_in(LLVMValueRef value, LLVMBasicBlockRef block)
{
	return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block;
}

static void extract_from_slot(struct lane_loop *loop, LLVMValueRef extract)
{
	LLVMValueRef vector = LLVMGetOperand(extract, 0), address;

	if (is_in(vector, loop->body))
		return;
	address = lane_in(loop, slot_with(loop, vector), extract);
	ir_replace(extract, ir_load(loop->b, LLVMTypeOf(extract), address, 1));
}

/* Whether @insert adds to a vector that nothing else in the loop looks at. */
static bool only_collects(const struct lane_loop *loop, LLVMValueRef insert)
{
	LLVMValueRef phi = LLVMIsAPHINode(LLVMGetOperand(insert, 0));

	if (!phi || !is_in(phi, loop->body) || ir_incoming(phi, loop->body) != insert ||
	    LLVMGetNextUse(LLVMGetFirstUse(phi)))
		return false;
	for_each_use(use, insert) {
		LLVMValueRef user = LLVMGetUser(use);

		if (user != phi &&
		    (is_in(user, loop->body) || (is_in(user, loop->exit) && LLVMIsAPHINode(user))))
			return false;
	}
	return true;
}

static void insert_into_slot(struct lane_loop *loop, LLVMValueRef insert)
{
	LLVMValueRef phi = LLVMGetOperand(insert, 0), slot, address;

	if (!only_collects(loop, insert))
		return;
	slot = slot_with(loop, ir_incoming(phi, loop->preheader));
	address = lane_in(loop, slot, insert);
	ir_store(loop->b, LLVMGetOperand(insert, 1), address, 1);
	ir_replace(phi, LLVMGetPoison(LLVMTypeOf(phi)));
	ir_position_after_phis(loop->b, loop->exit);
	ir_replace(insert, ir_load(loop->b, LLVMTypeOf(insert), slot, SLOT_ALIGNMENT));
}

static void use_slots(LLVMBuilderRef b, LLVMBasicBlockRef block, GPtrArray *slots)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
	LLVMValueRef phi = LLVMIsAPHINode(LLVMGetFirstInstruction(block));
	struct lane_loop loop = { .b = b, .body = block, .slots = slots };

	if (!phi || LLVMCountIncoming(phi) != 2 || LLVMGetNumSuccessors(branch) != 2 ||
	    (LLVMGetSuccessor(branch, 0) == block) == (LLVMGetSuccessor(branch, 1) == block))
		return;
	loop.preheader = LLVMGetIncomingBlock(phi, LLVMGetIncomingBlock(phi, 0) == block);
	loop.exit = LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == block);
	for_each_instruction(instruction, block) {
		if (LLVMIsAExtractElementInst(instruction) && picks_by_variable(instruction))
			extract_from_slot(&loop, instruction);
		else if (LLVMIsAInsertElementInst(instruction) && picks_by_variable(instruction))
			insert_into_slot(&loop, instruction);
	}
}

void vectorise_improve_extractions(LLVMValueRef function)
{
	g_autoptr(GPtrArray) extensions = g_ptr_array_new();
	g_autoptr(GPtrArray) slots = g_ptr_array_new();
	SCOPED_BUILDER(b);

	for_each_block(block, function) {
		use_slots(b, block, slots);
		for_each_instruction(instruction, block)
			if ((LLVMIsASExtInst(instruction) || LLVMIsAZExtInst(instruction)) &&
			    ir_length(instruction) > 1)
				g_ptr_array_add(extensions, instruction);
	}
	for (unsigned int i = 0; i < extensions->len; i++)
		extract_in_words(b, extensions->pdata[i]);
}
