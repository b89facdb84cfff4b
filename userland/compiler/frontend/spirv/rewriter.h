/* SPDX-License-Identifier: MIT */
/* Making one SPIR-V module of another, an instruction at a time. No operand is trusted. */
#ifndef MICA_COMPILER_FRONTEND_SPIRV_REWRITER_H
#define MICA_COMPILER_FRONTEND_SPIRV_REWRITER_H

#include <glib.h>

#include "abi/spirv.h"
#include "base/macros.h"

/* A variable's name for the host. The first is from the draft of the extension, which DPC++ uses. */
enum {
	DECORATION_HOST_ACCESS_DRAFT = 6147,
	DECORATION_HOST_ACCESS = 6188,
};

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
	uint32_t void_type;
	const spirv_word *line; /* for lines.c: an OpLine that has yet to be passed on */
	GHashTable *values; /* SpecId to GBytes, or NULL */
	GHashTable *specialised; /* result id to the same GBytes */
	GHashTable *renamed; /* id of a variable to the OpDecorate that gives its linkage name */
};

#define EMIT(rewriter, section, opcode, ...)                                           \
	spirv_emit((rewriter)->sections[section], opcode, (uint32_t[]){ __VA_ARGS__ }, \
		   ARRAY_SIZE(((uint32_t[]){ __VA_ARGS__ })))

void spirv_emit(GArray *section, SpvOp opcode, const spirv_word *operands, uint32_t count);
void spirv_emit_linkage(struct rewriter *r, uint32_t id, const char *name, SpvLinkageType type);
/* Never NULL: an id without a definition gives an instruction without operands. */
const spirv_word *spirv_definition(const struct rewriter *r, uint32_t id);
uint32_t spirv_type_of(const struct rewriter *r, uint32_t id);

/* Whether the module means the same without @instruction. */
bool spirv_is_hint(const struct rewriter *r, const spirv_word *instruction);

/* Make a module of what @visit emits for each instruction. NULL after printing the cause. */
GBytes *spirv_transform(const void *bytes, size_t size, GHashTable *values, uint32_t max_version,
			void (*visit)(struct rewriter *r, const spirv_word *instruction));

#endif
