// SPDX-License-Identifier: MIT
/* A source with its counts, laid out as gcov does it. */
#include <inttypes.h>

#include "tools/profile/sources.h"
#include "tools/terminal.h"

#define COUNT_WIDTH 12
#define TAB_WIDTH 4

static double percent(uint64_t part, uint64_t whole)
{
	return 100.0 * (double)part / (double)whole;
}

static void describe_branch(GString *text, const struct site_counts *counts)
{
	g_string_append_printf(text,
			       "branch: %" PRIu64 " of %" PRIu64
			       " taken, %.1f%% of lanes in use, %.1f%% of sub-groups split",
			       counts->taken, counts->items, percent(counts->items, counts->lanes),
			       percent(counts->split, counts->sub_groups));
}

/* A sub-group with one active item has no pattern. That is said only if all are like that. */
static void describe_access(GString *text, const struct entry *entry)
{
	static const char *const names[] = { "uniform", "contiguous", "strided", "scattered" };
	const struct site_counts *counts = &entry->counts;
	uint64_t patterned = counts->sub_groups - counts->patterns[PATTERN_SINGLE];
	const char *separator = ": ";

	g_string_append_printf(text, "%s of %s %s", access_name(entry->flags),
			       space_name(entry->space), *entry->name ? entry->name : "memory");
	if (!patterned)
		g_string_append(text, ": one item at a time");
	for (int i = 0; i < PATTERN_SINGLE; i++) {
		if (!counts->patterns[i])
			continue;
		g_string_append(text, separator);
		if (counts->patterns[i] < patterned)
			g_string_append_printf(text, "%.1f%% ",
					       percent(counts->patterns[i], patterned));
		g_string_append(text, names[i]);
		if (i == PATTERN_STRIDED)
			g_string_append_printf(text, " (%" PRId64 " bytes)", counts->stride);
		separator = ", ";
	}
	g_string_append_printf(text, "; %" PRIu64 " x %u bytes", counts->items, entry->size);
}

static void print_note(FILE *file, const struct entry *entry)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (entry->column)
		g_string_printf(text, "column %u: ", entry->column);
	if (entry->kind == MICA_SITE_BRANCH)
		describe_branch(text, &entry->counts);
	else
		describe_access(text, entry);
	print_line(file, "%*s ^ %s", COUNT_WIDTH + 8, "", text->str);
}

/* @entry is NULL for a line without code. */
static void print_source_line(FILE *file, const struct entry *entry, uint32_t number,
			      const char *line)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (; *line && *line != '\r'; line++)
		if (*line == '\t')
			g_string_append_printf(text, "%*s",
					       (int)(TAB_WIDTH - text->len % TAB_WIDTH), "");
		else
			g_string_append_c(text, *line);
	if (entry && entry->counts.items)
		fprintf(file, "%*" PRIu64, COUNT_WIDTH, entry->counts.items);
	else
		fprintf(file, "%*s", COUNT_WIDTH, entry ? "#####" : "-");
	print_line(file, ":%6u: %s", number, text->str);
}

static bool has_run(const struct source *source)
{
	for_each_entry(entry, source)
		if (entry->counts.items)
			return true;
	return false;
}

void print_listing(FILE *file, const struct source *source)
{
	g_auto(GStrv) lines = g_strsplit(source->text ? source->text : "", "\n", 0);
	uint32_t count = g_strv_length(lines), printed = 0;

	if (!source->has_lines && !has_run(source))
		return;
	count -= count && !*lines[count - 1];
	putc('\n', file);
	if (source->has_lines)
		print_line(file, "%s%s", source->path ?: source->name,
			   has_run(source) ? "" : ": never run");
	else
		print_line(file, "function %s, without line information",
			   source->path ?: source->name);
	if (!has_run(source))
		return;
	for_each_entry(entry, source) {
		if (entry->kind == ENTRY_FUNCTION)
			continue;
		for (; printed < count && printed + (entry->kind == MICA_SITE_LINE) < entry->line;
		     printed++)
			print_source_line(file, NULL, printed + 1, lines[printed]);
		if (entry->kind == MICA_SITE_LINE) {
			print_source_line(file, entry, entry->line,
					  printed < count ? lines[printed] : "");
			printed = entry->line;
		} else if (entry->counts.items) {
			print_note(file, entry);
		}
	}
	for (; printed < count; printed++)
		print_source_line(file, NULL, printed + 1, lines[printed]);
}
