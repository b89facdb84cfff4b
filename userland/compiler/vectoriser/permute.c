// SPDX-License-Identifier: MIT
/*
 * Moving values between lanes by indices that are not constant. LLVM has no instruction for that,
 * and finds x86's only in a vector that fills exactly one register.
 */
#include "compiler/vectoriser/internal.h"

#define REGISTER_WORDS 8

static LLVMValueRef define_one_by_one(LLVMModuleRef module, const char *name, LLVMTypeRef *types)
{
	LLVMValueRef function =
		LLVMAddFunction(module, name, LLVMFunctionType(types[0], types, 2, false));
	LLVMValueRef values = LLVMGetParam(function, 0), result = values;
	SCOPED_BUILDER(b);

	LLVMSetLinkage(function, LLVMInternalLinkage);
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "memory", 0);
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "willreturn", 0);
	LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(ir_context, function, ""));
	for (unsigned int i = 0; i < ir_element_count(types[0]); i++) {
		LLVMValueRef lane =
			LLVMBuildExtractElement(b, LLVMGetParam(function, 1), ir_i32(i), "");

		result = LLVMBuildInsertElement(
			b, result, LLVMBuildExtractElement(b, values, lane, ""), ir_i32(i), "");
	}
	LLVMBuildRet(b, result);
	return function;
}

/* In a function of its own: many copies in one block take LLVM minutes. */
static LLVMValueRef permute_one_by_one(const struct vectoriser *v, LLVMValueRef values,
				       LLVMValueRef sources)
{
	LLVMModuleRef module = LLVMGetGlobalParent(ir_function(v->b));
	LLVMTypeRef types[] = { LLVMTypeOf(values), LLVMTypeOf(sources) };
	g_autofree char *name = g_strdup_printf("permute.%ux%u", v->lanes,
						LLVMGetIntTypeWidth(ir_element_type(types[0])));
	LLVMValueRef function = LLVMGetNamedFunction(module, name), args[] = { values, sources };

	return ir_call(v->b, function ? function : define_one_by_one(module, name, types), args, 2);
}

LLVMValueRef permute_register(const struct vectoriser *v, LLVMValueRef words, LLVMValueRef sources)
{
	const char *name = ir_length(words) == REGISTER_WORDS ? "llvm.x86.avx2.permd" :
								"llvm.x86.avx512.permvar.si.512";
	LLVMValueRef operands[] = { words, sources };

	return ir_call(v->b, ir_intrinsic(v->b, name, NULL, 0), operands, 2);
}

/* Each register of the result takes its words from each register of @words in turn. */
static LLVMValueRef permute_words(const struct vectoriser *v, LLVMValueRef words,
				  LLVMValueRef sources)
{
	LLVMValueRef parts[MICA_MAX_LANES / REGISTER_WORDS];
	unsigned int count = v->lanes / REGISTER_WORDS;

	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef wanted = slice(v->b, sources, i * REGISTER_WORDS, REGISTER_WORDS);

		for (unsigned int first = 0; first < v->lanes; first += REGISTER_WORDS) {
			LLVMValueRef taken = permute_register(
				v, slice(v->b, words, first, REGISTER_WORDS), wanted);
			LLVMValueRef is_earlier =
				LLVMBuildICmp(v->b, LLVMIntSLT, wanted,
					      ir_constant(LLVMTypeOf(wanted), first), "");

			parts[i] = first ? LLVMBuildSelect(v->b, is_earlier, parts[i], taken, "") :
					   taken;
		}
	}
	return concatenate(v->b, parts, count);
}

LLVMValueRef permute_lanes(const struct vectoriser *v, LLVMValueRef values, LLVMValueRef sources)
{
	LLVMTypeRef type = LLVMTypeOf(values), words = LLVMTypeOf(sources);
	LLVMValueRef shift, low, high;

	if (v->isa < MICA_ISA_AVX2 || v->lanes < REGISTER_WORDS)
		return permute_one_by_one(v, values, sources);
	if (type == words)
		return permute_words(v, values, sources);

	shift = ir_constant(type, 32);
	low = LLVMBuildTrunc(v->b, values, words, "");
	high = LLVMBuildTrunc(v->b, LLVMBuildLShr(v->b, values, shift, ""), words, "");
	low = LLVMBuildZExt(v->b, permute_words(v, low, sources), type, "");
	high = LLVMBuildZExt(v->b, permute_words(v, high, sources), type, "");
	return LLVMBuildOr(v->b, LLVMBuildShl(v->b, high, shift, ""), low, "");
}
