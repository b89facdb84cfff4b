// SPDX-License-Identifier: MIT
/*
 * Blocks, branches and phis. Producers write blocks in any order, so they are translated in reverse
 * postorder, where a value comes before its uses. Blocks that nothing reaches are left out. Merge
 * instructions are often misplaced, and only their hints about unrolling are read.
 */
#include "compiler/frontend/spirv/reader.h"

/* The bits of a loop's control that have an operand, before that of PartialCount. */
#define EARLIER_LOOP_OPERANDS                                                    \
	(SpvLoopControlDependencyLengthMask | SpvLoopControlMinIterationsMask |  \
	 SpvLoopControlMaxIterationsMask | SpvLoopControlIterationMultipleMask | \
	 SpvLoopControlPeelCountMask)

struct block {
	const spirv_word *start, *terminator;
	LLVMValueRef function;
	LLVMBasicBlockRef code; /* NULL if nothing reaches it */
	/* The next block in the module, in reverse postorder, and towards the start of the search. */
	struct block *next_written, *next, *parent;
	uint32_t edges_followed;
	bool is_reached, is_begun;
	/* For ir_set_unroll_hint(), on the edges that come back to this block. Or NULL. */
	const char *unroll;
	unsigned int unroll_count;
	LLVMValueRef last_phi; /* that was given its values from this block */
};

struct phi {
	const spirv_word *words;
	LLVMValueRef value;
};

static struct block *block_of(struct reader *r, uint32_t label)
{
	struct block *block = spirv_id(r, label)->block;

	if (!block || block->function != r->function)
		spirv_fail(r, "%%%u is not a block of this function", label);
	return block;
}

static bool is_terminator(const spirv_word *words)
{
	uint32_t opcode = spirv_opcode(words);

	return (opcode >= SpvOpBranch && opcode <= SpvOpUnreachable) ||
	       opcode == SpvOpTerminateInvocation || opcode == NewOpAbortKHR;
}

/* Also make the function's variables, which producers put in any block. */
static struct block *find_blocks(struct reader *r, const spirv_word *words)
{
	struct block *first = NULL, **link = &first, *open = NULL;

	for (const spirv_word *start = words; !spirv_is(words, SpvOpFunctionEnd);
	     words = spirv_next(words)) {
		r->at = words;
		if (spirv_is(words, SpvOpLabel)) {
			if (open)
				spirv_fail(r, "the block before it does not end");
			open = spirv_allocate(r, 1, sizeof(*open));
			*open = (struct block){ .start = start, .function = r->function };
			r->ids[words[1]].block = *link = open;
			link = &open->next_written;
		} else if (is_terminator(words)) {
			if (!open)
				spirv_fail(r, "it is outside any block");
			open->terminator = words;
			open = NULL;
			start = spirv_next(words);
		} else if ((spirv_is(words, SpvOpVariable) ||
			    spirv_is(words, NewOpUntypedVariableKHR)) &&
			   r->ids[words[2]].is_local) {
			spirv_declare_variable(r, words);
		}
	}
	r->at = words;
	if (open || !first)
		spirv_fail(r, "the function does not end with a whole block");
	return first;
}

/* The words that each case of the OpSwitch @words takes: those of a number, and a label. */
static uint32_t case_words(struct reader *r, const spirv_word *words)
{
	LLVMTypeRef type = spirv_type(r, spirv_type_of(r, spirv_word_at(r, words, 1)));

	if (!ir_is(type, LLVMIntegerTypeKind))
		spirv_fail(r, "its selector is not an integer");
	return (LLVMGetIntTypeWidth(type) + 31) / 32 + 1;
}

/* NULL after the last. */
static struct block *successor(struct reader *r, const struct block *block, uint32_t edge)
{
	const spirv_word *words = block->terminator;
	uint32_t at;

	r->at = words;
	switch (spirv_opcode(words)) {
	case SpvOpBranch:
		return edge < 1 ? block_of(r, spirv_word_at(r, words, 1)) : NULL;
	case SpvOpBranchConditional:
		return edge < 2 ? block_of(r, spirv_word_at(r, words, 2 + edge)) : NULL;
	case SpvOpSwitch:
		at = 2 + edge * case_words(r, words);
		return at < spirv_length(words) ? block_of(r, words[at]) : NULL;
	default:
		return NULL;
	}
}

/* Link the blocks that @first reaches in reverse postorder, and give each its LLVM block. */
static void order_blocks(struct reader *r, struct block *first)
{
	struct block *finished = NULL;

	first->is_reached = true;
	for (struct block *block = first; block;) {
		struct block *to = successor(r, block, block->edges_followed++);

		if (!to) {
			block->next = finished;
			finished = block;
			block = block->parent;
		} else if (!to->is_reached) {
			to->is_reached = true;
			to->parent = block;
			block = to;
		}
	}
	for (struct block *block = first; block; block = block->next_written)
		if (block->is_reached)
			block->code = LLVMAppendBasicBlockInContext(ir_context, r->function, "");
}

static void translate_block(struct reader *r, struct block *block)
{
	r->block = block;
	block->is_begun = true;
	LLVMPositionBuilderAtEnd(r->b, block->code);
	spirv_forget_place(r);
	for (const spirv_word *words = block->start; words <= block->terminator;
	     words = spirv_next(words)) {
		if (spirv_is_declaration(spirv_opcode(words)))
			continue;
		/* A line and its scope come in either order, so wait for what they are about. */
		if (r->has_moved && !spirv_is_debug(r, words))
			spirv_apply_place(r);
		spirv_translate(r, words);
	}
}

/* SPIR-V lists a predecessor once, and LLVM once for each of its edges. */
static void fill_phi(struct reader *r, const struct phi *phi)
{
	r->at = phi->words;
	for (uint32_t i = 3; i < spirv_length(phi->words); i += 2) {
		struct block *from = block_of(r, spirv_word_at(r, phi->words, i + 1));
		LLVMValueRef branch, value;

		if (!from->code || from->last_phi == phi->value)
			continue;
		from->last_phi = phi->value;
		value = spirv_value(r, phi->words[i]);
		if (LLVMTypeOf(value) != LLVMTypeOf(phi->value))
			spirv_fail(r, "the operand %%%u is not of the result's type",
				   phi->words[i]);
		branch = LLVMGetBasicBlockTerminator(from->code);
		for (unsigned int edge = 0; edge < LLVMGetNumSuccessors(branch); edge++)
			if (LLVMGetSuccessor(branch, edge) == LLVMGetInstructionParent(phi->value))
				ir_add_incoming(phi->value, value, from->code);
	}
}

LLVMBasicBlockRef spirv_translate_blocks(struct reader *r, const spirv_word *words)
{
	struct block *first = find_blocks(r, words);

	order_blocks(r, first);
	g_ptr_array_set_size(r->phis, 0);
	for (struct block *block = first; block; block = block->next)
		translate_block(r, block);
	for_each_pointer(const struct phi *, phi, r->phis)
		fill_phi(r, phi);
	return first->code;
}

static LLVMValueRef build_phi(struct reader *r, const struct instruction *in)
{
	struct phi *phi = spirv_allocate(r, 1, sizeof(*phi));

	*phi = (struct phi){ in->words, IR(r->b, Phi, in->type) };
	g_ptr_array_add(r->phis, phi);
	return phi->value;
}

static LLVMValueRef build_loop_control(struct reader *r, const struct instruction *in)
{
	uint32_t operand = in->translation->variant, control = spirv_literal(r, in, operand);
	struct block *header = r->block;

	if (control & SpvLoopControlDontUnrollMask) {
		header->unroll = "disable";
	} else if (control & SpvLoopControlPartialCountMask) {
		operand += 1 + __builtin_popcount(control & EARLIER_LOOP_OPERANDS);
		header->unroll_count = spirv_literal(r, in, operand);
		header->unroll = header->unroll_count ? "count" : NULL;
	} else if (control & SpvLoopControlUnrollMask) {
		header->unroll = "enable";
	}
	return NULL;
}

static LLVMValueRef build_branch(struct reader *r, const struct instruction *in)
{
	const struct block *to[] = { successor(r, r->block, 0), successor(r, r->block, 1) };
	LLVMValueRef branch = to[1] ? LLVMBuildCondBr(r->b, in->args[0], to[0]->code, to[1]->code) :
				      LLVMBuildBr(r->b, to[0]->code);

	for (int i = 0; i < 2 && to[i]; i++)
		if (to[i]->is_begun && to[i]->unroll)
			ir_set_unroll_hint(branch, to[i]->unroll, to[i]->unroll_count);
	return branch;
}

static LLVMValueRef build_switch(struct reader *r, const struct instruction *in)
{
	unsigned int bits = LLVMGetIntTypeWidth(LLVMTypeOf(in->args[0]));
	LLVMValueRef choice =
		LLVMBuildSwitch(r->b, in->args[0], block_of(r, spirv_literal(r, in, 1))->code, 0);
	uint32_t stride = case_words(r, in->words);

	for (uint32_t i = 2; i < in->count; i += stride)
		LLVMAddCase(choice, spirv_number(r, in, i, bits),
			    block_of(r, spirv_literal(r, in, i + stride - 1))->code);
	return choice;
}

static LLVMValueRef build_return(struct reader *r, const struct instruction *in)
{
	LLVMValueRef value = in->args[0];

	if (LLVMGetReturnType(LLVMGlobalGetValueType(r->function)) !=
	    (value ? LLVMTypeOf(value) : ir_void()))
		spirv_fail(r, "the function returns another type");
	return value ? LLVMBuildRet(r->b, value) : LLVMBuildRetVoid(r->b);
}

/* Producers drop a call that traps, and only the OpUnreachable after it is left. */
static LLVMValueRef build_trap(struct reader *r, const struct instruction *in)
{
	if (in->opcode == SpvOpKill || in->opcode == SpvOpTerminateInvocation)
		spirv_unsupported(r, in, NULL);
	ir_call(r->b, ir_intrinsic(r->b, "llvm.trap", NULL, 0), NULL, 0);
	return LLVMBuildUnreachable(r->b);
}

const struct translation spirv_flow[] = {
	{ SpvOpNop, NULL, ".", 0, NULL },
	{ SpvOpLabel, NULL, ".", 0, NULL },
	{ SpvOpSelectionMerge, NULL, ".", 0, NULL },
	{ NewOpCompositeConstructContinuedINTEL, NULL, ".", 0, NULL },
	{ SpvOpPhi, build_phi, "?", 0, NULL },
	{ SpvOpLoopMerge, build_loop_control, ".", 2, NULL },
	{ SpvOpLoopControlINTEL, build_loop_control, ".", 0, NULL },
	{ SpvOpBranch, build_branch, ".", 0, NULL },
	{ SpvOpBranchConditional, build_branch, ".B", 0, NULL },
	{ SpvOpSwitch, build_switch, ".I", 0, NULL },
	{ SpvOpReturn, build_return, ".", 0, NULL },
	{ SpvOpReturnValue, build_return, ".?", 0, NULL },
	{ SpvOpUnreachable, build_trap, ".", 0, NULL },
	{ SpvOpKill, build_trap, ".", 0, NULL },
	{ SpvOpTerminateInvocation, build_trap, ".", 0, NULL },
	{ NewOpAbortKHR, build_trap, ".", 0, NULL },
	{ 0 },
};
