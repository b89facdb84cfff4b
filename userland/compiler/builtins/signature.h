/* SPDX-License-Identifier: MIT */
/* A builtin's name and parameters, which hold what LLVM's types drop: signs and image types. */
#ifndef MICA_BUILTINS_SIGNATURE_H
#define MICA_BUILTINS_SIGNATURE_H

#include <stdbool.h>

#define MAX_WIDTH 16
#define MAX_BUILTIN_NAME 64
#define MAX_BUILTIN_PARAMETERS 8
#define MAX_BUILTIN_SYMBOL 128

enum parameter_kind {
	PARAMETER_OTHER, /* void, events and what else no builtin computes with */
	PARAMETER_SIGNED,
	PARAMETER_UNSIGNED,
	PARAMETER_REAL,
	PARAMETER_ENUM,
	PARAMETER_IMAGE,
	PARAMETER_SAMPLER,
};

/* A pointer is described by what it points to. */
struct parameter {
	enum parameter_kind kind;
	bool is_pointer;
	unsigned int bits; /* of an element */
	unsigned int width; /* 1 for a scalar */
	unsigned int dimensions; /* of an image, without its layers */
	bool is_layered;
};

struct signature {
	char name[MAX_BUILTIN_NAME];
	unsigned int count;
	struct parameter parameters[MAX_BUILTIN_PARAMETERS];
};

/* Move *@text past @prefix if it starts with that. */
bool skip_prefix(const char **text, const char *prefix);

/* Return false if @symbol is not mangled as a builtin could be. */
bool signature_parse(struct signature *signature, const char *symbol);
/* The symbol of @signature, whose parameters must be numbers, with at most one vector type. */
void signature_mangle(const struct signature *signature, char symbol[MAX_BUILTIN_SYMBOL]);

/*
 * Whether the parameters are those of @pattern, which has a letter for each:
 *
 *	f real			i integer or enum	n any number
 *	F real, but not half	p pointer to a number	P any pointer
 *	m image			s sampler		? anything
 *
 * Those after a '|' are optional.
 */
bool signature_matches(const struct signature *signature, const char *pattern);

#endif
