// SPDX-License-Identifier: MIT
/*
 * guard_divisions: OpenCL lets x / 0 and INT_MIN / -1 have any value, where a processor may trap
 * and LLVM assumes that neither happens. So a divisor of 0 or -1 is replaced by 1, and a signed
 * quotient is then multiplied by the original divisor.
 *
 * Needs to run before any optimiser sees a division.
 * Leaves out safe constant divisors.
 */
#include "compiler/ir/pass.h"

static void guard_division(LLVMBuilderRef b, LLVMValueRef division)
{
	LLVMTypeRef type = LLVMTypeOf(division);
	LLVMOpcode opcode = ir_opcode(division);
	LLVMValueRef one = ir_constant(type, 1), divisor, unsafe, result;

	LLVMPositionBuilderBefore(b, division);
	divisor = IR(b, Freeze, LLVMGetOperand(division, 1));
	if (opcode == LLVMUDiv || opcode == LLVMURem)
		unsafe = IR(b, IsNull, divisor);
	else
		unsafe = IR(b, ICmp, LLVMIntULE, IR(b, Add, divisor, one), one);
	result = IR(b, BinOp, opcode, LLVMGetOperand(division, 0),
		    IR(b, Select, unsafe, one, divisor));
	if (opcode == LLVMSDiv)
		result = IR(b, Mul, result, IR(b, Select, unsafe, divisor, one));
	ir_replace(division, result);
}

static void guard_divisions(LLVMValueRef function)
{
	SCOPED_BUILDER(b);

	for_each_in_function(instruction, function)
		if (ir_may_trap(instruction))
			guard_division(b, instruction);
}

PASS(guard_divisions, FORM_SOURCE, .on_function = guard_divisions);
