// SPDX-License-Identifier: MIT
/*
 * SPIR-V to SPIR-V: specialise a module, and bring it down to what llvm-spirv 15 reads. That release
 * aborts on several instructions of SPIR-V 1.0 to 1.4 and on hints that newer producers add.
 *
 * This runs before the validator too, so no operand is trusted here.
 */
#include "compiler/frontend/spirv/rewrite.h"

#include <stdio.h>
#include <string.h>

#include "compiler/frontend/spirv/rewriter.h"

#define NEWEST_READABLE_VERSION 0x10400
#define MAX_COMPONENTS 16
#define UNDEFINED_COMPONENT UINT32_MAX
/* Volatile, Aligned and Nontemporal. The other bits bring ids as operands. */
#define PLAIN_MEMORY_OPERANDS ((SpvMemoryAccessNontemporalMask << 1) - 1u)

/* Extensions that change no result, or add nothing that the translator needs to be told of. */
static const char *const hint_extensions[] = {
	"SPV_EXT_optnone",
	"SPV_EXT_relaxed_printf_string_address_space",
	"SPV_EXT_shader_atomic_float16_add",
	"SPV_INTEL_cache_controls",
	"SPV_INTEL_fp_max_error",
	"SPV_INTEL_global_variable_decorations",
	"SPV_INTEL_global_variable_host_access",
	"SPV_INTEL_maximum_registers",
	"SPV_INTEL_memory_access_aliasing",
	"SPV_KHR_non_semantic_info",
	"SPV_GOOGLE_decorate_string",
	"SPV_GOOGLE_hlsl_functionality1",
	NULL,
};

enum {
	CAPABILITY_FP_MAX_ERROR = 6169,
	DECORATION_FP_MAX_ERROR = 6170,
	CAPABILITY_HOST_ACCESS_DRAFT = 6146,
	CAPABILITY_HOST_ACCESS = 6187,
	CAPABILITY_CACHE_CONTROLS = 6441,
	DECORATION_CACHE_CONTROL_LOAD = 6442,
	DECORATION_CACHE_CONTROL_STORE = 6443,
	CAPABILITY_REGISTER_LIMITS = 6460,
	MODE_MAXIMUM_REGISTERS = 6461,
	MODE_NAMED_MAXIMUM_REGISTERS = 6463,
};

static GBytes *specialisation(const struct rewriter *r, uint32_t id)
{
	return g_hash_table_lookup(r->specialised, GUINT_TO_POINTER(id));
}

static uint64_t value_of(GBytes *bytes)
{
	uint64_t value = 0;
	size_t size;
	const void *data = g_bytes_get_data(bytes, &size);

	memcpy(&value, data, MIN(size, sizeof(value)));
	return value;
}

static uint32_t constant_value(const struct rewriter *r, uint32_t id)
{
	GBytes *value = specialisation(r, id);

	return value ? value_of(value) : spirv_operand(spirv_definition(r, id), 3);
}

/* Whether an OpExtInstImport names a set that only holds debugging information. */
static bool is_debug_set(const spirv_word *import)
{
	const char *name = spirv_string(import, 2);

	return g_str_has_prefix(name, "NonSemantic.") || !strcmp(name, "SPIRV.debug") ||
	       g_str_has_prefix(name, "OpenCL.DebugInfo") || !strcmp(name, "DebugInfo");
}

bool spirv_is_hint(const struct rewriter *r, const spirv_word *instruction)
{
	uint32_t which = spirv_operand(instruction, 2);

	switch (spirv_opcode(instruction)) {
	case SpvOpNop:
	case SpvOpLine:
	case SpvOpNoLine:
	case SpvOpSourceContinued:
	case SpvOpModuleProcessed:
	case SpvOpDecorateId:
	case SpvOpDecorateString:
	case SpvOpMemberDecorateString:
	case SpvOpAliasDomainDeclINTEL:
	case SpvOpAliasScopeDeclINTEL:
	case SpvOpAliasScopeListDeclINTEL:
		return true;
	case SpvOpCapability:
		which = spirv_operand(instruction, 1);
		return which == CAPABILITY_FP_MAX_ERROR || which == CAPABILITY_HOST_ACCESS_DRAFT ||
		       which == CAPABILITY_HOST_ACCESS || which == CAPABILITY_CACHE_CONTROLS ||
		       which == CAPABILITY_REGISTER_LIMITS ||
		       which == SpvCapabilityMemoryAccessAliasingINTEL;
	case SpvOpExtension:
		return g_strv_contains(hint_extensions, spirv_string(instruction, 1));
	case SpvOpExtInstImport:
		return is_debug_set(instruction);
	case SpvOpExtInst:
		return is_debug_set(spirv_definition(r, spirv_operand(instruction, 3)));
	case SpvOpDecorate:
		return which == DECORATION_FP_MAX_ERROR || which == DECORATION_HOST_ACCESS ||
		       which == DECORATION_HOST_ACCESS_DRAFT ||
		       which == DECORATION_CACHE_CONTROL_LOAD ||
		       which == DECORATION_CACHE_CONTROL_STORE;
	case SpvOpExecutionMode:
		return which >= MODE_MAXIMUM_REGISTERS && which <= MODE_NAMED_MAXIMUM_REGISTERS;
	case SpvOpExecutionModeId:
		return which != SpvExecutionModeLocalSizeId;
	default:
		return false;
	}
}

/* Copy @instruction, less the scopes of aliasing, which end the memory operands of an access. */
static void keep(struct rewriter *r, const spirv_word *instruction)
{
	GArray *section = r->sections[r->section];
	const uint32_t scopes =
		SpvMemoryAccessAliasScopeINTELMaskMask | SpvMemoryAccessNoAliasINTELMaskMask;
	SpvOp opcode = spirv_opcode(instruction);
	uint32_t at = opcode == SpvOpStore || opcode == SpvOpCopyMemory	    ? 3 :
		      opcode == SpvOpLoad || opcode == SpvOpCopyMemorySized ? 4 :
									      0;
	uint32_t mask = at ? spirv_operand(instruction, at) : 0, operands[5];

	if (spirv_is_hint(r, instruction))
		return;
	if (!(mask & scopes)) {
		g_array_append_vals(section, instruction, spirv_length(instruction));
		return;
	}
	for (uint32_t i = 0; i <= at; i++)
		operands[i] = spirv_operand(instruction, i + 1);
	operands[at - 1] = mask & PLAIN_MEMORY_OPERANDS;
	spirv_emit(section, opcode, operands, at + !!(mask & SpvMemoryAccessAlignedMask));
}

/* Return false if @type is not an integer, a float or a boolean. */
static bool emit_scalar_constant(struct rewriter *r, uint32_t type, uint32_t id, uint64_t value)
{
	const spirv_word *scalar = spirv_definition(r, type);

	if (spirv_opcode(scalar) == SpvOpTypeBool)
		EMIT(r, SECTION_GLOBALS, value ? SpvOpConstantTrue : SpvOpConstantFalse, type, id);
	else if (spirv_opcode(scalar) != SpvOpTypeInt && spirv_opcode(scalar) != SpvOpTypeFloat)
		return false;
	else if (spirv_operand(scalar, 2) > 32)
		EMIT(r, SECTION_GLOBALS, SpvOpConstant, type, id, value, value >> 32);
	else
		EMIT(r, SECTION_GLOBALS, SpvOpConstant, type, id, value);
	return true;
}

/* Call an imported function in place of an instruction with at most three @operands. */
static void defer(struct rewriter *r, const spirv_word *instruction, const uint32_t *operands,
		  const uint32_t *types, unsigned int count)
{
	/* Only a barrier has no operands, and it has no result. */
	uint32_t result_type = count ? spirv_operand(instruction, 1) : r->void_type;
	uint32_t result = count ? spirv_operand(instruction, 2) : r->next_id++;
	uint32_t function = r->next_id++;
	uint32_t signature[5] = { r->next_id++, result_type };
	uint32_t call[6] = { result_type, result, function };
	g_autofree char *name =
		g_strdup_printf(SPIRV_DEFERRED_PREFIX "%u.%u", spirv_opcode(instruction), result);

	spirv_emit_linkage(r, function, name, SpvLinkageTypeImport);
	EMIT(r, SECTION_DECLARATIONS, SpvOpFunction, result_type, function,
	     SpvFunctionControlMaskNone, signature[0]);
	for (unsigned int i = 0; i < count; i++) {
		signature[2 + i] = types[i];
		call[3 + i] = operands[i];
		EMIT(r, SECTION_DECLARATIONS, SpvOpFunctionParameter, types[i], r->next_id);
		r->next_id++;
	}
	spirv_emit(r->sections[SECTION_DECLARATIONS], SpvOpFunctionEnd, NULL, 0);
	spirv_emit(r->sections[SECTION_GLOBALS], SpvOpTypeFunction, signature, 2 + count);
	spirv_emit(r->sections[SECTION_FUNCTIONS], SpvOpFunctionCall, call, 3 + count);
}

static void rewrite_deferred(struct rewriter *r, const spirv_word *instruction, unsigned int count)
{
	uint32_t operands[3] = { 0 }, types[3] = { 0 };

	for (unsigned int i = 0; i < count; i++) {
		operands[i] = spirv_operand(instruction, 3 + i);
		types[i] = spirv_type_of(r, operands[i]);
	}
	/* LLVM's pointers have no element type, so its size travels as a pointer to the next one. */
	if (spirv_opcode(instruction) == SpvOpPtrDiff) {
		uint32_t one = r->next_id++;

		operands[2] = r->next_id++;
		types[2] = types[1];
		emit_scalar_constant(r, spirv_operand(instruction, 1), one, 1);
		EMIT(r, SECTION_FUNCTIONS, SpvOpPtrAccessChain, types[2], operands[2], operands[1],
		     one);
	}
	defer(r, instruction, operands, types, count);
}

/* The memory operands from word @at on are the target's, and since 1.4 maybe then the source's. */
static void merge_memory_operands(const spirv_word *instruction, uint32_t at, uint32_t *flags,
				  uint32_t *alignment)
{
	*flags = SpvMemoryAccessAlignedMask;
	*alignment = at < spirv_length(instruction) ? UINT32_MAX : 1;
	for (int side = 0; side < 2 && at < spirv_length(instruction); side++) {
		uint32_t mask = instruction[at++];
		uint32_t bytes =
			mask & SpvMemoryAccessAlignedMask ? spirv_operand(instruction, at++) : 1;

		*flags |= mask & SpvMemoryAccessVolatileMask;
		*alignment = MIN(*alignment, bytes);
		if (mask & ~PLAIN_MEMORY_OPERANDS)
			break;
	}
}

static void rewrite_copy(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t to = spirv_operand(instruction, 1), from = spirv_operand(instruction, 2);
	uint32_t flags, alignment, value;

	if (spirv_opcode(instruction) == SpvOpCopyMemorySized) {
		merge_memory_operands(instruction, 4, &flags, &alignment);
		EMIT(r, SECTION_FUNCTIONS, SpvOpCopyMemorySized, to, from,
		     spirv_operand(instruction, 3), flags, alignment);
		return;
	}
	merge_memory_operands(instruction, 3, &flags, &alignment);
	value = r->next_id++;
	EMIT(r, SECTION_FUNCTIONS, SpvOpLoad,
	     spirv_operand(spirv_definition(r, spirv_type_of(r, from)), 3), value, from, flags,
	     alignment);
	EMIT(r, SECTION_FUNCTIONS, SpvOpStore, to, value, flags, alignment);
}

/* The translator shuffles only vectors of one length: pad the shorter to that of the longer. */
static bool rewrite_shuffle(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t operands[4 + MAX_COMPONENTS], padding[4 + MAX_COMPONENTS];
	uint32_t count = spirv_length(instruction) - 1, lengths[2], shorter, longest;

	if (count < 4 || count > ARRAY_SIZE(operands))
		return false;
	memcpy(operands, instruction + 1, count * sizeof(*operands));
	for (int i = 0; i < 2; i++)
		lengths[i] =
			spirv_operand(spirv_definition(r, spirv_type_of(r, operands[2 + i])), 3);
	shorter = lengths[1] < lengths[0];
	longest = lengths[!shorter];
	if (lengths[0] == lengths[1] || !lengths[shorter] || longest > MAX_COMPONENTS)
		return false;

	padding[0] = spirv_type_of(r, operands[2 + !shorter]);
	padding[1] = r->next_id++;
	padding[2] = padding[3] = operands[2 + shorter];
	for (uint32_t i = 0; i < longest; i++)
		padding[4 + i] = i % lengths[shorter];
	spirv_emit(r->sections[SECTION_FUNCTIONS], SpvOpVectorShuffle, padding, 4 + longest);

	operands[2 + shorter] = padding[1];
	for (uint32_t i = 4; i < count; i++)
		if (operands[i] >= lengths[0] && operands[i] != UNDEFINED_COMPONENT)
			operands[i] += longest - lengths[0];
	spirv_emit(r->sections[SECTION_FUNCTIONS], SpvOpVectorShuffle, operands, count);
	return true;
}

/* The translator constructs only from constants. A vector's parts may be shorter vectors. */
static void rewrite_construct(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t type = spirv_operand(instruction, 1), whole = r->next_id++, index = 0;
	bool is_vector = spirv_opcode(spirv_definition(r, type)) == SpvOpTypeVector;

	EMIT(r, SECTION_GLOBALS, SpvOpUndef, type, whole);
	for (uint32_t i = 3; i < spirv_length(instruction); i++) {
		const spirv_word *part_type = spirv_definition(r, spirv_type_of(r, instruction[i]));
		bool spread = is_vector && spirv_opcode(part_type) == SpvOpTypeVector;
		uint32_t count = spread ? MIN(spirv_operand(part_type, 3), MAX_COMPONENTS) : 1;

		for (uint32_t j = 0; j < count; j++) {
			bool last = i == spirv_length(instruction) - 1 && j == count - 1;
			uint32_t member = spread ? r->next_id++ : instruction[i];
			uint32_t filled = last ? instruction[2] : r->next_id++;

			if (spread)
				EMIT(r, r->section, SpvOpCompositeExtract,
				     spirv_operand(part_type, 2), member, instruction[i], j);
			EMIT(r, r->section, SpvOpCompositeInsert, type, filled, member, whole,
			     index);
			whole = filled;
			index++;
		}
	}
}

/* @id if it is a constant, and otherwise a new one of @value. */
static uint32_t constant_or(struct rewriter *r, uint32_t id, uint32_t value)
{
	SpvOp opcode = spirv_opcode(spirv_definition(r, id));

	if (opcode == SpvOpConstant || opcode == SpvOpConstantNull ||
	    !emit_scalar_constant(r, spirv_type_of(r, id), r->next_id, value))
		return id;
	return r->next_id++;
}

/* Unoptimised SYCL computes a barrier's scope and semantics. The strongest serve for any. */
static void rewrite_barrier(struct rewriter *r, const spirv_word *instruction)
{
	const uint32_t strongest = SpvMemorySemanticsSequentiallyConsistentMask |
				   SpvMemorySemanticsWorkgroupMemoryMask |
				   SpvMemorySemanticsCrossWorkgroupMemoryMask;
	bool is_control = spirv_opcode(instruction) == SpvOpControlBarrier;
	uint32_t operands[] = {
		spirv_operand(instruction, 1),
		constant_or(r, spirv_operand(instruction, 1 + is_control), SpvScopeCrossDevice),
		constant_or(r, spirv_operand(instruction, 2 + is_control), strongest),
	};

	if (is_control && constant_value(r, operands[0]) == SpvScopeDevice)
		defer(r, instruction, NULL, NULL, 0);
	else
		spirv_emit(r->sections[r->section], spirv_opcode(instruction),
			   operands + !is_control, 2 + is_control);
}

/*
 * A builtin variable passes through the translator as a plain import, and a variable that the host
 * knows by another name is linked under that one. Return whether this replaces @instruction, an
 * OpName or OpDecorate.
 */
static bool rename_variable(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t id = spirv_operand(instruction, 1);
	const spirv_word *cause = g_hash_table_lookup(r->renamed, GUINT_TO_POINTER(id));
	const spirv_word *variable = spirv_definition(r, id);
	g_autofree char *name = NULL;

	if (!cause || spirv_opcode(variable) != SpvOpVariable)
		return false;
	if (instruction != cause)
		return spirv_opcode(instruction) == SpvOpName ||
		       spirv_operand(instruction, 2) == SpvDecorationLinkageAttributes;
	if (cause[2] == SpvDecorationBuiltIn)
		name = g_strdup_printf(SPIRV_BUILTIN_PREFIX "%u.%u", spirv_operand(cause, 3), id);
	/* A definition has an initialiser. */
	spirv_emit_linkage(r, id, name ?: spirv_string(cause, 4),
			   spirv_operand(variable, 4) ? SpvLinkageTypeExport :
							SpvLinkageTypeImport);
	return true;
}

/* Return false if @instruction stays as it is. */
static bool replace(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t type = spirv_operand(instruction, 1), id = spirv_operand(instruction, 2);
	unsigned int deferred = spirv_deferred_operands(spirv_opcode(instruction));
	const spirv_word *sampled;

	switch (spirv_opcode(instruction)) {
	/* Their one instruction is deferred. */
	case SpvOpCapability:
		return spirv_operand(instruction, 1) == SpvCapabilityShaderClockKHR;
	case SpvOpExtension:
		return !strcmp(spirv_string(instruction, 1), "SPV_KHR_shader_clock");
	case SpvOpName:
	case SpvOpDecorate:
		return rename_variable(r, instruction);
	case SpvOpConstantNull:
		return emit_scalar_constant(r, type, id, 0);
	case SpvOpSpecConstant:
	case SpvOpSpecConstantTrue:
	case SpvOpSpecConstantFalse:
		return specialisation(r, id) &&
		       emit_scalar_constant(r, type, id, value_of(specialisation(r, id)));
	case SpvOpExecutionModeId:
		if (id != SpvExecutionModeLocalSizeId)
			return false;
		EMIT(r, r->section, SpvOpExecutionMode, spirv_operand(instruction, 1),
		     SpvExecutionModeLocalSize, constant_value(r, spirv_operand(instruction, 3)),
		     constant_value(r, spirv_operand(instruction, 4)),
		     constant_value(r, spirv_operand(instruction, 5)));
		return true;
	case SpvOpControlBarrier:
	case SpvOpMemoryBarrier:
		rewrite_barrier(r, instruction);
		return true;
	case SpvOpCopyMemory:
	case SpvOpCopyMemorySized:
		rewrite_copy(r, instruction);
		return true;
	case SpvOpCompositeConstruct:
		if (spirv_length(instruction) <= 3)
			return false;
		rewrite_construct(r, instruction);
		return true;
	case SpvOpVectorShuffle:
		return rewrite_shuffle(r, instruction);
	case SpvOpImage:
		sampled = spirv_definition(r, spirv_operand(instruction, 3));
		if (spirv_opcode(sampled) != SpvOpSampledImage)
			return false;
		EMIT(r, r->section, SpvOpCopyObject, type, id, spirv_operand(sampled, 3));
		return true;
	default:
		if (deferred)
			rewrite_deferred(r, instruction, deferred);
		return deferred;
	}
}

static void rewrite_instruction(struct rewriter *r, const spirv_word *instruction)
{
	if (!replace(r, instruction))
		keep(r, instruction);
}

static void keep_essential(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t type = spirv_operand(instruction, 1), id = spirv_operand(instruction, 2);

	switch (spirv_opcode(instruction)) {
	case SpvOpLoopMerge:
	case SpvOpSelectionMerge:
	case SpvOpLoopControlINTEL:
		break;
	case SpvOpConstantFunctionPointerINTEL:
		/* The validator does not let it name a function that comes later, as all do. */
		EMIT(r, r->section, SpvOpUndef, type, id);
		break;
	case SpvOpConstantNull:
		/* Nor does it take one as the number of a field, as LLVM's back end writes 0. */
		if (!emit_scalar_constant(r, type, id, 0))
			keep(r, instruction);
		break;
	default:
		keep(r, instruction);
	}
}

GBytes *spirv_essentials(const void *bytes, size_t size)
{
	return spirv_transform(bytes, size, NULL, UINT32_MAX, keep_essential);
}

GBytes *spirv_rewrite(const void *bytes, size_t size, GHashTable *values)
{
	return spirv_transform(bytes, size, values, NEWEST_READABLE_VERSION, rewrite_instruction);
}
