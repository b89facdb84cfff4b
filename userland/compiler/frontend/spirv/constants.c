// SPDX-License-Identifier: MIT
/* Constants, with the values that the application gave to those that can be specialised. */
#include <string.h>

#include "compiler/frontend/spirv/reader.h"

/* OpenCL C's bits of a sampler. Its addressing modes are in SPIR-V's order, from bit 1. */
#define SAMPLER_NORMALISED 0x1
#define SAMPLER_NEAREST 0x10
#define SAMPLER_LINEAR 0x20

/* Return false if @in keeps its own value. */
static bool specialise(struct reader *r, const struct instruction *in, uint64_t *value)
{
	const spirv_word *spec_id = spirv_decoration(r, in->id, SpvDecorationSpecId);
	GBytes *bytes = NULL;

	if (spec_id && in->opcode >= SpvOpSpecConstantTrue)
		bytes = g_hash_table_lookup(r->spec_values,
					    GUINT_TO_POINTER(spirv_word_at(r, spec_id, 3)));
	if (bytes)
		memcpy(value, g_bytes_get_data(bytes, NULL),
		       MIN(g_bytes_get_size(bytes), sizeof(*value)));
	return bytes;
}

static LLVMValueRef build_boolean(struct reader *r, const struct instruction *in)
{
	uint64_t value = 0;

	return ir_bool(specialise(r, in, &value) ? value != 0 : in->translation->variant);
}

LLVMValueRef spirv_number(struct reader *r, const struct instruction *in, uint32_t operand,
			  unsigned int bits)
{
	unsigned int count = (bits + 63) / 64;
	uint64_t value[count];

	memset(value, 0, sizeof(value));
	for (uint32_t i = 0; i < (bits + 31) / 32; i++)
		value[i / 2] |= (uint64_t)spirv_literal(r, in, operand + i) << i % 2 * 32;
	return LLVMConstIntOfArbitraryPrecision(ir_int(bits), count, value);
}

static LLVMValueRef build_number(struct reader *r, const struct instruction *in)
{
	unsigned int bits = spirv_element_bits(r, in->type);
	uint64_t value = 0;

	if (ir_is_aggregate(in->type))
		spirv_fail(r, "its result is not a scalar");
	if (specialise(r, in, &value))
		return LLVMConstBitCast(LLVMConstIntOfArbitraryPrecision(ir_int(bits), 1, &value),
					in->type);
	return LLVMConstBitCast(spirv_number(r, in, 0, bits), in->type);
}

static LLVMValueRef build_null(struct reader *r, const struct instruction *in)
{
	return LLVMConstNull(spirv_sized_type(r, in->words[1]));
}

static LLVMValueRef build_undefined(struct reader *r, const struct instruction *in)
{
	return LLVMGetUndef(spirv_sized_type(r, in->words[1]));
}

static LLVMValueRef build_sampler(struct reader *r, const struct instruction *in)
{
	uint32_t addressing = spirv_literal(r, in, 0);
	bool is_linear = spirv_literal(r, in, 2) == SpvSamplerFilterModeLinear;

	if (addressing > SpvSamplerAddressingModeRepeatMirrored)
		spirv_fail(r, "%u is not an addressing mode", addressing);
	return LLVMConstIntToPtr(ir_i64(addressing << 1 |
					(spirv_literal(r, in, 1) ? SAMPLER_NORMALISED : 0) |
					(is_linear ? SAMPLER_LINEAR : SAMPLER_NEAREST)),
				 in->type);
}

static LLVMValueRef build_function_pointer(struct reader *r, const struct instruction *in)
{
	if (!LLVMIsAFunction(in->args[0]))
		spirv_fail(r, "its operand is not a function");
	return LLVMConstPointerCast(in->args[0], in->type);
}

const struct translation spirv_constants[] = {
	{ SpvOpUndef, build_undefined, ".", 0, NULL },
	{ NewOpPoisonKHR, build_undefined, ".", 0, NULL },
	{ SpvOpConstantTrue, build_boolean, "B", true, NULL },
	{ SpvOpConstantFalse, build_boolean, "B", false, NULL },
	{ SpvOpConstant, build_number, "n", 0, NULL },
	{ SpvOpConstantComposite, spirv_build_composite, ".", 0, NULL },
	{ SpvOpConstantSampler, build_sampler, "p", 0, NULL },
	{ SpvOpConstantNull, build_null, ".", 0, NULL },
	{ SpvOpSpecConstantTrue, build_boolean, "B", true, NULL },
	{ SpvOpSpecConstantFalse, build_boolean, "B", false, NULL },
	{ SpvOpSpecConstant, build_number, "n", 0, NULL },
	{ SpvOpSpecConstantComposite, spirv_build_composite, ".", 0, NULL },
	{ NewOpConstantCompositeReplicateEXT, spirv_build_replicated, ".", 0, NULL },
	{ NewOpSpecConstantCompositeReplicateEXT, spirv_build_replicated, ".", 0, NULL },
	{ SpvOpConstantFunctionPointerINTEL, build_function_pointer, "pp", 0, NULL },
	{ 0 },
};
