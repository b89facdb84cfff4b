// SPDX-License-Identifier: MIT
#include "compiler/analysis/alignment.h"

#include <string.h>

#include "compiler/ir/item.h"

#define LANES_ATTRIBUTE "mica-lanes"
#define MOST_DEPTH 8
#define MOST_STRIDE 1024
#define ALL_ZEROS 64

void alignment_set_lanes(LLVMValueRef item, unsigned int lanes)
{
	g_autofree char *text = g_strdup_printf("%u", lanes);

	ir_add_string_attribute(item, LANES_ATTRIBUTE, text);
}

unsigned int alignment_lanes(LLVMValueRef item)
{
	LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
		item, LLVMAttributeFunctionIndex, LANES_ATTRIBUTE, strlen(LANES_ATTRIBUTE));
	unsigned int length;

	return attribute ?
		       g_ascii_strtoull(LLVMGetStringAttributeValue(attribute, &length), NULL, 10) :
		       0;
}

struct search {
	LLVMValueRef first_id;
	unsigned int lanes;
	/* The values on the way here. A phi that is met again adds nothing, by induction. */
	LLVMValueRef path[MOST_DEPTH];
};

static bool is_small_constant(LLVMValueRef value)
{
	return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64;
}

static unsigned int zeros_of(struct search *search, LLVMValueRef value, unsigned int depth);

static unsigned int fewest_zeros(struct search *search, LLVMValueRef user, unsigned int depth)
{
	unsigned int fewest = ALL_ZEROS;

	for (int i = LLVMIsASelectInst(user) ? 1 : 0; fewest && i < LLVMGetNumOperands(user); i++) {
		unsigned int zeros = zeros_of(search, LLVMGetOperand(user, i), depth);

		fewest = MIN(fewest, zeros);
	}
	return fewest;
}

/* How many of the lowest bits of @value are surely 0 in the first lane. */
static unsigned int zeros_of(struct search *search, LLVMValueRef value, unsigned int depth)
{
	unsigned int first, second;

	if (value == search->first_id)
		return __builtin_ctz(search->lanes);
	if (is_small_constant(value))
		return LLVMIsNull(value) ? ALL_ZEROS :
					   __builtin_ctzll(LLVMConstIntGetZExtValue(value));
	for (unsigned int i = 0; i < depth; i++)
		if (search->path[i] == value)
			return ALL_ZEROS;
	if (depth == MOST_DEPTH || (LLVMIsAPHINode(value) && LLVMCountIncoming(value) > 2))
		return 0;
	search->path[depth++] = value;
	switch (ir_opcode(value)) {
	case LLVMAdd:
	case LLVMSub:
	case LLVMOr:
	case LLVMXor:
	case LLVMPHI:
	case LLVMSelect:
	case LLVMTrunc:
	case LLVMZExt:
	case LLVMSExt:
		return fewest_zeros(search, value, depth);
	case LLVMShl:
		first = zeros_of(search, LLVMGetOperand(value, 0), depth);
		if (is_small_constant(LLVMGetOperand(value, 1)))
			first += LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1)) & 63;
		return MIN(first, ALL_ZEROS);
	case LLVMMul:
	case LLVMAnd:
		first = zeros_of(search, LLVMGetOperand(value, 0), depth);
		second = zeros_of(search, LLVMGetOperand(value, 1), depth);
		return ir_opcode(value) == LLVMMul ? MIN(first + second, ALL_ZEROS) :
						     MAX(first, second);
	default:
		return 0;
	}
}

static bool is_multiple(struct search *search, LLVMValueRef value, uint64_t block)
{
	return zeros_of(search, value, 0) >= (unsigned int)__builtin_ctzll(block);
}

bool alignment_starts_block(LLVMValueRef value, unsigned int lanes)
{
	LLVMValueRef item =
		LLVMIsAArgument(value) ? LLVMGetParamParent(value) : ir_function_of(value);
	struct search search = { LLVMGetParam(item, ITEM_X), lanes, { 0 } };

	return is_multiple(&search, value, lanes);
}

/* Whether the bound of @comparison lies between two blocks, and so never between two lanes. */
static bool compares_blocks(struct search *search, LLVMValueRef comparison, uint64_t block)
{
	LLVMValueRef bound = LLVMGetOperand(comparison, 1);

	switch (LLVMGetICmpPredicate(comparison)) {
	case LLVMIntULT:
	case LLVMIntSLT:
	case LLVMIntUGE:
	case LLVMIntSGE:
		return is_multiple(search, bound, block);
	case LLVMIntEQ:
	case LLVMIntNE:
		return false;
	default:
		return is_small_constant(bound) &&
		       (LLVMConstIntGetZExtValue(bound) + 1) % block == 0;
	}
}

/* The lanes lie within one @block, and @varying has the bits in which they differ. */
static bool stride_within_block(LLVMValueRef instruction, uint64_t block, int64_t *stride)
{
	uint64_t varying = block - *stride, constant;

	if (ir_is_extension(instruction))
		return true;
	if (!LLVMIsABinaryOperator(instruction) || !is_small_constant(ir_last_operand(instruction)))
		return false;
	constant = LLVMConstIntGetZExtValue(ir_last_operand(instruction));
	switch (ir_opcode(instruction)) {
	case LLVMLShr:
	case LLVMAShr:
		if (constant >= 32)
			return false;
		if (1ULL << constant >= block)
			*stride = 0;
		if (*stride % (1LL << constant))
			return false;
		*stride >>= constant;
		return true;
	case LLVMAnd:
		if (!(constant & varying))
			*stride = 0;
		return !*stride || (constant & varying) == varying;
	case LLVMOr:
	case LLVMXor:
		return !(constant & varying);
	case LLVMUDiv:
		*stride = 0;
		return constant && constant % block == 0;
	case LLVMURem:
		return constant && constant % block == 0;
	default:
		return false;
	}
}

bool alignment_keeps_stride(LLVMValueRef instruction, unsigned int lanes, int64_t stride,
			    int64_t *result)
{
	struct search search = { LLVMGetParam(ir_function_of(instruction), ITEM_X), lanes, { 0 } };
	LLVMValueRef value = LLVMGetOperand(instruction, 0);
	uint64_t block = (uint64_t)stride * lanes;

	if (stride <= 0 || stride > MOST_STRIDE || !IS_POWER_OF_2(stride) ||
	    (LLVMTypeOf(value) != ir_int(32) && LLVMTypeOf(value) != ir_int(64)))
		return false;
	*result = LLVMIsAICmpInst(instruction) ? 0 : stride;
	if (LLVMIsAICmpInst(instruction) ? !compares_blocks(&search, instruction, block) :
					   !stride_within_block(instruction, block, result))
		return false;
	return is_multiple(&search, value, block);
}
