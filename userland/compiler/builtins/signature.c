// SPDX-License-Identifier: MIT
/* The part of the Itanium C++ ABI's name mangling that OpenCL C's overloaded builtins use. */
#include "compiler/builtins/signature.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define MAX_SUBSTITUTIONS 32

struct parser {
	const char *at;
	/* Each compound or named type so far, innermost first: S_ is the first, S0_ the second. */
	struct parameter seen[MAX_SUBSTITUTIONS];
	unsigned int seen_count;
};

static const struct scalar {
	const char *code;
	enum parameter_kind kind;
	unsigned int bits;
} scalars[] = {
	{ "c", PARAMETER_SIGNED, 8 },	 { "a", PARAMETER_SIGNED, 8 },
	{ "s", PARAMETER_SIGNED, 16 },	 { "i", PARAMETER_SIGNED, 32 },
	{ "l", PARAMETER_SIGNED, 64 },	 { "h", PARAMETER_UNSIGNED, 8 },
	{ "t", PARAMETER_UNSIGNED, 16 }, { "j", PARAMETER_UNSIGNED, 32 },
	{ "m", PARAMETER_UNSIGNED, 64 }, { "Dh", PARAMETER_REAL, 16 },
	{ "f", PARAMETER_REAL, 32 },	 { "d", PARAMETER_REAL, 64 },
	{ "b", PARAMETER_UNSIGNED, 1 },	 { "v", PARAMETER_OTHER, 0 },
};

bool skip_prefix(const char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

static unsigned long parse_number(struct parser *parser, int base)
{
	char *end;
	unsigned long number = strtoul(parser->at, &end, base);

	parser->at = end;
	return number;
}

static bool parse_name(struct parser *parser, char name[MAX_BUILTIN_NAME])
{
	unsigned long length = parse_number(parser, 10);

	if (!length || length >= MAX_BUILTIN_NAME || strnlen(parser->at, length) < length)
		return false;
	memcpy(name, parser->at, length);
	name[length] = '\0';
	parser->at += length;
	return true;
}

static bool parse_named_type(struct parser *parser, struct parameter *type)
{
	char name[MAX_BUILTIN_NAME];
	const char *rest = name;

	if (!parse_name(parser, name))
		return false;
	*type = (struct parameter){ .kind = PARAMETER_OTHER, .width = 1 };
	if (skip_prefix(&rest, "ocl_image") && !strstr(name, "msaa")) {
		type->kind = PARAMETER_IMAGE;
		type->dimensions = *rest - '0';
		type->is_layered = strstr(name, "array");
		return type->dimensions >= 1 && type->dimensions + type->is_layered <= 3;
	}
	if (!strcmp(name, "ocl_sampler"))
		type->kind = PARAMETER_SAMPLER;
	else if (!strcmp(name, "memory_order") || !strcmp(name, "memory_scope"))
		type->kind = PARAMETER_ENUM;
	return true;
}

static bool parse_scalar(struct parser *parser, struct parameter *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(scalars); i++) {
		if (skip_prefix(&parser->at, scalars[i].code)) {
			*type = (struct parameter){ .kind = scalars[i].kind,
						    .bits = scalars[i].bits,
						    .width = 1 };
			return true;
		}
	}
	return false;
}

static bool parse_vector(struct parser *parser, struct parameter *type)
{
	unsigned long width = parse_number(parser, 10);

	if (width < 2 || width > MAX_WIDTH || !skip_prefix(&parser->at, "_") ||
	    !parse_scalar(parser, type))
		return false;
	type->width = width;
	return true;
}

static bool parse_substitution(struct parser *parser, struct parameter *type)
{
	unsigned long index = *parser->at == '_' ? 0 : parse_number(parser, 36) + 1;

	if (index >= parser->seen_count)
		return false;
	*type = parser->seen[index];
	return skip_prefix(&parser->at, "_");
}

static bool remember(struct parser *parser, const struct parameter *type)
{
	if (parser->seen_count == MAX_SUBSTITUTIONS)
		return false;
	parser->seen[parser->seen_count++] = *type;
	return true;
}

static bool parse_value_type(struct parser *parser, struct parameter *type)
{
	if (skip_prefix(&parser->at, "S"))
		return parse_substitution(parser, type);
	if (skip_prefix(&parser->at, "U7_Atomic"))
		return parse_scalar(parser, type) && remember(parser, type);
	if (skip_prefix(&parser->at, "Dv"))
		return parse_vector(parser, type) && remember(parser, type);
	if (isdigit((unsigned char)*parser->at))
		return parse_named_type(parser, type) && remember(parser, type);
	return parse_scalar(parser, type);
}

static bool parse_type(struct parser *parser, struct parameter *type)
{
	const char *qualifiers;
	bool is_qualified;

	if (!skip_prefix(&parser->at, "P"))
		return parse_value_type(parser, type);
	qualifiers = parser->at;
	if (skip_prefix(&parser->at, "U3AS") && *parser->at)
		parser->at++;
	parser->at += strspn(parser->at, "rVK");
	is_qualified = parser->at != qualifiers;
	if (!parse_value_type(parser, type) || (is_qualified && !remember(parser, type)))
		return false;
	type->is_pointer = true;
	return remember(parser, type);
}

bool signature_parse(struct signature *signature, const char *symbol)
{
	struct parser parser = { .at = symbol };

	signature->count = 0;
	if (!skip_prefix(&parser.at, "_Z") || !parse_name(&parser, signature->name))
		return false;
	if (!strcmp(parser.at, "v"))
		return true;
	for (; *parser.at; signature->count++)
		if (signature->count == MAX_BUILTIN_PARAMETERS ||
		    !parse_type(&parser, &signature->parameters[signature->count]))
			return false;
	return true;
}

void signature_mangle(const struct signature *signature, char symbol[MAX_BUILTIN_SYMBOL])
{
	unsigned int vectors = 0;

	symbol += sprintf(symbol, "_Z%zu%s", strlen(signature->name), signature->name);
	for (unsigned int i = 0; i < signature->count; i++) {
		const struct parameter *type = &signature->parameters[i];
		const struct scalar *scalar = scalars;

		while (scalar->bits && (scalar->kind != type->kind || scalar->bits != type->bits))
			scalar++;
		if (type->width == 1)
			symbol = stpcpy(symbol, scalar->code);
		else if (vectors++)
			symbol = stpcpy(symbol, "S_");
		else
			symbol += sprintf(symbol, "Dv%u_%s", type->width, scalar->code);
	}
}

static bool parameter_matches(const struct parameter *type, char letter)
{
	bool is_integer = type->kind == PARAMETER_SIGNED || type->kind == PARAMETER_UNSIGNED;
	bool is_real = type->kind == PARAMETER_REAL;

	if (letter == '?')
		return true;
	if (type->is_pointer)
		return letter == 'P' || (letter == 'p' && (is_integer || is_real));
	switch (letter) {
	case 'f':
		return is_real;
	case 'F':
		return is_real && type->bits > 16;
	case 'i':
		return is_integer || type->kind == PARAMETER_ENUM;
	case 'n':
		return is_integer || is_real;
	case 'm':
		return type->kind == PARAMETER_IMAGE;
	case 's':
		return type->kind == PARAMETER_SAMPLER;
	default:
		return false;
	}
}

bool signature_matches(const struct signature *signature, const char *pattern)
{
	if (signature->count < strcspn(pattern, "|"))
		return false;
	for (unsigned int i = 0; i < signature->count; i++, pattern++) {
		pattern += *pattern == '|';
		if (!*pattern || !parameter_matches(&signature->parameters[i], *pattern))
			return false;
	}
	return true;
}
