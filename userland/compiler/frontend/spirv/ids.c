// SPDX-License-Identifier: MIT
/* Checked access to a module's words and ids, and the way out when a check fails. */
#include <stdarg.h>
#include <stdio.h>

#include "compiler/frontend/spirv/reader.h"

#define MOST_ALIGNMENT (1u << 29)

void spirv_fail(struct reader *r, const char *format, ...)
{
	const struct grammar *grammar = r->at ? spirv_grammar(spirv_opcode(r->at)) : NULL;
	va_list arguments;

	fputs("error: the SPIR-V module cannot be read: ", stderr);
	if (r->at)
		fprintf(stderr, "%s at word %td: ", grammar ? grammar->name : "the instruction",
			r->at - r->words);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	longjmp(r->failure, 1);
}

void *spirv_allocate(struct reader *r, size_t count, size_t size)
{
	void *memory = g_malloc0_n(MAX(count, 1), size);

	g_ptr_array_add(r->allocations, memory);
	return memory;
}

char *spirv_format(struct reader *r, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_ptr_array_add(r->allocations, text);
	return text;
}

uint32_t spirv_word_at(struct reader *r, const spirv_word *words, uint32_t index)
{
	if (index < spirv_length(words))
		return words[index];
	r->at = words;
	spirv_fail(r, "it has too few operands");
}

static bool is_continued(const struct reader *r, const spirv_word *words)
{
	const spirv_word *next = spirv_next(words);

	return next < r->end && (spirv_is(next, SpvOpTypeStructContinuedINTEL) ||
				 spirv_is(next, SpvOpConstantCompositeContinuedINTEL) ||
				 spirv_is(next, SpvOpSpecConstantCompositeContinuedINTEL) ||
				 spirv_is(next, NewOpCompositeConstructContinuedINTEL));
}

uint32_t *spirv_list(struct reader *r, const spirv_word *words, uint32_t first, uint32_t *count)
{
	const spirv_word *last = words;
	uint32_t *list;

	while (is_continued(r, last))
		last = spirv_next(last);
	list = spirv_allocate(r, spirv_next(last) - words, sizeof(*list));
	for (*count = 0; words <= last; words = spirv_next(words), first = 1)
		for (uint32_t i = first; i < spirv_length(words); i++)
			list[(*count)++] = words[i];
	return list;
}

struct id *spirv_id(struct reader *r, uint32_t id)
{
	if (id >= r->bound || !r->ids[id].definition)
		spirv_fail(r, "%%%u is not defined", id);
	return &r->ids[id];
}

uint32_t spirv_type_of(struct reader *r, uint32_t id)
{
	const spirv_word *words = spirv_definition(r, id);

	if (!spirv_grammar(spirv_opcode(words))->has_type)
		spirv_fail(r, "%%%u is not a value", id);
	return words[1];
}

uint64_t spirv_integer(struct reader *r, uint32_t id)
{
	LLVMValueRef value = spirv_value(r, id);

	if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
		spirv_fail(r, "%%%u is not a constant integer", id);
	return LLVMConstIntGetZExtValue(value);
}

unsigned int spirv_alignment(struct reader *r, uint64_t bytes)
{
	if (bytes & (bytes - 1) || bytes > MOST_ALIGNMENT)
		spirv_fail(r, "%" G_GUINT64_FORMAT " is not an alignment", bytes);
	return bytes;
}
