// SPDX-License-Identifier: MIT
/*
 * Calls of routines. The wide form of a routine takes the wide forms of its vectors and a mask, puts
 * them in slots on its own stack, and runs the vectorised item function on those.
 */
#include "compiler/item.h"
#include "compiler/routine.h"
#include "compiler/vectoriser/internal.h"
#include "compiler/vectoriser/vectorise.h"

static void store_slot(LLVMBuilderRef b, LLVMValueRef slots, unsigned int slot, LLVMValueRef value)
{
	if (!ir_is(LLVMTypeOf(value), LLVMArrayTypeKind)) {
		ir_store(b, value, routine_row(b, slots, slot, 0), 4);
		return;
	}
	for (unsigned int i = 0; i < member_count(LLVMTypeOf(value)); i++)
		ir_store(b, LLVMBuildExtractValue(b, value, i, ""), routine_row(b, slots, slot, i),
			 4);
}

static LLVMValueRef load_slot(LLVMBuilderRef b, LLVMValueRef slots, unsigned int slot,
			      LLVMTypeRef type)
{
	LLVMValueRef wide = LLVMGetPoison(type);

	for (unsigned int i = 0; i < member_count(type); i++)
		wide = LLVMBuildInsertValue(
			b, wide,
			ir_load(b, LLVMGetElementType(type), routine_row(b, slots, slot, i), 4), i,
			"");
	return wide;
}

static void define_wide_routine(const struct vectoriser *v, LLVMValueRef routine, LLVMValueRef item)
{
	LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(routine));
	struct variant variant = { .function = ir_clone_function(item), .lanes = v->lanes };
	unsigned int count = LLVMCountParams(routine) - 1;
	LLVMValueRef arguments[ITEM_PARAMETERS], slots;
	SCOPED_BUILDER(b);

	vectorise(&variant, v->isa);
	LLVMSetLinkage(variant.function, LLVMInternalLinkage);
	LLVMSetLinkage(routine, LLVMInternalLinkage);

	LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(ir_context, routine, "entry"));
	slots = LLVMBuildAlloca(b, LLVMArrayType2(ir_int(8), (count + 3) * ROUTINE_SLOT_BYTES), "");
	LLVMSetAlignment(slots, CACHE_LINE_BYTES);
	for (unsigned int i = 0; i < count; i++)
		store_slot(b, slots, i, LLVMGetParam(routine, i));
	store_slot(b, slots, count + 1, LLVMGetParam(routine, count));
	for (unsigned int i = 0; i < ITEM_PARAMETERS; i++)
		arguments[i] = LLVMConstNull(LLVMTypeOf(LLVMGetParam(item, i)));
	arguments[ITEM_ARGUMENTS] = slots;
	arguments[ITEM_FRAME] = routine_row(b, slots, count + 2, 0);
	ir_call(b, variant.function, arguments, ITEM_PARAMETERS);
	if (ir_is(result, LLVMVoidTypeKind))
		LLVMBuildRetVoid(b);
	else
		LLVMBuildRet(b, load_slot(b, slots, count, result));
}

LLVMValueRef widen_routine_call(struct vectoriser *v, LLVMValueRef call, LLVMValueRef item)
{
	g_autofree char *name = g_strdup_printf("%s.x%u", ir_callee(call), v->lanes);
	LLVMValueRef routine = LLVMGetNamedFunction(LLVMGetGlobalParent(item), name);
	unsigned int count = LLVMGetNumArgOperands(call);
	bool has_result = is_aggregate(LLVMTypeOf(call));
	LLVMValueRef arguments[count + 1], wide;
	LLVMTypeRef types[count + 1];

	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef operand = LLVMGetOperand(call, i);

		if (is_aggregate(LLVMTypeOf(operand)))
			arguments[i] = wide_form(v, operand);
		else if (is_uniform(v, operand))
			arguments[i] = scalar_form(v, operand);
		else
			return replicate_in_a_loop(v, call);
	}
	arguments[count] =
		LLVMBuildSExt(v->b, mask_or_all(v, v->mask), wide_type(v, ir_int(32)), "");
	if (!routine) {
		for (unsigned int i = 0; i <= count; i++)
			types[i] = LLVMTypeOf(arguments[i]);
		routine = LLVMAddFunction(LLVMGetGlobalParent(item), name,
					  LLVMFunctionType(has_result ?
								   wide_type(v, LLVMTypeOf(call)) :
								   LLVMTypeOf(call),
							   types, count + 1, false));
		define_wide_routine(v, routine, item);
	}
	wide = ir_call(v->b, routine, arguments, count + 1);
	return has_result ? wide : NULL;
}
