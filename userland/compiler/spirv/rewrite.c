// SPDX-License-Identifier: MIT
/*
 * SPIR-V to SPIR-V: specialise a module, and bring it down to what llvm-spirv 15 reads. That release
 * aborts on several instructions of SPIR-V 1.0 to 1.4 and on hints that newer producers add.
 *
 * This runs before the validator too, so no operand is trusted here.
 */
#define SPV_ENABLE_UTILITY_CODE
#include "compiler/spirv/rewrite.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"

/* The header has only an inline definition. */
// NOLINTNEXTLINE(readability-redundant-declaration)
extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

#define NEWEST_READABLE_VERSION 0x10400
/* The specification's universal limit. */
#define MAX_ID_BOUND 0x3fffff
#define MAX_COMPONENTS 16
#define UNDEFINED_COMPONENT UINT32_MAX

/* The parts of a module that we add to, in its order. */
enum section {
	SECTION_ANNOTATIONS, /* and all that precedes them */
	SECTION_GLOBALS,
	SECTION_DECLARATIONS,
	SECTION_FUNCTIONS,
	SECTION_COUNT,
};

struct rewriter {
	const void *bytes;
	size_t size;
	void (*visit)(struct rewriter *r, const spirv_word *instruction);
	GHashTable *reached; /* the OpLabel of each block that is visited or queued */
	GArray *sections[SECTION_COUNT];
	enum section section; /* of the instruction at hand */
	const spirv_word **definitions; /* by id, for ids below input_bound */
	uint32_t input_bound;
	uint32_t next_id;
	GHashTable *values; /* SpecId to GBytes, or NULL */
	GHashTable *specialised; /* result id to the same GBytes */
};

/* Extensions that change no result, and the numbers that they add. */
static const char *const hint_extensions[] = {
	"SPV_EXT_optnone",
	"SPV_INTEL_cache_controls",
	"SPV_INTEL_fp_max_error",
	"SPV_INTEL_global_variable_host_access",
	"SPV_INTEL_maximum_registers",
	"SPV_KHR_non_semantic_info",
	"SPV_GOOGLE_decorate_string",
	"SPV_GOOGLE_hlsl_functionality1",
	NULL,
};

enum {
	CAPABILITY_FP_MAX_ERROR = 6169,
	DECORATION_FP_MAX_ERROR = 6170,
	CAPABILITY_HOST_ACCESS = 6187,
	DECORATION_HOST_ACCESS = 6188,
	CAPABILITY_CACHE_CONTROLS = 6441,
	DECORATION_CACHE_CONTROL_LOAD = 6442,
	DECORATION_CACHE_CONTROL_STORE = 6443,
	CAPABILITY_REGISTER_LIMITS = 6460,
	MODE_MAXIMUM_REGISTERS = 6461,
	MODE_NAMED_MAXIMUM_REGISTERS = 6463,
};

#define EMIT(rewriter, section, opcode, ...)                                     \
	emit((rewriter)->sections[section], opcode, (uint32_t[]){ __VA_ARGS__ }, \
	     ARRAY_SIZE(((uint32_t[]){ __VA_ARGS__ })))

static void emit(GArray *section, SpvOp opcode, const spirv_word *operands, uint32_t count)
{
	uint32_t first = (count + 1) << SpvWordCountShift | opcode;

	g_array_append_val(section, first);
	g_array_append_vals(section, operands, count);
}

/* Never NULL: an id without a definition gives an instruction without operands. */
static const spirv_word *definition(const struct rewriter *r, uint32_t id)
{
	static const spirv_word nothing = 1 << SpvWordCountShift | SpvOpNop;

	return id < r->input_bound && r->definitions[id] ? r->definitions[id] : &nothing;
}

static uint32_t type_of(const struct rewriter *r, uint32_t id)
{
	return spirv_operand(definition(r, id), 1);
}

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

	return value ? value_of(value) : spirv_operand(definition(r, id), 3);
}

static void survey(struct rewriter *r, const spirv_word *instruction)
{
	bool has_result, has_type;
	uint32_t id;

	SpvHasResultAndType(spirv_opcode(instruction), &has_result, &has_type);
	id = has_result ? spirv_operand(instruction, has_type ? 2 : 1) : 0;
	if (id && id < r->input_bound)
		r->definitions[id] = instruction;
	if (r->values && spirv_opcode(instruction) == SpvOpDecorate &&
	    spirv_length(instruction) == 4 && instruction[2] == SpvDecorationSpecId)
		g_hash_table_insert(
			r->specialised, GUINT_TO_POINTER(instruction[1]),
			g_hash_table_lookup(r->values, GUINT_TO_POINTER(instruction[3])));
}

/* Whether an OpExtInstImport names a set that only holds debugging information. */
static bool is_debug_set(const spirv_word *import)
{
	const char *name = spirv_string(import, 2);

	return g_str_has_prefix(name, "NonSemantic.") || !strcmp(name, "SPIRV.debug") ||
	       g_str_has_prefix(name, "OpenCL.DebugInfo") || !strcmp(name, "DebugInfo");
}

static bool is_hint(const struct rewriter *r, const spirv_word *instruction)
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
		return true;
	case SpvOpCapability:
		which = spirv_operand(instruction, 1);
		return which == CAPABILITY_FP_MAX_ERROR || which == CAPABILITY_HOST_ACCESS ||
		       which == CAPABILITY_CACHE_CONTROLS || which == CAPABILITY_REGISTER_LIMITS;
	case SpvOpExtension:
		return g_strv_contains(hint_extensions, spirv_string(instruction, 1));
	case SpvOpExtInstImport:
		return is_debug_set(instruction);
	case SpvOpExtInst:
		return is_debug_set(definition(r, spirv_operand(instruction, 3)));
	case SpvOpDecorate:
		return which == DECORATION_FP_MAX_ERROR || which == DECORATION_HOST_ACCESS ||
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

/* Return false if @type is not an integer, a float or a boolean. */
static bool emit_scalar_constant(struct rewriter *r, uint32_t type, uint32_t id, uint64_t value)
{
	const spirv_word *scalar = definition(r, type);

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
	uint32_t result_type = spirv_operand(instruction, 1);
	uint32_t result = spirv_operand(instruction, 2);
	uint32_t function = r->next_id++;
	uint32_t signature[5] = { r->next_id++, result_type };
	uint32_t call[6] = { result_type, result, function };
	uint32_t linkage[16] = { function, SpvDecorationLinkageAttributes };
	uint32_t length =
		3 + snprintf((char *)&linkage[2], sizeof(linkage) - 3 * sizeof(uint32_t),
			     SPIRV_DEFERRED_PREFIX "%u.%u", spirv_opcode(instruction), result) /
			    sizeof(uint32_t);

	linkage[length] = SpvLinkageTypeImport;
	emit(r->sections[SECTION_ANNOTATIONS], SpvOpDecorate, linkage, length + 1);

	EMIT(r, SECTION_DECLARATIONS, SpvOpFunction, result_type, function,
	     SpvFunctionControlMaskNone, signature[0]);
	for (unsigned int i = 0; i < count; i++) {
		signature[2 + i] = types[i];
		call[3 + i] = operands[i];
		EMIT(r, SECTION_DECLARATIONS, SpvOpFunctionParameter, types[i], r->next_id);
		r->next_id++;
	}
	emit(r->sections[SECTION_DECLARATIONS], SpvOpFunctionEnd, NULL, 0);
	emit(r->sections[SECTION_GLOBALS], SpvOpTypeFunction, signature, 2 + count);
	emit(r->sections[SECTION_FUNCTIONS], SpvOpFunctionCall, call, 3 + count);
}

static void rewrite_deferred(struct rewriter *r, const spirv_word *instruction, unsigned int count)
{
	uint32_t operands[3] = { 0 }, types[3] = { 0 };

	for (unsigned int i = 0; i < count; i++) {
		operands[i] = spirv_operand(instruction, 3 + i);
		types[i] = type_of(r, operands[i]);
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
		/* The other bits bring operands of their own. */
		if (mask > (SpvMemoryAccessNontemporalMask << 1) - 1)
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
	EMIT(r, SECTION_FUNCTIONS, SpvOpLoad, spirv_operand(definition(r, type_of(r, from)), 3),
	     value, from, flags, alignment);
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
		lengths[i] = spirv_operand(definition(r, type_of(r, operands[2 + i])), 3);
	shorter = lengths[1] < lengths[0];
	longest = lengths[!shorter];
	if (lengths[0] == lengths[1] || !lengths[shorter] || longest > MAX_COMPONENTS)
		return false;

	padding[0] = type_of(r, operands[2 + !shorter]);
	padding[1] = r->next_id++;
	padding[2] = padding[3] = operands[2 + shorter];
	for (uint32_t i = 0; i < longest; i++)
		padding[4 + i] = i % lengths[shorter];
	emit(r->sections[SECTION_FUNCTIONS], SpvOpVectorShuffle, padding, 4 + longest);

	operands[2 + shorter] = padding[1];
	for (uint32_t i = 4; i < count; i++)
		if (operands[i] >= lengths[0] && operands[i] != UNDEFINED_COMPONENT)
			operands[i] += longest - lengths[0];
	emit(r->sections[SECTION_FUNCTIONS], SpvOpVectorShuffle, operands, count);
	return true;
}

/* The translator constructs only from constants. A vector's parts may be shorter vectors. */
static void rewrite_construct(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t type = spirv_operand(instruction, 1), whole = r->next_id++, index = 0;
	bool is_vector = spirv_opcode(definition(r, type)) == SpvOpTypeVector;

	EMIT(r, SECTION_GLOBALS, SpvOpUndef, type, whole);
	for (uint32_t i = 3; i < spirv_length(instruction); i++) {
		const spirv_word *part_type = definition(r, type_of(r, instruction[i]));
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

/* Return false if @instruction stays as it is. */
static bool replace(struct rewriter *r, const spirv_word *instruction)
{
	uint32_t type = spirv_operand(instruction, 1), id = spirv_operand(instruction, 2);
	unsigned int deferred = spirv_deferred_operands(spirv_opcode(instruction));
	const spirv_word *sampled;

	switch (spirv_opcode(instruction)) {
	case SpvOpConstantNull:
		return emit_scalar_constant(r, type, id, 0);
	case SpvOpSpecConstant:
	case SpvOpSpecConstantTrue:
	case SpvOpSpecConstantFalse:
		return specialisation(r, id) &&
		       emit_scalar_constant(r, type, id, value_of(specialisation(r, id)));
	case SpvOpExecutionModeId:
		EMIT(r, r->section, SpvOpExecutionMode, spirv_operand(instruction, 1),
		     SpvExecutionModeLocalSize, constant_value(r, spirv_operand(instruction, 3)),
		     constant_value(r, spirv_operand(instruction, 4)),
		     constant_value(r, spirv_operand(instruction, 5)));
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
		sampled = definition(r, spirv_operand(instruction, 3));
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
	SpvOp opcode = spirv_opcode(instruction);

	if (opcode == SpvOpFunction)
		r->section = SECTION_FUNCTIONS;
	else if (r->section == SECTION_ANNOTATIONS && opcode >= SpvOpTypeVoid &&
		 opcode <= SpvOpTypeForwardPointer)
		r->section = SECTION_GLOBALS;
	if (!is_hint(r, instruction) && !replace(r, instruction))
		g_array_append_vals(r->sections[r->section], instruction,
				    spirv_length(instruction));
}

static void keep_essential(struct rewriter *r, const spirv_word *instruction)
{
	SpvOp opcode = spirv_opcode(instruction);

	if (!is_hint(r, instruction) && opcode != SpvOpLoopMerge && opcode != SpvOpSelectionMerge &&
	    opcode != SpvOpLoopControlINTEL)
		g_array_append_vals(r->sections[0], instruction, spirv_length(instruction));
}

static bool ends_block(const spirv_word *instruction)
{
	return spirv_opcode(instruction) == SpvOpLabel ||
	       spirv_opcode(instruction) == SpvOpFunctionEnd;
}

static void reach(struct rewriter *r, GQueue *blocks, const spirv_word *label)
{
	if (spirv_opcode(label) == SpvOpLabel && g_hash_table_add(r->reached, (void *)label))
		g_queue_push_tail(blocks, (void *)label);
}

static void reach_successors(struct rewriter *r, GQueue *blocks, const spirv_word *branch)
{
	uint32_t first = 2, end = spirv_length(branch), stride = 1;

	if (spirv_opcode(branch) == SpvOpBranch)
		first = 1;
	else if (spirv_opcode(branch) == SpvOpBranchConditional)
		end = 4;
	else if (spirv_opcode(branch) == SpvOpSwitch)
		stride =
			spirv_operand(definition(r, type_of(r, spirv_operand(branch, 1))), 2) > 32 ?
				3 :
				2;
	else
		return;
	for (uint32_t i = first; i < end; i += stride)
		reach(r, blocks, definition(r, spirv_operand(branch, i)));
}

/* A block must follow its dominators, but producers write LLVM's order. Any search gives one. */
static void visit_blocks_from(struct rewriter *r, const spirv_word *label)
{
	GQueue blocks = G_QUEUE_INIT;
	const spirv_word *at;

	reach(r, &blocks, label);
	while ((at = g_queue_pop_head(&blocks))) {
		do {
			r->visit(r, at);
			reach_successors(r, &blocks, at);
			at = spirv_instruction_at(r->bytes, r->size,
						  at + spirv_length(at) -
							  (const spirv_word *)r->bytes);
		} while (at && !ends_block(at));
	}
}

static void visit_module(struct rewriter *r)
{
	bool in_block = false;

	for_each_spirv_instruction(instruction, r->bytes, r->size) {
		if (ends_block(instruction))
			in_block = spirv_opcode(instruction) == SpvOpLabel;
		if (in_block)
			visit_blocks_from(r, instruction);
		else
			r->visit(r, instruction);
	}
}

/* Make a module of what @visit emits for each instruction. */
static GBytes *transform(const void *bytes, size_t size, GHashTable *values, uint32_t max_version,
			 void (*visit)(struct rewriter *r, const spirv_word *instruction))
{
	const spirv_word *header = bytes;
	struct rewriter r = { .bytes = bytes, .size = size, .visit = visit, .values = values };
	size_t covered = SPIRV_HEADER_WORDS;
	GArray *module;

	for_each_spirv_instruction(instruction, bytes, size)
		covered += spirv_length(instruction);
	if (covered * sizeof(*header) != size || header[SPIRV_HEADER_BOUND] > MAX_ID_BOUND) {
		fprintf(stderr, "error: the SPIR-V module is truncated or corrupt\n");
		return NULL;
	}
	r.next_id = r.input_bound = header[SPIRV_HEADER_BOUND];
	r.definitions = g_new0(const spirv_word *, r.input_bound);
	r.specialised = g_hash_table_new(NULL, NULL);
	r.reached = g_hash_table_new(NULL, NULL);
	for (int i = 0; i < SECTION_COUNT; i++)
		r.sections[i] = g_array_new(false, false, sizeof(uint32_t));
	module = g_array_append_vals(r.sections[0], header, SPIRV_HEADER_WORDS);

	for_each_spirv_instruction(instruction, bytes, size)
		survey(&r, instruction);
	visit_module(&r);

	for (int i = 1; i < SECTION_COUNT; i++) {
		g_array_append_vals(module, r.sections[i]->data, r.sections[i]->len);
		g_array_unref(r.sections[i]);
	}
	g_array_index(module, uint32_t, SPIRV_HEADER_BOUND) = r.next_id;
	g_array_index(module, uint32_t, SPIRV_HEADER_VERSION) =
		MIN(header[SPIRV_HEADER_VERSION], max_version);
	g_hash_table_unref(r.specialised);
	g_hash_table_unref(r.reached);
	g_free(r.definitions);
	size = module->len * sizeof(uint32_t);
	return g_bytes_new_take(g_array_free(module, false), size);
}

GBytes *spirv_essentials(const void *bytes, size_t size)
{
	return transform(bytes, size, NULL, UINT32_MAX, keep_essential);
}

GBytes *spirv_rewrite(const void *bytes, size_t size, GHashTable *values)
{
	return transform(bytes, size, values, NEWEST_READABLE_VERSION, rewrite_instruction);
}
