// SPDX-License-Identifier: MIT
/*
 * ptx_infer_spaces: tell the optimiser which accesses are to shared memory. LLVM's inference casts
 * a null pointer to the space of whatever it is compared with or chosen against, where it is not
 * null. So nulls are hidden while it runs. The code generator infers again, so ptx_hide_nulls hides
 * them for good.
 *
 * Needs the entry points, with all inlined, and ptx_hide_nulls to come last.
 * Leaves out nulls that are neither compared nor chosen by a select or a phi.
 */
#include <string.h>

#include "compiler/target/ptx/internal.h"

/* Null, or another number as a generic pointer. */
static bool points_nowhere(LLVMValueRef value)
{
	return LLVMTypeOf(value) == ir_pointer(SPACE_PRIVATE) &&
	       (LLVMIsAConstantPointerNull(value) ||
		(LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMIntToPtr));
}

/* The assembler sees through this, and LLVM does not. */
static LLVMValueRef identity(void)
{
	static const char text[] = "mov.b64 $0, $1;", operands[] = "=l,l";
	LLVMTypeRef pointer = ir_pointer(SPACE_PRIVATE);

	return LLVMGetInlineAsm(LLVMFunctionType(pointer, &pointer, 1, false), text, strlen(text),
				operands, strlen(operands), false, false, LLVMInlineAsmDialectATT,
				false);
}

static void hide_nulls(LLVMBuilderRef b, LLVMValueRef user)
{
	if (!LLVMIsASelectInst(user) && !LLVMIsAPHINode(user) && !LLVMIsAICmpInst(user))
		return;
	for (int i = 0; i < LLVMGetNumOperands(user); i++) {
		LLVMValueRef value = LLVMGetOperand(user, i);

		if (!points_nowhere(value))
			continue;
		ir_position_after_phis(b, LLVMGetEntryBasicBlock(ir_function(b)));
		value = IR(b, Call2, LLVMGetInlineAsmFunctionType(identity()), identity(), &value,
			   1);
		LLVMSetOperand(user, i, value);
	}
}

static void reveal_nulls(LLVMValueRef function)
{
	for_each_instruction(call, LLVMGetEntryBasicBlock(function))
		if (LLVMIsACallInst(call) && LLVMGetCalledValue(call) == identity())
			ir_replace(call, LLVMGetOperand(call, 0));
}

static void infer_spaces(struct program *program)
{
	program_run_llvm(program, "function(infer-address-spaces)");
	for_each_function(function, program->module)
		if (!LLVMIsDeclaration(function))
			reveal_nulls(function);
}

PASS(ptx_infer_spaces, FORM_GROUPS, .on_instruction = hide_nulls, .on_program = infer_spaces);
PASS(ptx_hide_nulls, FORM_GROUPS, .on_instruction = hide_nulls);
