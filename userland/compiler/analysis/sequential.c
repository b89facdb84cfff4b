// SPDX-License-Identifier: MIT
#include "compiler/analysis/sequential.h"

#include "compiler/analysis/address.h"

bool is_plain_shared_access(LLVMValueRef instruction)
{
	return ir_address(instruction) && !ir_is_ordered(instruction) &&
	       ir_base_space(ir_address(instruction)) != SPACE_PRIVATE;
}

/* What each trip adds to @value: 0 if that is not a constant. */
static int64_t step_of(const struct loop *loop, LLVMValueRef value)
{
	LLVMValueRef next;

	if (!loop_carries(loop, value))
		return 0;
	next = ir_incoming(value, loop->latch);
	if (ir_opcode(next) == LLVMGetElementPtr) {
		struct address address = address_parse(next, true);

		return address.base == value && !address.term_count ? address.offset : 0;
	}
	if (ir_opcode(next) != LLVMAdd || LLVMGetOperand(next, 0) != value ||
	    !LLVMIsAConstantInt(LLVMGetOperand(next, 1)))
		return 0;
	return LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1));
}

int64_t bytes_per_trip(const struct loop *loop, LLVMValueRef access)
{
	struct address address = address_parse(ir_address(access), true);
	uint64_t bytes = step_of(loop, address.base);

	if (!bytes && loop_defines(loop, address.base))
		return 0;
	for (unsigned int i = 0; i < address.term_count; i++) {
		uint64_t step = step_of(loop, address.terms[i].value);

		if (!step && loop_defines(loop, address.terms[i].value))
			return 0;
		bytes += step * (uint64_t)address.terms[i].scale;
	}
	return (int64_t)bytes;
}

bool is_sequential_access(const struct shapes *shapes, const struct loop *loop, LLVMValueRef access)
{
	return loop->parent && is_plain_shared_access(access) &&
	       shape_scatters(shape_of(shapes, ir_address(access)), ir_access_bytes(access)) &&
	       bytes_per_trip(loop, access);
}
