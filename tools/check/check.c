// SPDX-License-Identifier: MIT
/* `mica check`: run a program as `mica run` does, and report the mistakes that its kernels make. */
#include <getopt.h>
#include <stdlib.h>

#include "base/log.h"
#include "tools/check/report.h"
#include "tools/child.h"
#include "tools/subcommand.h"

struct check {
	/* Each struct finding, in order of arrival and by its repeat_key(). */
	GPtrArray *findings;
	GHashTable *by_key;
};

/* A layer that pools memory hides from us where each allocation ends, and when it is freed. */
static const struct {
	const char *variable, *value;
} pool_switches[] = {
	/*
	 * Unified Runtime, under its present and its earlier name: pool no size, and keep no slab.
	 * With UR_L0_DISABLE_USM_ALLOCATOR instead, its v2 adapter fails every asynchronous free.
	 */
	{ "UR_L0_USM_ALLOCATOR", "1;0;0,0" },
	{ "SYCL_PI_LEVEL_ZERO_USM_ALLOCATOR", "1;0;0,0" },
	/* OpenMP offload has a pool in its Level Zero plugin, and another above every plugin. */
	{ "LIBOMPTARGET_LEVEL_ZERO_MEMORY_POOL", "0" },
	{ "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0" },
	/* ArrayFire, which also rounds sizes up without this. */
	{ "AF_MEM_DEBUG", "1" },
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

/* The line's text is part of the key, because two programs may have the same file name. */
static char *place_key(const struct record *record, const struct finding_side *side)
{
	return g_strdup_printf("%s\n%u\n%u\n%s", record_string(record, side->file), side->line,
			       side->line ? 0 : side->site, record_string(record, side->line_text));
}

/* Findings with equal keys are reported once. The sides of a race may come in either order. */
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

static void take_finding(struct instrumented_run *run, const struct record *record)
{
	const struct finding_record *found = record->body;
	struct check *check = run->data;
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
	print_finding(run->text, finding);
	fflush(run->text);
}

static int finish_check(struct instrumented_run *run)
{
	const GPtrArray *findings = ((const struct check *)run->data)->findings;

	print_check_summary(run->text, findings, run->launches);
	if (run->export)
		print_check_json(run->export, findings, run);
	return run->status ? run->status : findings->len ? EXIT_FAILURE : EXIT_SUCCESS;
}

int check_main(int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", required_argument, NULL, 'j' },
		{ "skip", required_argument, NULL, 's' },
		{},
	};
	g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct instrumented_run run = { .tool = TOOL_CHECK,
					.kinds = (1u << FINDING_KINDS) - 1,
					.take = take_finding,
					.finish = finish_check,
					.data = &(struct check){ findings, by_key } };
	int option;

	while ((option = getopt_long(argc, argv, "+", known, NULL)) != -1) {
		if (option == 'j')
			run.export_path = optarg;
		else if (option != 's' || !skip_kinds(optarg, &run.kinds))
			return SUBCOMMAND_USAGE;
	}
	if (optind == argc)
		return SUBCOMMAND_USAGE;
	run.command = argv + optind;
	for (size_t i = 0; i < G_N_ELEMENTS(pool_switches); i++)
		child_setenv(pool_switches[i].variable, pool_switches[i].value);
	return run_instrumented(&run);
}
