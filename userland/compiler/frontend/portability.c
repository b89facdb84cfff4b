// SPDX-License-Identifier: MIT
/*
 * Drivers predefine different macros. So what we learn from a source holds for another driver only
 * if none of its code, nor of its headers', is under a condition that tests such a macro.
 */
#include <stdio.h>
#include <string.h>

#include "abi/spirv.h"
#include "compiler/frontend/frontend.h"

/* The prefixes of the macros that drivers predefine. */
static const char *const driver_prefixes[] = { "_",    "cl_",	   "cles_", "CL_",   "CLK_",
					       "ATI_", "FP_FAST_", "POCL_", "LLVM_", "CLANG_" };

struct scan {
	/* From each macro that the program defines to all its replacements, joined by spaces. */
	GHashTable *macros;
	GPtrArray *files; /* each a NULL-terminated array of logical lines */
	GRegex *directive, *name, *universal;
};

static GRegex *pattern_of(const char *text)
{
	return g_regex_new(text, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

/* Its closing quote, or else the last character of the line. */
static const char *end_of_literal(const char *start)
{
	const char *at = start + 1;

	while (*at && *at != '\n' && *at != *start)
		at += *at == '\\' && at[1] ? 2 : 1;
	return *at == *start ? at : at - 1;
}

/* Join continued lines, replace each comment by a space, and empty each literal. */
static GString *strip(const char *text, size_t size)
{
	g_autoptr(GString) joined = g_string_new_len(text, (gssize)size);
	g_autoptr(GRegex) splice = pattern_of("\\\\[ \\t\\r]*\\n");
	g_autofree char *whole = NULL;
	GString *result = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		joined->str[i] = joined->str[i] ?: ' ';
	whole = g_regex_replace_literal(splice, joined->str, -1, 0, "", 0, NULL);
	for (const char *at = whole; *at; at++) {
		char first = *at;

		if (first == '/' && at[1] == '/') {
			at += strcspn(at, "\r\n") - 1;
		} else if (first == '/' && at[1] == '*') {
			const char *end = strstr(at + 2, "*/");

			at = end ? end + 1 : at + strlen(at) - 1;
			g_string_append_c(result, ' ');
		} else if (first == '"' || first == '\'') {
			at = end_of_literal(at);
			g_string_append(result, "\"\"");
		} else {
			g_string_append_c(result, first);
		}
	}
	return result;
}

static void define(struct scan *scan, const char *definition)
{
	size_t length = strspn(definition, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
	char *name = g_strndup(definition, length);
	const char *earlier = g_hash_table_lookup(scan->macros, name);

	g_hash_table_replace(
		scan->macros, name,
		g_strstrip(g_strconcat(earlier ?: "", " ", definition + length, NULL)));
}

/* The name of the directive on @line, for g_free(), with what follows it in *@rest. Or NULL. */
static char *directive_of(const struct scan *scan, const char *line, const char **rest)
{
	g_autoptr(GMatchInfo) match = NULL;
	int end;

	if (!g_regex_match(scan->directive, line, 0, &match))
		return NULL;
	g_match_info_fetch_pos(match, 0, NULL, &end);
	*rest = line + end;
	return g_match_info_fetch(match, 1);
}

static void add_file(struct scan *scan, GBytes *contents)
{
	g_autoptr(GString) text =
		strip(g_bytes_get_data(contents, NULL) ?: "", g_bytes_get_size(contents));
	char **lines = g_strsplit_set(text->str, "\r\n", -1);

	g_ptr_array_add(scan->files, lines);
	for (; *lines; lines++) {
		const char *rest;
		g_autofree char *directive = directive_of(scan, *lines, &rest);

		if (g_strcmp0(directive, "define") == 0)
			define(scan, rest);
	}
}

/* The preprocessor marks where it enters a file with the flag 1, and a system header also with 3. */
static bool add_headers(struct scan *scan, GBytes *preprocessed)
{
	g_autoptr(GRegex) entry = pattern_of("^# 1 \"((?!<|/proc/self/fd/).*)\" 1$");
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match_full(entry, g_bytes_get_data(preprocessed, NULL) ?: "",
			   (gssize)g_bytes_get_size(preprocessed), 0, 0, &match, NULL);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		char *escaped = g_match_info_fetch(match, 1);
		g_autofree char *path = g_strcompress(escaped);
		g_autoptr(GBytes) contents = NULL;

		if (!g_hash_table_add(seen, escaped))
			continue;
		contents = input_read_file(path);
		if (!contents)
			return false;
		add_file(scan, contents);
	}
	return true;
}

static bool is_drivers_name(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(driver_prefixes); i++)
		if (g_str_has_prefix(name, driver_prefixes[i]))
			return true;
	return false;
}

/* Whether @line, with the program's macros expanded, may have one that a driver defines. */
static bool depends_on_driver(const struct scan *scan, const char *line)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *rest = g_regex_replace_literal(scan->universal, line, -1, 0, "", 0, NULL);
	g_autoptr(GPtrArray) texts = g_ptr_array_new();

	g_ptr_array_add(texts, rest);
	for_each_pointer(const char *, text, texts) {
		g_autoptr(GMatchInfo) match = NULL;

		g_regex_match(scan->name, text, 0, &match);
		for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
			char *name = g_match_info_fetch(match, 0);
			char *replacement = g_hash_table_lookup(scan->macros, name);
			bool is_guard = replacement && !*replacement;

			if (!g_hash_table_add(seen, name))
				continue;
			if (*name == '#' || (is_drivers_name(name) && !is_guard))
				return true;
			if (replacement)
				g_ptr_array_add(texts, replacement);
		}
	}
	return false;
}

/* Whether a line that is no conditional could change what a kernel does. */
static bool is_code(const char *line, const char *directive, const char *rest)
{
	if (!directive)
		return line[strspn(line, " \t\f\v")];
	if (strcmp(directive, "pragma") == 0)
		return !g_str_has_prefix(rest, "OPENCL") && !g_str_has_prefix(rest, "unroll");
	return strcmp(directive, "error") != 0 && strcmp(directive, "warning") != 0;
}

/* The first condition that depends on the driver and has code under it, or NULL. */
static const char *unportable_condition(const struct scan *scan, char **lines)
{
	unsigned int depth = 0, its_depth = 0;
	const char *condition = NULL;

	for (; *lines; lines++) {
		const char *rest = NULL;
		g_autofree char *directive = directive_of(scan, *lines, &rest);
		bool opens = directive && g_str_has_prefix(directive, "if");

		depth += opens;
		if (opens || (directive && g_str_has_prefix(directive, "el"))) {
			if (!condition && depends_on_driver(scan, *lines)) {
				condition = *lines;
				its_depth = depth;
			}
		} else if (g_strcmp0(directive, "endif") == 0) {
			if (depth-- == its_depth)
				condition = NULL;
		} else if (condition && is_code(*lines, directive, rest)) {
			return condition;
		}
	}
	return NULL;
}

bool input_is_portable(const struct clang_job *job, const char *path)
{
	g_autoptr(GHashTable) macros =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autoptr(GRegex) directive = pattern_of("^(?:\\xef\\xbb\\xbf)?\\s*(?:#|%:)\\s*(\\w+)\\s*");
	/* A name that is pasted together could be any. */
	g_autoptr(GRegex) name = pattern_of("##|\\b[A-Za-z_]\\w*");
	/* All drivers agree on whether these are defined. */
	g_autoptr(GRegex) universal = pattern_of(
		"\\b(?:ifn?def|defined)[\\s(]+(?:__OPENCL_VERSION__|__cplusplus|__CUDACC__)\\b");
	struct scan scan = { macros, files, directive, name, universal };
	g_autoptr(GBytes) source = input_read_file(path);
	g_autoptr(GBytes) preprocessed = NULL;
	struct clang_job preprocessing = *job;

	if (!source)
		return false;
	if (spirv_has_magic(g_bytes_get_data(source, NULL), g_bytes_get_size(source)))
		return true;
	preprocessing.preprocess = true;
	preprocessed = clang_compile(&preprocessing, path, source);
	if (!preprocessed || !add_headers(&scan, preprocessed))
		return false;
	add_file(&scan, source);
	for_each_pointer(const char *, argument, job->options->clang)
		if (g_str_has_prefix(argument, "-D"))
			define(&scan, argument + strlen("-D"));

	for_each_pointer(char **, lines, files) {
		const char *condition = unportable_condition(&scan, lines);

		if (condition) {
			fprintf(stderr, "error: another driver may take '%s' the other way\n",
				condition);
			return false;
		}
	}
	return true;
}
