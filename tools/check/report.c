// SPDX-License-Identifier: MIT
#include "tools/check/report.h"

#include <inttypes.h>

#include "tools/json.h"
#include "tools/terminal.h"

#define JSON_VERSION 1

const char *const finding_kind_names[FINDING_KINDS] = {
	[FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
	[FINDING_MISALIGNED] = "misaligned",
	[FINDING_USE_AFTER_FREE] = "use-after-free",
	[FINDING_READ_ONLY] = "read-only",
	[FINDING_UNINITIALISED] = "uninitialised",
	[FINDING_RACE] = "race",
	[FINDING_BARRIER] = "barrier",
	[FINDING_ZERO_DIVISOR] = "division-by-zero",
};

/* What comes before and after the kind of access, where there is one. */
static const char *const headlines[FINDING_KINDS][2] = {
	[FINDING_OUT_OF_BOUNDS] = { "out-of-bounds ", "" },
	[FINDING_MISALIGNED] = { "misaligned ", "" },
	[FINDING_USE_AFTER_FREE] = { "use after free: ", "" },
	[FINDING_READ_ONLY] = { "", " to read-only memory" },
	[FINDING_UNINITIALISED] = { "uninitialised ", "" },
	[FINDING_RACE] = { "data race" },
	[FINDING_BARRIER] = { "barrier divergence" },
	[FINDING_ZERO_DIVISOR] = { "integer division by zero" },
};

static const char *text_at(const struct finding *finding, uint32_t offset)
{
	return record_string(&finding->record, offset);
}

static bool is_about_memory(const struct finding_record *record)
{
	return record->kind <= FINDING_RACE;
}

static void append_place(GString *text, const struct finding *finding,
			 const struct finding_side *side)
{
	if (side->line)
		g_string_append_printf(text, "%s:%u:%u", text_at(finding, side->file), side->line,
				       side->column);
	else
		g_string_append_printf(text, "site %u, in %s (no line information)", side->site,
				       text_at(finding, side->function));
}

static char *headline(const struct finding *finding)
{
	const struct finding_record *record = &finding->first;
	const struct finding_side *sides = record->sides;
	const char *const *words = headlines[record->kind];
	GString *text = g_string_new(words[0]);

	if (words[1])
		g_string_append_printf(text, "%s%s", access_name(sides->flags), words[1]);
	if (record->kind == FINDING_RACE)
		g_string_append(text, memcmp(sides[0].group_id, sides[1].group_id,
					     sizeof(sides->group_id)) ?
					      " between groups" :
					      " within a group");
	g_string_append_printf(text, " in kernel %s at ", text_at(finding, record->kernel));
	append_place(text, finding, sides);
	return g_string_free(text, false);
}

static void append_id(GString *text, const char *before, const uint64_t id[3])
{
	g_string_append_printf(text, "%s(%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", before, id[0],
			       id[1], id[2]);
}

static void print_side(FILE *file, const struct finding *finding, const struct finding_side *side)
{
	const struct finding_record *record = &finding->first;
	g_autofree char *source =
		g_strdelimit(g_strdup(text_at(finding, side->line_text)), "\t", ' ');
	g_autoptr(GString) text = g_string_new(side == record->sides ? "" : "and an earlier ");

	if (is_about_memory(record))
		g_string_append_printf(text, "%s ", access_name(side->flags));
	if (is_about_memory(record) && side->size)
		g_string_append_printf(text, "of %" PRIu64 " byte%s ", side->size,
				       plural(side->size, "s"));
	if (record->kind == FINDING_BARRIER)
		g_string_append_printf(text, "reached by %u of %u items, but not ", record->arrived,
				       record->expected);
	append_id(text, "by work-item ", side->global_id);
	append_id(text, ", which is ", side->local_id);
	append_id(text, " of group ", side->group_id);
	if (side != record->sides)
		append_place(g_string_append(text, ", at "), finding, side);
	print_line(file, "  %s", text->str);
	if (*g_strstrip(source))
		print_line(file, "  %5u | %s", side->line, source);
}

static void print_memory(FILE *file, const struct finding *finding)
{
	const struct finding_record *record = &finding->first;
	const char *name = text_at(finding, record->object);
	bool is_argument = record->argument != NO_ARGUMENT;
	g_autoptr(GString) text = g_string_new(NULL);

	if (record->object_size)
		g_string_printf(text, "at offset %" PRId64 " of ", record->offset);
	else
		g_string_printf(text, "at address %#" PRIx64 ", outside any buffer%s",
				(uint64_t)record->offset, is_argument ? ", through " : "");
	if (is_argument)
		g_string_append_printf(text, "argument %u%s", record->argument, *name ? " " : "");
	else if (record->object_size)
		g_string_append(text, *name ? "variable " : "an object");
	if (*name)
		g_string_append_printf(text, "'%s'", name);
	if (record->object_size)
		g_string_append_printf(text, ", which is %" PRIu64 " byte%s of %s memory",
				       record->object_size, plural(record->object_size, "s"),
				       space_name(record->space));
	if (record->kind == FINDING_MISALIGNED)
		g_string_append_printf(text, "; the access needs an alignment of %u",
				       record->alignment);
	print_line(file, "  %s", text->str);
}

void print_finding(FILE *file, const struct finding *finding)
{
	g_autofree char *text = headline(finding);

	print_line(file, "mica check: %s", text);
	print_side(file, finding, &finding->first.sides[0]);
	if (finding->first.kind == FINDING_RACE)
		print_side(file, finding, &finding->first.sides[1]);
	if (is_about_memory(&finding->first))
		print_memory(file, finding);
}

void print_check_summary(FILE *file, const GPtrArray *findings, uint64_t launches)
{
	if (findings->len)
		fprintf(file, "mica check: %u finding%s", findings->len,
			plural(findings->len, "s"));
	else
		fputs("mica check: no findings", file);
	fprintf(file, " in %" PRIu64 " launch%s\n", launches, plural(launches, "es"));
	for_each_pointer(const struct finding *, finding, findings) {
		g_autofree char *text = headline(finding);

		print_line(file, "%10" PRIu64 " x %s", finding->first.count, text);
	}
}

static void write_id(struct json *json, const char *key, const uint64_t id[3])
{
	json_begin_array(json, key);
	for (int i = 0; i < 3; i++)
		json_uint(json, NULL, id[i]);
	json_end(json);
}

static void write_side(struct json *json, const struct finding *finding,
		       const struct finding_side *side)
{
	json_string_or_null(json, "file", text_at(finding, side->file));
	json_uint(json, "line", side->line);
	json_uint(json, "column", side->column);
	json_string_or_null(json, "function", text_at(finding, side->function));
	json_string_or_null(json, "source", text_at(finding, side->line_text));
	if (is_about_memory(&finding->first)) {
		json_string(json, "access",
			    side->flags & MICA_ACCESS_ATOMIC ? "atomic" : access_name(side->flags));
		json_uint(json, "size", side->size);
	}
	write_id(json, "global_id", side->global_id);
	write_id(json, "local_id", side->local_id);
	write_id(json, "group_id", side->group_id);
}

static void write_finding(struct json *json, const struct finding *finding)
{
	const struct finding_record *record = &finding->first;
	g_autofree char *message = headline(finding);

	json_begin_object(json, NULL);
	json_string(json, "kind", finding_kind_names[record->kind]);
	json_string_or_null(json, "kernel", text_at(finding, record->kernel));
	json_uint(json, "count", record->count);
	json_string(json, "message", message);
	write_side(json, finding, &record->sides[0]);
	if (record->kind == FINDING_RACE) {
		json_begin_object(json, "other");
		write_side(json, finding, &record->sides[1]);
		json_end(json);
	}
	if (record->kind == FINDING_BARRIER) {
		json_uint(json, "arrived", record->arrived);
		json_uint(json, "expected", record->expected);
	}
	if (is_about_memory(record)) {
		json_begin_object(json, "memory");
		json_string(json, "space", space_name(record->space));
		json_string_or_null(json, "name", text_at(finding, record->object));
		json_uint_or_null(json, "argument", record->argument,
				  record->argument != NO_ARGUMENT);
		json_int(json, "offset", record->offset);
		json_uint(json, "size", record->object_size);
		json_end(json);
	}
	json_end(json);
}

void print_check_json(FILE *file, const GPtrArray *findings, const struct instrumented_run *run)
{
	struct json json = { .file = file };

	json_begin_object(&json, NULL);
	json_string(&json, "format", "mica-check");
	json_uint(&json, "version", JSON_VERSION);
	json_int(&json, "program_status", run->status);
	json_uint(&json, "launches", run->launches);
	json_begin_rows(&json, "findings");
	for_each_pointer(const struct finding *, finding, findings)
		write_finding(&json, finding);
	json_end(&json);
	json_end(&json);
}
