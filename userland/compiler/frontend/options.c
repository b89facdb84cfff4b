// SPDX-License-Identifier: MIT
#include "compiler/frontend/options.h"

#include <stdio.h>
#include <string.h>

#define ROUND_CORRECTLY "-cl-fp32-correctly-rounded-divide-sqrt"
#define RELAXED_MATHS "-cl-fast-relaxed-math"

/* Flags that clang's front end takes as they are. */
static const char *const passed_on[] = {
	"-w",
	"-Werror",
	"-cl-single-precision-constant",
	ROUND_CORRECTLY,
	"-cl-mad-enable",
	"-cl-no-signed-zeros",
	"-cl-unsafe-math-optimizations",
	"-cl-finite-math-only",
	RELAXED_MATHS,
	"-cl-uniform-work-group-size",
	"-cl-kernel-arg-info",
	NULL,
};

/* Flags that permit what mica does not do, or ask for what it always does. */
static const char *const ignored[] = {
	"-cl-denorms-are-zero",
	"-cl-no-signed-zeroes",
	"-cl-no-subgroup-ifp",
	"-cl-strict-aliasing",
	"-create-library",
	"-enable-link-options",
	NULL,
};

/* Other vendors' tuning flags, which programs pass without asking whose device it is. */
static const char *const ignored_prefixes[] = { "-cl-intel-", "-cl-nv-", "-ze-", "-O" };

static const struct {
	const char *name;
	unsigned int version;
} standards[] = {
	{ "CL1.0", 100 }, { "CL1.1", 110 }, { "CL1.2", 120 }, { "CL2.0", 200 }, { "CL3.0", 300 },
};

/* Elsewhere a single quote is part of a character constant, or of a name. */
static bool opens_a_path(const char *text, const GString *word, const GPtrArray *words)
{
	const char *option = word->len || !words->len ? word->str : words->pdata[words->len - 1];

	return *text == '\'' && strcmp(option, "-I") == 0 && strchr(text + 1, '\'');
}

/* Double quotes group words. A backslash keeps a quote or a space, and is otherwise itself. */
static GPtrArray *split_words(const char *text)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

	while (*text) {
		g_autoptr(GString) word = g_string_new("");
		bool quoted = false;

		for (; *text && (quoted || !g_ascii_isspace(*text)); text++) {
			if (!quoted && opens_a_path(text, word, words))
				while (*++text != '\'')
					g_string_append_c(word, *text);
			else if (*text == '\\' && (text[1] == '"' || text[1] == ' '))
				g_string_append_c(word, *++text);
			else if (*text == '"')
				quoted = !quoted;
			else
				g_string_append_c(word, *text);
		}
		if (quoted) {
			fprintf(stderr, "error: a quote is not closed in the option '%s'\n",
				word->str);
			return NULL;
		}
		if (word->len)
			g_ptr_array_add(words, g_strdup(word->str));
		while (g_ascii_isspace(*text))
			text++;
	}
	return g_steal_pointer(&words);
}

static bool parse_standard(struct build_options *options, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(standards); i++) {
		if (g_ascii_strcasecmp(name, standards[i].name) == 0) {
			options->version = standards[i].version;
			return true;
		}
	}
	fprintf(stderr, "error: '-cl-std=%s': mica has OpenCL C 1.0, 1.1, 1.2, 2.0 and 3.0\n",
		name);
	return false;
}

static bool is_ignored(const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(ignored_prefixes); i++)
		if (g_str_has_prefix(word, ignored_prefixes[i]))
			return true;
	return g_strv_contains(ignored, word);
}

static bool lacks_value(const char *option)
{
	fprintf(stderr, "error: the option '%s' needs a value\n", option);
	return false;
}

bool build_options_parse(struct build_options *options, const char *text)
{
	g_autoptr(GPtrArray) words = split_words(text);

	*options = (struct build_options){ .clang = g_ptr_array_new_with_free_func(g_free),
					   .version = 120 };
	for (unsigned int i = 0; words && i < words->len; i++) {
		const char *word = words->pdata[i];

		if (word[0] == '-' && word[1] && strchr("DUI", word[1])) {
			if (!word[2] && ++i == words->len)
				return lacks_value(word);
			g_ptr_array_add(options->clang,
					g_strconcat(word, word[2] ? NULL : words->pdata[i], NULL));
		} else if (strcmp(word, "-s") == 0) {
			if (++i == words->len)
				return lacks_value(word);
			g_free(options->source_name);
			options->source_name = g_strdup(words->pdata[i]);
		} else if (strcmp(word, "-g") == 0) {
			options->debug = true;
		} else if (strcmp(word, "-cl-opt-disable") == 0) {
			options->unoptimised = true;
		} else if (g_str_has_prefix(word, "-cl-std=")) {
			if (!parse_standard(options, strchr(word, '=') + 1))
				return false;
		} else if (g_strv_contains(passed_on, word)) {
			options->rounds_correctly |= strcmp(word, ROUND_CORRECTLY) == 0;
			options->relaxed_maths |= strcmp(word, RELAXED_MATHS) == 0;
			g_ptr_array_add(options->clang, g_strdup(word));
		} else if (!is_ignored(word)) {
			fprintf(stderr, "error: unknown build option '%s'\n", word);
			return false;
		}
	}
	return words != NULL;
}
