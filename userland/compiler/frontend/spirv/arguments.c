// SPDX-License-Identifier: MIT
/* The metadata that describes a kernel's arguments, which ir/kernel.c reads. */
#include <string.h>

#include "compiler/frontend/spirv/reader.h"

/* The word of an OpTypeImage. */
#define IMAGE_ACCESS 9
#define MOST_INDIRECTIONS 8

enum field {
	FIELD_NAME,
	FIELD_TYPE,
	FIELD_BASE_TYPE,
	FIELD_QUALIFIERS,
	FIELD_ACCESS,
	FIELDS,
};

static const char *const kinds[FIELDS] = {
	"kernel_arg_name",	"kernel_arg_type",	  "kernel_arg_base_type",
	"kernel_arg_type_qual", "kernel_arg_access_qual",
};

/* LLVM's producers call a type struct.NAME or union.NAME. */
static const char *struct_name(struct reader *r, const char *name)
{
	if (g_str_has_prefix(name, "struct.") || g_str_has_prefix(name, "union."))
		return spirv_format(r, "%.*s %s", (int)strcspn(name, "."), name,
				    strchr(name, '.') + 1);
	return name;
}

/* SPIR-V's integers have no sign, so they are taken as signed unless something says otherwise. */
static const char *type_name(struct reader *r, uint32_t id, bool is_signed, unsigned int depth)
{
	const spirv_word *words = spirv_definition(r, id);

	if (depth > MOST_INDIRECTIONS)
		return "void";
	switch ((uint32_t)spirv_opcode(words)) {
	case SpvOpTypeBool:
	case SpvOpTypeInt:
	case SpvOpTypeFloat:
	case SpvOpTypeVector:
		return spirv_number_name(r, spirv_type(r, id), is_signed);
	case SpvOpTypePointer:
		return spirv_format(r, "%s*",
				    type_name(r, spirv_word_at(r, words, 3), is_signed, depth + 1));
	case NewOpTypeUntypedPointerKHR:
		return "void*";
	case SpvOpTypeArray:
		return "array";
	case SpvOpTypeStruct:
		return struct_name(r, r->ids[id].name ?: "struct");
	case SpvOpTypeOpaque:
		return struct_name(r, spirv_string(words, 2));
	case SpvOpTypeImage:
		return spirv_format(r, "%s_t", spirv_image_name(r, id));
	case SpvOpTypeSampler:
		return "sampler_t";
	default:
		return "void";
	}
}

static const char *access_name(const spirv_word *type)
{
	uint32_t access = spirv_operand(type, IMAGE_ACCESS);

	if (!spirv_is(type, SpvOpTypeImage))
		return "none";
	return access == SpvAccessQualifierReadOnly  ? "read_only" :
	       access == SpvAccessQualifierWriteOnly ? "write_only" :
						       "read_write";
}

/* @twin is the same parameter of the function that the entry point wraps, or @id again. */
static void describe(struct reader *r, uint32_t id, uint32_t twin, const char *texts[FIELDS])
{
	uint32_t type = spirv_type_of(r, id);
	const spirv_word *words = spirv_definition(r, type);
	bool is_volatile = spirv_decoration(r, id, SpvDecorationVolatile) ||
			   spirv_decoration(r, twin, SpvDecorationVolatile);
	bool is_restrict = spirv_has_attribute(r, id, SpvFunctionParameterAttributeNoAlias);

	if (spirv_is(words, SpvOpTypePointer) &&
	    spirv_has_attribute(r, id, SpvFunctionParameterAttributeByVal))
		type = spirv_word_at(r, words, 3);
	texts[FIELD_NAME] = r->ids[id].name ?: r->ids[twin].name ?: "";
	texts[FIELD_TYPE] = texts[FIELD_BASE_TYPE] = type_name(
		r, type, !spirv_has_attribute(r, id, SpvFunctionParameterAttributeZext), 0);
	texts[FIELD_QUALIFIERS] = spirv_format(r, "%s %s", is_volatile ? "volatile" : "",
					       is_restrict ? "restrict" : "");
	texts[FIELD_ACCESS] = access_name(words);
}

/* A producer may keep the source's words in a string "KIND.KERNEL.FIRST,SECOND,". */
static void take_from_strings(struct reader *r, LLVMValueRef kernel, enum field field,
			      const char *(*texts)[FIELDS])
{
	const char *prefix = spirv_format(r, "%s.%s.", kinds[field], ir_name(kernel));

	for_each_pointer(const char *, string, r->argument_strings) {
		unsigned int index = 0;
		const char *start;
		int brackets = 0;

		if (!g_str_has_prefix(string, prefix))
			continue;
		start = string + strlen(prefix);
		for (const char *at = start; *at && index < LLVMCountParams(kernel); at++) {
			brackets += (*at == '<') - (*at == '>');
			if (*at != ',' || brackets)
				continue;
			texts[index++][field] = spirv_format(r, "%.*s", (int)(at - start), start);
			start = at + 1;
		}
	}
}

void spirv_describe_arguments(struct reader *r, LLVMValueRef kernel, uint32_t entry, uint32_t body)
{
	unsigned int count = LLVMCountParams(kernel);
	const char *(*texts)[FIELDS] = spirv_allocate(r, count, sizeof(*texts));
	LLVMValueRef *strings = spirv_allocate(r, count, sizeof(*strings));
	uint32_t *parameters, *twins;

	spirv_parameters(r, body, &twins);
	spirv_parameters(r, entry, &parameters);
	for (unsigned int i = 0; i < count; i++)
		describe(r, parameters[i], twins[i], texts[i]);
	take_from_strings(r, kernel, FIELD_TYPE, texts);
	take_from_strings(r, kernel, FIELD_QUALIFIERS, texts);
	for (enum field field = 0; field < FIELDS; field++) {
		for (unsigned int i = 0; i < count; i++)
			strings[i] = LLVMMDStringInContext(ir_context, texts[i][field],
							   strlen(texts[i][field]));
		spirv_set_metadata(kernel, kinds[field], strings, count);
	}
}
