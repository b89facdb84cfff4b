// SPDX-License-Identifier: MIT
/*
 * A value is copied when it is first met, after its operands. A phi gets its operands later, which
 * breaks every cycle. Instructions whose types stay only have their operands replaced.
 */
#include "compiler/ir/remap.h"

#include <string.h>

struct remapper {
	LLVMTypeRef (*map)(LLVMTypeRef type);
	LLVMBuilderRef b;
	/* From each type that was seen, and each value that was copied, to what replaces it. */
	GHashTable *types, *values;
};

static LLVMTypeRef with_parts(LLVMTypeRef type, LLVMTypeRef *parts, unsigned int count)
{
	switch (LLVMGetTypeKind(type)) {
	case LLVMFunctionTypeKind:
		return LLVMFunctionType(parts[0], parts + 1, count - 1, LLVMIsFunctionVarArg(type));
	case LLVMStructTypeKind:
		return LLVMStructTypeInContext(ir_context, parts, count, LLVMIsPackedStruct(type));
	case LLVMArrayTypeKind:
		return LLVMArrayType2(parts[0], LLVMGetArrayLength2(type));
	default:
		return LLVMVectorType(parts[0], LLVMGetVectorSize(type));
	}
}

static LLVMTypeRef map_type(struct remapper *r, LLVMTypeRef type)
{
	LLVMTypeRef result = g_hash_table_lookup(r->types, type);
	unsigned int count = LLVMGetNumContainedTypes(type);
	g_autofree LLVMTypeRef *parts = NULL;
	bool changed = false;

	if (result)
		return result;
	if (!count || ir_is(type, LLVMTargetExtTypeKind))
		return r->map(type);
	parts = g_new(LLVMTypeRef, count);
	LLVMGetSubtypes(type, parts);
	for (unsigned int i = 0; i < count; i++) {
		changed |= map_type(r, parts[i]) != parts[i];
		parts[i] = map_type(r, parts[i]);
	}
	result = changed ? with_parts(type, parts, count) : type;
	g_hash_table_insert(r->types, type, result);
	return result;
}

static bool changes(struct remapper *r, LLVMTypeRef type)
{
	return type && map_type(r, type) != type;
}

/* The type that an instruction or a constant expression names besides its own, or NULL. */
static LLVMTypeRef named_type(LLVMValueRef value)
{
	switch (ir_operator(value)) {
	case LLVMAlloca:
		return LLVMGetAllocatedType(value);
	case LLVMGetElementPtr:
		return LLVMGetGEPSourceElementType(value);
	case LLVMCall:
		return LLVMGetCalledFunctionType(value);
	default:
		return NULL;
	}
}

/* The C interface takes one index at a time. With a @member this inserts, and otherwise extracts. */
static LLVMValueRef access_member(LLVMBuilderRef b, LLVMValueRef aggregate, LLVMValueRef member,
				  const unsigned int *indices, unsigned int count)
{
	LLVMValueRef inner;

	if (count == 1 && member)
		return IR(b, InsertValue, aggregate, member, *indices);
	inner = IR(b, ExtractValue, aggregate, *indices);
	if (count > 1)
		inner = access_member(b, inner, member, indices + 1, count - 1);
	return member ? IR(b, InsertValue, aggregate, inner, *indices) : inner;
}

static LLVMValueRef mask_of(LLVMValueRef shuffle)
{
	LLVMValueRef elements[ir_length(shuffle)];

	for (unsigned int i = 0; i < ir_length(shuffle); i++)
		elements[i] = ir_i32(MAX(LLVMGetMaskValue(shuffle, i), 0));
	return LLVMConstVector(elements, ir_length(shuffle));
}

/* Build an instruction or a constant expression like @old, with new types and the operands @in. */
static LLVMValueRef build_like(struct remapper *r, LLVMValueRef old, LLVMValueRef *in)
{
	LLVMTypeRef type = map_type(r, LLVMTypeOf(old));
	LLVMTypeRef named = named_type(old) ? map_type(r, named_type(old)) : NULL;
	unsigned int last = LLVMGetNumOperands(old) - 1;
	LLVMBuilderRef b = r->b;

	switch (ir_operator(old)) {
	case LLVMAlloca:
		return IR(b, ArrayAlloca, named, in[0]);
	case LLVMGetElementPtr:
		return LLVMBuildGEPWithNoWrapFlags(b, named, in[0], in + 1, last, "",
						   LLVMGEPGetNoWrapFlags(old));
	case LLVMCall:
		return IR(b, Call2, named, in[last], in, last);
	case LLVMLoad:
		return IR(b, Load2, type, in[0]);
	case LLVMAtomicRMW:
		return LLVMBuildAtomicRMW(b, LLVMGetAtomicRMWBinOp(old), in[0], in[1],
					  ir_ordering(old), false);
	case LLVMAtomicCmpXchg:
		return LLVMBuildAtomicCmpXchg(b, in[0], in[1], in[2], ir_ordering(old),
					      ir_ordering(old), false);
	case LLVMPHI:
		return IR(b, Phi, type);
	case LLVMSelect:
		return IR(b, Select, in[0], in[1], in[2]);
	case LLVMFreeze:
		return IR(b, Freeze, in[0]);
	case LLVMExtractValue:
	case LLVMInsertValue:
		return access_member(b, in[0], last ? in[1] : NULL, LLVMGetIndices(old),
				     LLVMGetNumIndices(old));
	case LLVMExtractElement:
		return IR(b, ExtractElement, in[0], in[1]);
	case LLVMInsertElement:
		return IR(b, InsertElement, in[0], in[1], in[2]);
	case LLVMShuffleVector:
		return IR(b, ShuffleVector, in[0], in[1], mask_of(old));
	default:
		return last ? IR(b, BinOp, ir_operator(old), in[0], in[1]) :
			      IR(b, Cast, ir_operator(old), in[0], type);
	}
}

static LLVMValueRef map_value(struct remapper *r, LLVMValueRef value);

static LLVMValueRef map_constant(struct remapper *r, LLVMValueRef constant)
{
	LLVMTypeRef type = map_type(r, LLVMTypeOf(constant));
	unsigned int count = LLVMGetNumOperands(constant);
	g_autofree LLVMValueRef *parts = g_new(LLVMValueRef, count);
	bool changed = type != LLVMTypeOf(constant) || changes(r, named_type(constant));

	for (unsigned int i = 0; i < count; i++) {
		parts[i] = map_value(r, LLVMGetOperand(constant, i));
		changed |= parts[i] != LLVMGetOperand(constant, i);
	}
	/* Null is null in every address space. LLVM does not know that, and would keep the cast. */
	if (ir_operator(constant) == LLVMAddrSpaceCast && changed && LLVMIsNull(parts[0]))
		return LLVMConstNull(type);
	if (!changed)
		return constant;
	if (LLVMIsAConstantExpr(constant))
		return build_like(r, constant, parts);
	if (LLVMIsUndef(constant))
		return LLVMIsPoison(constant) ? LLVMGetPoison(type) : LLVMGetUndef(type);
	if (LLVMIsAConstantStruct(constant))
		return LLVMConstNamedStruct(type, parts, count);
	if (LLVMIsAConstantArray(constant))
		return LLVMConstArray2(LLVMGetElementType(type), parts, count);
	return count ? LLVMConstVector(parts, count) : LLVMConstNull(type);
}

static void map_attributes(struct remapper *r, LLVMValueRef to, LLVMValueRef from)
{
	bool is_call = LLVMIsACallInst(from);
	int last = (int)(is_call ? LLVMGetNumArgOperands(from) : LLVMCountParams(from));

	for (int index = LLVMAttributeFunctionIndex; index <= last; index++) {
		unsigned int count = is_call ? LLVMGetCallSiteAttributeCount(from, index) :
					       LLVMGetAttributeCountAtIndex(from, index);
		LLVMAttributeRef all[count + 1];

		(is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(from, index, all);
		for (unsigned int i = 0; i < count; i++) {
			if (LLVMIsTypeAttribute(all[i]))
				all[i] = LLVMCreateTypeAttribute(
					ir_context, LLVMGetEnumAttributeKind(all[i]),
					map_type(r, LLVMGetTypeAttributeValue(all[i])));
			else if (to == from)
				continue;
			(is_call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index,
										       all[i]);
		}
	}
}

static void copy_details(LLVMValueRef to, LLVMValueRef from)
{
	ir_take_identity(to, from);
	ir_copy_fast_math(to, from);
	if (LLVMIsACallInst(from))
		LLVMSetInstructionCallConv(to, LLVMGetInstructionCallConv(from));
	if (ir_address(from) || LLVMIsAAllocaInst(from))
		LLVMSetAlignment(to, LLVMGetAlignment(from));
	if (ir_address(from))
		LLVMSetVolatile(to, LLVMGetVolatile(from));
	if (ir_ordering(from) != LLVMAtomicOrderingNotAtomic) {
		ir_set_ordering(to, ir_ordering(from));
		LLVMSetAtomicSingleThread(to, LLVMIsAtomicSingleThread(from));
	}
}

static LLVMValueRef map_instruction(struct remapper *r, LLVMValueRef old)
{
	int count = LLVMIsAPHINode(old) ? 0 : LLVMGetNumOperands(old);
	g_autofree LLVMValueRef *operands = NULL;
	LLVMValueRef before, copy;

	/* A cast within one address space is not valid, and the builder leaves it out. */
	if (!changes(r, LLVMTypeOf(old)) && !changes(r, named_type(old)) &&
	    !(LLVMIsAAddrSpaceCastInst(old) && changes(r, LLVMTypeOf(LLVMGetOperand(old, 0)))))
		return old;
	operands = g_new(LLVMValueRef, count + 1);
	for (int i = 0; i < count; i++)
		operands[i] = map_value(r, LLVMGetOperand(old, i));
	before = LLVMGetPreviousInstruction(old);
	LLVMPositionBuilderBefore(r->b, old);
	copy = build_like(r, old, operands);
	if (LLVMGetPreviousInstruction(old) != before)
		copy_details(copy, old);
	return copy;
}

static LLVMValueRef map_value(struct remapper *r, LLVMValueRef value)
{
	LLVMValueRef result = g_hash_table_lookup(r->values, value);

	if (result)
		return result;
	if (LLVMIsAInstruction(value))
		result = map_instruction(r, value);
	else if (LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value))
		result = map_constant(r, value);
	else
		return value;
	if (result != value || LLVMIsAConstantExpr(value))
		g_hash_table_insert(r->values, value, result);
	return result;
}

static void map_body(struct remapper *r, LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);

	for_each_pointer(LLVMValueRef, old, instructions) {
		LLVMValueRef copy = map_value(r, old);

		for (int op = 0; op < LLVMGetNumOperands(old); op++) {
			LLVMValueRef operand = map_value(r, LLVMGetOperand(old, op));

			if (copy == old)
				LLVMSetOperand(old, op, operand);
			else if (LLVMIsAPHINode(old))
				ir_add_incoming(copy, operand, LLVMGetIncomingBlock(old, op));
		}
		if (LLVMIsACallInst(old))
			map_attributes(r, copy, old);
	}
	for_each_pointer(LLVMValueRef, old, instructions)
		if (g_hash_table_remove(r->values, old))
			ir_replace(old, LLVMGetPoison(LLVMTypeOf(old)));
}

/* An intrinsic's name spells the address space of each pointer that it is overloaded on. */
static char *map_intrinsic_name(struct remapper *r, const char *name)
{
	g_auto(GStrv) words = g_strsplit(name, ".", 0);

	for (char **word = words; *word; word++) {
		char *space = strrchr(*word, 'p');

		if (space && g_ascii_isdigit(space[1]) && !space[2])
			space[1] = (char)('0' + LLVMGetPointerAddressSpace(
							map_type(r, ir_pointer(space[1] - '0'))));
	}
	return g_strjoinv(".", words);
}

static LLVMValueRef copy_function(struct remapper *r, LLVMValueRef old)
{
	LLVMTypeRef type = map_type(r, LLVMGlobalGetValueType(old));
	LLVMModuleRef module = LLVMGetGlobalParent(old);
	LLVMValueRef copy;

	if (LLVMGetIntrinsicID(old)) {
		g_autofree char *name = map_intrinsic_name(r, ir_name(old));

		ir_set_name(old, "");
		return LLVMGetNamedFunction(module, name) ?: LLVMAddFunction(module, name, type);
	}
	copy = LLVMAddFunction(module, "", type);
	ir_take_identity(copy, old);
	LLVMSetFunctionCallConv(copy, LLVMGetFunctionCallConv(old));
	map_attributes(r, copy, old);
	for (unsigned int i = 0; i < LLVMCountParams(old); i++) {
		ir_take_identity(LLVMGetParam(copy, i), LLVMGetParam(old, i));
		g_hash_table_insert(r->values, LLVMGetParam(old, i), LLVMGetParam(copy, i));
	}
	for_each_block(block, old) {
		LLVMRemoveBasicBlockFromParent(block);
		LLVMAppendExistingBasicBlock(copy, block);
	}
	return copy;
}

/* Copies go last. To keep the kernels' order, every definition after the first copy is copied too. */
static void choose_symbols(struct remapper *r, LLVMModuleRef module, GPtrArray *chosen)
{
	for_each_function(function, module) {
		if (changes(r, LLVMGlobalGetValueType(function)) ||
		    (chosen->len && !LLVMIsDeclaration(function)))
			g_ptr_array_add(chosen, function);
		else
			map_attributes(r, function, function);
	}
	for_each_global(variable, module)
		if (changes(r, LLVMGlobalGetValueType(variable)) ||
		    changes(r, LLVMTypeOf(variable)))
			g_ptr_array_add(chosen, variable);
}

static LLVMValueRef copy_symbol(struct remapper *r, LLVMValueRef old)
{
	if (LLVMIsAFunction(old))
		return copy_function(r, old);
	return ir_copy_variable(old, map_type(r, LLVMGlobalGetValueType(old)),
				LLVMGetPointerAddressSpace(map_type(r, LLVMTypeOf(old))));
}

void remap_types(LLVMModuleRef module, LLVMTypeRef (*map)(LLVMTypeRef type))
{
	g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) symbols = g_ptr_array_new();
	SCOPED_BUILDER(b);
	struct remapper r = { map, b, types, values };

	choose_symbols(&r, module, symbols);
	for_each_pointer(LLVMValueRef, old, symbols)
		g_hash_table_insert(values, old, copy_symbol(&r, old));
	for_each_global(variable, module)
		if (LLVMGetInitializer(variable))
			LLVMSetInitializer(map_value(&r, variable),
					   map_value(&r, LLVMGetInitializer(variable)));
	for_each_function(function, module)
		map_body(&r, function);
	for_each_pointer(LLVMValueRef, old, symbols) {
		/* Metadata and aliases may still refer to it. */
		LLVMReplaceAllUsesWith(old,
				       LLVMConstPointerCast(map_value(&r, old), LLVMTypeOf(old)));
		(LLVMIsAFunction(old) ? LLVMDeleteFunction : LLVMDeleteGlobal)(old);
	}
}
