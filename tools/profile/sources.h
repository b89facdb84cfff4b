/* SPDX-License-Identifier: MIT */
/* The counts of all programs and processes, added up by source file. */
#ifndef MICA_TOOLS_PROFILE_SOURCES_H
#define MICA_TOOLS_PROFILE_SOURCES_H

#include <stdio.h>

#include "base/containers.h"
#include "tools/instrumented.h"

/* A kind of entry beside those of enum mica_tool_site_kind: a function, at its first line. */
#define ENTRY_FUNCTION 100

/* A function, a line, a branch or an access. */
struct entry {
	uint32_t kind, line, column;
	/* Tells apart the branches at one place, or without line information the accesses. */
	uint32_t ordinal;
	uint32_t flags, space, size;
	/* Interned. The object of an access, the name of a function, or "". */
	const char *name;
	struct site_counts counts;
};

/* A file, or without line information one function. */
struct source {
	char *name;
	char *text; /* or NULL */
	bool has_lines;
	/* A file on the disk that has this text, or NULL. */
	char *path;
	/* Of struct entry, as keys, in the order of the text. */
	GTree *entries;
};

/* Declare @it, and point it to each entry of @source. The body must not break. */
#define for_each_entry(it, source)                                                   \
	for (GTreeNode *it##_node = g_tree_node_first((source)->entries); it##_node; \
	     it##_node = g_tree_node_next(it##_node))                                \
		for (const struct entry *it = g_tree_node_key(it##_node); it; it = NULL)

/* An array of struct source. */
GPtrArray *sources_create(void);
/* For a run whose data is such an array. */
void sources_add_program(struct instrumented_run *run, const struct record *record);
/* Set each one's path, or read its text, where the disk has it. */
void sources_find_files(GPtrArray *sources);

/* listing.c */
void print_listing(FILE *file, const struct source *source);
/* lcov.c: a source that has no file is written to the folder @path + ".sources". */
bool print_lcov(FILE *file, const char *path, const struct source *source);

#endif
