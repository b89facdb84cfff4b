// SPDX-License-Identifier: MIT
#define SPV_ENABLE_UTILITY_CODE
#include "compiler/frontend/spirv/rewriter.h"

#include <stdio.h>
#include <string.h>

#include "compiler/frontend/spirv/rewrite.h"

/* The header has only an inline definition. */
// NOLINTNEXTLINE(readability-redundant-declaration)
extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

/* The specification's universal limit. */
#define MAX_ID_BOUND 0x3fffff

void spirv_emit(GArray *section, SpvOp opcode, const spirv_word *operands, uint32_t count)
{
	uint32_t first = (count + 1) << SpvWordCountShift | opcode;

	g_array_append_val(section, first);
	g_array_append_vals(section, operands, count);
}

void spirv_emit_linkage(struct rewriter *r, uint32_t id, const char *name, SpvLinkageType type)
{
	size_t name_words = strlen(name) / sizeof(uint32_t) + 1;
	g_autofree uint32_t *operands = g_new0(uint32_t, name_words + 3);

	operands[0] = id;
	operands[1] = SpvDecorationLinkageAttributes;
	g_strlcpy((char *)&operands[2], name, name_words * sizeof(uint32_t));
	operands[2 + name_words] = type;
	spirv_emit(r->sections[SECTION_ANNOTATIONS], SpvOpDecorate, operands, name_words + 3);
}

const spirv_word *spirv_definition(const struct rewriter *r, uint32_t id)
{
	static const spirv_word nothing = 1 << SpvWordCountShift | SpvOpNop;

	return id < r->input_bound && r->definitions[id] ? r->definitions[id] : &nothing;
}

uint32_t spirv_type_of(const struct rewriter *r, uint32_t id)
{
	return spirv_operand(spirv_definition(r, id), 1);
}

static void note_decoration(struct rewriter *r, const spirv_word *instruction)
{
	void *target = GUINT_TO_POINTER(spirv_operand(instruction, 1));
	uint32_t which = spirv_operand(instruction, 2), value = spirv_operand(instruction, 3);

	if (which == SpvDecorationSpecId && r->values)
		g_hash_table_insert(r->specialised, target,
				    g_hash_table_lookup(r->values, GUINT_TO_POINTER(value)));
	else if ((which == SpvDecorationBuiltIn && spirv_reads_builtin(value)) ||
		 which == DECORATION_HOST_ACCESS || which == DECORATION_HOST_ACCESS_DRAFT)
		g_hash_table_insert(r->renamed, target, (void *)instruction);
}

static void survey(struct rewriter *r, const spirv_word *instruction)
{
	bool has_result, has_type;
	uint32_t id;

	SpvHasResultAndType(spirv_opcode(instruction), &has_result, &has_type);
	id = has_result ? spirv_operand(instruction, has_type ? 2 : 1) : 0;
	if (id && id < r->input_bound)
		r->definitions[id] = instruction;
	if (spirv_opcode(instruction) == SpvOpTypeVoid)
		r->void_type = id;
	if (spirv_opcode(instruction) == SpvOpDecorate)
		note_decoration(r, instruction);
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
		stride = spirv_operand(
				 spirv_definition(r, spirv_type_of(r, spirv_operand(branch, 1))),
				 2) > 32 ?
				 3 :
				 2;
	else
		return;
	for (uint32_t i = first; i < end; i += stride)
		reach(r, blocks, spirv_definition(r, spirv_operand(branch, i)));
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
		SpvOp opcode = spirv_opcode(instruction);

		if (opcode == SpvOpFunction)
			r->section = SECTION_FUNCTIONS;
		else if (r->section == SECTION_ANNOTATIONS && opcode >= SpvOpTypeVoid &&
			 opcode <= SpvOpTypeForwardPointer)
			r->section = SECTION_GLOBALS;
		if (ends_block(instruction))
			in_block = opcode == SpvOpLabel;
		if (in_block)
			visit_blocks_from(r, instruction);
		else
			r->visit(r, instruction);
	}
}

GBytes *spirv_transform(const void *bytes, size_t size, GHashTable *values, uint32_t max_version,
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
	r.renamed = g_hash_table_new(NULL, NULL);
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
	g_hash_table_unref(r.renamed);
	g_hash_table_unref(r.reached);
	g_free(r.definitions);
	size = module->len * sizeof(uint32_t);
	return g_bytes_new_take(g_array_free(module, false), size);
}
