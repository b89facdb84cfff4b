// SPDX-License-Identifier: MIT
/*
 * Clang loads a whole vector to get one element, and moves three elements as four. Only what the
 * source names counts as read, and what it only copies back does not count as initialised.
 */
#include "compiler/probes/internal.h"

/* How many shuffles and insertions are followed. */
#define DEPTH 6

static uint32_t all_elements(LLVMValueRef value)
{
	return (uint32_t)((1ULL << ir_length(value)) - 1);
}

/* The bit for operand @index of @user, or 0 if that is not a constant element. */
static uint32_t element_named(LLVMValueRef user, int index)
{
	LLVMValueRef element = LLVMIsAConstantInt(LLVMGetOperand(user, index));

	return element && LLVMConstIntGetZExtValue(element) < 32 ?
		       1u << LLVMConstIntGetZExtValue(element) :
		       0;
}

/* The elements of @source that @shuffle puts into its elements @wanted; in place, if @unmoved. */
static uint32_t shuffled_from(LLVMValueRef shuffle, LLVMValueRef source, uint32_t wanted,
			      bool unmoved)
{
	int count = (int)ir_length(source);
	uint32_t elements = 0;

	for (int i = 0; i < (int)LLVMGetNumMaskElements(shuffle); i++) {
		int from = LLVMGetMaskValue(shuffle, i);

		if (wanted >> i & 1 && from >= 0 &&
		    LLVMGetOperand(shuffle, from / count) == source &&
		    (!unmoved || from % count == i))
			elements |= 1u << from % count;
	}
	return elements;
}

/* The elements of @value that a load from @address has given, and that have stayed in place. */
static uint32_t kept_elements(LLVMValueRef value, LLVMValueRef address, unsigned int depth)
{
	uint32_t kept = 0;

	if (LLVMIsALoadInst(value))
		return ir_address(value) == address ? all_elements(value) : 0;
	if (depth && LLVMIsAInsertElementInst(value))
		return kept_elements(LLVMGetOperand(value, 0), address, depth - 1) &
		       ~element_named(value, 2);
	for (int side = 0; depth && LLVMIsAShuffleVectorInst(value) && side < 2; side++) {
		LLVMValueRef source = LLVMGetOperand(value, side);

		kept |= shuffled_from(value, source, UINT32_MAX, true) &
			kept_elements(source, address, depth - 1);
	}
	return kept;
}

static uint32_t used_elements(LLVMValueRef value, LLVMValueRef address, unsigned int depth);

static uint32_t used_by(LLVMValueRef user, LLVMValueRef value, LLVMValueRef address,
			unsigned int depth)
{
	if (LLVMIsAStoreInst(user) && ir_address(user) == address)
		return ~kept_elements(value, address, DEPTH);
	if (LLVMIsAExtractElementInst(user))
		return element_named(user, 1) ?: UINT32_MAX;
	if (depth && LLVMIsAInsertElementInst(user))
		return used_elements(user, address, depth - 1) & ~element_named(user, 2);
	if (depth && LLVMIsAShuffleVectorInst(user))
		return shuffled_from(user, value, used_elements(user, address, depth - 1), false);
	return UINT32_MAX;
}

static uint32_t used_elements(LLVMValueRef value, LLVMValueRef address, unsigned int depth)
{
	uint32_t used = 0;

	for_each_use(use, value)
		used |= used_by(LLVMGetUser(use), value, address, depth);
	return used & all_elements(value);
}

void elements_find_used(struct mica_tool_site *site, LLVMValueRef access)
{
	LLVMTypeRef type = ir_access_type(access);
	LLVMValueRef address = ir_address(access), stored = LLVMGetOperand(access, 0);

	if (!ir_is(type, LLVMVectorTypeKind) || ir_element_count(type) > 16 ||
	    site->size % ir_element_count(type))
		return;
	site->element_size = site->size / ir_element_count(type);
	if (LLVMIsALoadInst(access))
		site->used_elements = used_elements(access, address, DEPTH);
	else
		site->used_elements = all_elements(stored) & ~kept_elements(stored, address, DEPTH);
}
