// SPDX-License-Identifier: MIT
/* `mica check`: run a program as `mica run` does, and report the mistakes that its kernels make. */
#include <getopt.h>
#include <stdlib.h>

#include "abi/tool.h"
#include "base/log.h"
#include "tools/check_report.h"
#include "tools/child.h"
#include "tools/request.h"
#include "tools/subcommand.h"

struct check {
	FILE *text;
	/* Of struct finding, in the order in which they came, and by what makes one a repeat. */
	GPtrArray *findings;
	GHashTable *by_key;
};

static bool skip_kinds(const char *list, uint64_t *kinds)
{
	g_auto(GStrv) names = g_strsplit(list, ",", 0);

	for (char **name = names; *name; name++) {
		g_autoptr(GString) known = g_string_new(NULL);
		int kind = 0;

		for (; kind < FINDING_KINDS && strcasecmp(*name, finding_kind_names[kind]) != 0;
		     kind++)
			g_string_append_printf(known, " %s", finding_kind_names[kind]);
		if (kind == FINDING_KINDS) {
			mica_log("no kind of finding is called '%s'; there are:%s", *name,
				 known->str);
			return false;
		}
		*kinds &= ~(1u << kind);
	}
	return true;
}

/* The text tells apart the lines of two programs that have got the same name. */
static char *place_key(const struct record *record, const struct finding_side *side)
{
	return g_strdup_printf("%s\n%u\n%u\n%s", record_string(record, side->file), side->line,
			       side->line ? 0 : side->site, record_string(record, side->line_text));
}

/* Which side of a race comes first is chance. */
static char *repeat_key(const struct record *record, const struct finding_record *found)
{
	g_autofree char *first = place_key(record, &found->sides[0]);
	g_autofree char *second = place_key(record, &found->sides[1]);
	bool swap = strcmp(first, second) > 0;

	return g_strdup_printf(
		"%u\n%s\n%s\n%u\n%s\n%s\n%s", found->kind, record_string(record, found->kernel),
		record_string(record, found->object), found->argument,
		found->kind == FINDING_RACE ? "" : access_name(found->sides[0].flags),
		swap ? second : first, swap ? first : second);
}

static void take_finding(const struct record *record, void *data)
{
	const struct finding_record *found = record->body;
	struct check *check = data;
	struct finding *finding;
	g_autofree char *key = NULL;

	if (record->size != sizeof(*found) || found->kind >= FINDING_KINDS)
		return;
	key = repeat_key(record, found);
	finding = g_hash_table_lookup(check->by_key, key);
	if (finding) {
		finding->first.count += found->count;
		return;
	}
	finding = g_malloc(sizeof(*finding) + record->string_bytes + 1);
	*finding = (struct finding){
		*found,
		{ .strings = memcpy(finding + 1, record->strings, record->string_bytes + 1),
		  .string_bytes = record->string_bytes },
	};
	g_ptr_array_add(check->findings, finding);
	g_hash_table_insert(check->by_key, g_steal_pointer(&key), finding);
	print_finding(check->text, finding);
	fflush(check->text);
}

static int check_program(struct instrumented_run *run, FILE *text, FILE *json)
{
	g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct check check = { text, findings, by_key };

	run->data = &check;
	if (!run_instrumented(run))
		return EXIT_OURS;
	print_check_summary(text, findings, run->launches);
	if (json)
		print_check_json(json, findings, run);
	return run->status ? run->status : findings->len ? EXIT_FAILURE : EXIT_SUCCESS;
}

int check_main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", required_argument, NULL, 'j' },
		{ "skip", required_argument, NULL, 's' },
		{},
	};
	struct instrumented_run run = { .tool = TOOL_CHECK,
					.kinds = (1u << FINDING_KINDS) - 1,
					.take = take_finding };
	const char *json_path = NULL;
	int option, status = EXIT_OURS;
	FILE *text, *json;

	while ((option = getopt_long(argc, argv, "+", known, NULL)) != -1) {
		if (option == 'j')
			json_path = optarg;
		else if (option != 's' || !skip_kinds(optarg, &run.kinds))
			return SUBCOMMAND_USAGE;
	}
	if (optind == argc)
		return SUBCOMMAND_USAGE;
	run.command = argv + optind;
	text = report_open(NULL);
	json = json_path ? report_open(json_path) : NULL;
	if (text && (json || !json_path))
		status = check_program(&run, text, json);
	if (text && !report_close(text, NULL))
		status = EXIT_OURS;
	if (json && !report_close(json, json_path))
		status = EXIT_OURS;
	return status;
}
