// SPDX-License-Identifier: MIT
/*
 * Each kernel is inlined whole, and the address of each access is followed back to where it came
 * from. Whatever cannot be followed may be any address. The answer must hold for other drivers'
 * builds of the same code too, so nothing here depends on a target or a launch.
 */
#include "abi/reach.h"
#include "compiler/ir/item.h"
#include "compiler/output.h"

/* Unoptimised C++ keeps pointers to variables in other variables, which takes several rounds. */
#define PROMOTE "sroa<modify-cfg>,early-cse"
#define PASSES                                           \
	"function(" PROMOTE "),always-inline,globaldce," \
	"function(" PROMOTE "," PROMOTE ",simplifycfg," PROMOTE ",adce)"

#define WORD_BYTES 8

struct search {
	const struct kernel *kernel;
	unsigned int flags; /* enum mica_reach */
	GString *words;
	GHashTable *seen;
	GPtrArray *pending;
};

static void follow(struct search *search, LLVMValueRef pointer)
{
	LLVMValueRef base = ir_base_object(pointer);

	/* An offset from null is an address in disguise. */
	if (base != pointer && LLVMIsAConstantPointerNull(base) && !LLVMIsAConstant(pointer))
		search->flags |= MICA_REACH_ANYWHERE;
	if (g_hash_table_add(search->seen, base))
		g_ptr_array_add(search->pending, base);
}

/* The index of the argument of which @load reads the whole word *@word, or -1. */
static int argument_read_by(const struct search *search, LLVMValueRef load, uint64_t *word)
{
	uint64_t within;
	int index = item_argument_read_by(search->kernel, load, &within);

	if (index < 0 || ir_access_bytes(load) != WORD_BYTES || within % WORD_BYTES)
		return -1;
	*word = within / WORD_BYTES;
	return index;
}

static bool follow_load(struct search *search, LLVMValueRef load)
{
	uint64_t word;
	int index = argument_read_by(search, load, &word);

	if (index >= 0) {
		g_string_append_printf(search->words, " %d.%" G_GUINT64_FORMAT, index, word);
		return true;
	}
	/* An image's descriptor has the address of its pixels. */
	index = argument_read_by(search, ir_base_object(ir_address(load)), &word);
	return index >= 0 && search->kernel->arguments[index].info.kind == MICA_ARGUMENT_IMAGE;
}

/* The pointer that the integer @value was made from, to move or align it, or NULL. */
static LLVMValueRef pointer_behind(LLVMValueRef value)
{
	while (ir_opcode(value) == LLVMAdd || ir_opcode(value) == LLVMAnd ||
	       ir_opcode(value) == LLVMOr) {
		if (!LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
			return NULL;
		value = LLVMGetOperand(value, 0);
	}
	return LLVMIsAPtrToIntInst(value) ? LLVMGetOperand(value, 0) : NULL;
}

static bool follow_integer(struct search *search, LLVMValueRef value)
{
	LLVMValueRef pointer = pointer_behind(value);

	if (pointer)
		follow(search, pointer);
	return pointer || (LLVMIsALoadInst(value) && follow_load(search, value));
}

/* Return false if @base may point anywhere. */
static bool follow_base(struct search *search, LLVMValueRef base)
{
	if (LLVMIsAGlobalVariable(base)) {
		if (ir_space(base) == SPACE_GLOBAL && !LLVMIsGlobalConstant(base))
			search->flags |= MICA_REACH_VARIABLES;
		return true;
	}
	switch (ir_opcode(base)) {
	case LLVMAlloca:
		return true;
	case LLVMPHI:
	case LLVMSelect:
	case LLVMFreeze:
		for (int i = LLVMIsASelectInst(base) ? 1 : 0; i < LLVMGetNumOperands(base); i++)
			follow(search, LLVMGetOperand(base, i));
		return true;
	case LLVMLoad:
		return follow_load(search, base);
	case LLVMIntToPtr:
		return follow_integer(search, LLVMGetOperand(base, 0));
	case LLVMCall:
		return ir_calls(base, "__mica_printf_buffer");
	default:
		return LLVMIsAArgument(base) || LLVMIsUndef(base) ||
		       LLVMIsAConstantPointerNull(base);
	}
}

static void note_access(struct search *search, LLVMValueRef pointer)
{
	if (ir_is(LLVMTypeOf(pointer), LLVMPointerTypeKind)) {
		if (ir_space(pointer) != SPACE_LOCAL)
			follow(search, pointer);
	} else if (ir_is(ir_element_type(LLVMTypeOf(pointer)), LLVMPointerTypeKind)) {
		search->flags |= MICA_REACH_ANYWHERE;
	}
}

static void note_instruction(struct search *search, LLVMValueRef instruction)
{
	if (ir_address(instruction))
		note_access(search, ir_address(instruction));
	if (ir_calls(instruction, "__mica_printf_buffer"))
		search->flags |= MICA_REACH_PRINTS;
	if (LLVMIsACallInst(instruction))
		for (unsigned int i = 0; i < LLVMGetNumArgOperands(instruction); i++)
			note_access(search, LLVMGetOperand(instruction, i));
}

static void describe_kernel(GString *text, const struct kernel *kernel)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	g_autoptr(GString) words = g_string_new(NULL);
	struct search search = { kernel, 0, words, seen, pending };

	for_each_in_function(instruction, kernel->item)
		note_instruction(&search, instruction);
	for_each_pointer(LLVMValueRef, base, pending)
		if (!follow_base(&search, base))
			search.flags |= MICA_REACH_ANYWHERE;
	g_string_append_printf(text, "%u%s =%s\n", search.flags, words->str, kernel->name);
}

GBytes *reach_describe(const struct program *program)
{
	GString *text = g_string_new(NULL);

	program_run_llvm(program, PASSES);
	for_each_kernel(kernel, program)
		describe_kernel(text, kernel);
	return g_string_free_to_bytes(text);
}
