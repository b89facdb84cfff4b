// SPDX-License-Identifier: MIT
#include "tools/check_report.h"

#include <inttypes.h>

#include "abi/tool.h"
#include "tools/quote.h"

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

static void print_line(FILE *file, const char *indent, const char *text)
{
	fputs(indent, file);
	print_plain_text(file, text, 0);
	fputc('\n', file);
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
	print_line(file, "  ", text->str);
	if (*g_strstrip(source)) {
		g_string_printf(text, "%5u | %s", side->line, source);
		print_line(file, "  ", text->str);
	}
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
	print_line(file, "  ", text->str);
}

void print_finding(FILE *file, const struct finding *finding)
{
	g_autofree char *text = headline(finding);

	print_line(file, "mica check: ", text);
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
	for (unsigned int i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		g_autofree char *text = headline(finding);

		fprintf(file, "%10" PRIu64 " x", finding->first.count);
		print_line(file, " ", text);
	}
}

/* What is not known is null. */
static void print_json_member(FILE *file, const char *before, const char *name, const char *text)
{
	fprintf(file, "%s\"%s\": ", before, name);
	if (*text)
		print_json_text(file, text);
	else
		fputs("null", file);
}

static void print_json_id(FILE *file, const char *name, const uint64_t id[3])
{
	fprintf(file, ", \"%s\": [%" PRIu64 ", %" PRIu64 ", %" PRIu64 "]", name, id[0], id[1],
		id[2]);
}

static void print_json_side(FILE *file, const char *before, const struct finding *finding,
			    const struct finding_side *side)
{
	print_json_member(file, before, "file", text_at(finding, side->file));
	fprintf(file, ", \"line\": %u, \"column\": %u", side->line, side->column);
	print_json_member(file, ", ", "function", text_at(finding, side->function));
	print_json_member(file, ", ", "source", text_at(finding, side->line_text));
	if (is_about_memory(&finding->first)) {
		print_json_member(file, ", ", "access",
				  side->flags & MICA_ACCESS_ATOMIC ? "atomic" :
								     access_name(side->flags));
		fprintf(file, ", \"size\": %" PRIu64, side->size);
	}
	print_json_id(file, "global_id", side->global_id);
	print_json_id(file, "local_id", side->local_id);
	print_json_id(file, "group_id", side->group_id);
}

static void print_json_finding(FILE *file, const struct finding *finding)
{
	const struct finding_record *record = &finding->first;
	g_autofree char *message = headline(finding);

	print_json_member(file, "\n    {", "kind", finding_kind_names[record->kind]);
	print_json_member(file, ", ", "kernel", text_at(finding, record->kernel));
	fprintf(file, ", \"count\": %" PRIu64, record->count);
	print_json_member(file, ", ", "message", message);
	print_json_side(file, ",\n     ", finding, &record->sides[0]);
	if (record->kind == FINDING_RACE) {
		print_json_side(file, ",\n     \"other\": {", finding, &record->sides[1]);
		fputc('}', file);
	}
	if (record->kind == FINDING_BARRIER)
		fprintf(file, ",\n     \"arrived\": %u, \"expected\": %u", record->arrived,
			record->expected);
	if (is_about_memory(record)) {
		print_json_member(file, ",\n     \"memory\": {", "space",
				  space_name(record->space));
		print_json_member(file, ", ", "name", text_at(finding, record->object));
		if (record->argument == NO_ARGUMENT)
			fputs(", \"argument\": null", file);
		else
			fprintf(file, ", \"argument\": %u", record->argument);
		fprintf(file, ", \"offset\": %" PRId64 ", \"size\": %" PRIu64 "}", record->offset,
			record->object_size);
	}
	fputc('}', file);
}

void print_check_json(FILE *file, const GPtrArray *findings, const struct instrumented_run *run)
{
	fprintf(file,
		"{\n  \"format\": \"mica-check\",\n  \"version\": %d,\n  \"program_status\": %d,\n"
		"  \"launches\": %" PRIu64 ",\n  \"findings\": [",
		JSON_VERSION, run->status, run->launches);
	for (unsigned int i = 0; i < findings->len; i++) {
		if (i)
			fputc(',', file);
		print_json_finding(file, findings->pdata[i]);
	}
	fputs(findings->len ? "\n  ]\n}\n" : "]\n}\n", file);
}
