// SPDX-License-Identifier: MIT
/* The report as JSON. Within a version, fields are only ever added. */
#include <inttypes.h>

#include "tools/analyze_output.h"
#include "tools/quote.h"

#define JSON_VERSION 1

/* An empty text is null. */
static void print_text(FILE *file, const char *key, const char *text)
{
	fprintf(file, ", \"%s\": ", key);
	if (text && *text)
		print_json_text(file, text);
	else
		fputs("null", file);
}

static void print_number_if(FILE *file, const char *key, uint64_t number, bool is_known)
{
	fprintf(file, is_known ? ", \"%s\": %" PRIu64 : ", \"%s\": null", key, number);
}

static void print_number(FILE *file, const char *key, uint64_t number)
{
	print_number_if(file, key, number, true);
}

static void print_site(FILE *file, const struct site *site)
{
	static const struct site unknown;

	site = site ?: &unknown;
	print_text(file, "file", site->file);
	print_number_if(file, "line", site->line, site->line);
	print_text(file, "function", site->function);
	print_text(file, "module", site->module);
	print_number_if(file, "offset", site->offset, site->module && *site->module);
}

static void print_group(FILE *file, const void *item)
{
	static const char *const kinds[] = { "redundant-sync", "leak", "failed-call" };
	const struct group *group = item;
	const struct tally *tally = &group->tally;
	const struct process *process = tally->first.thread->process;
	char buffer[16];

	fprintf(file, "{\"kind\": \"%s\"", kinds[group->kind]);
	print_text(file, "call", group->call);
	print_number(file, "count", tally->count);
	print_number(file, "sequence", tally->first.sequence);
	print_number(file, "thread", tally->first.thread->tid);
	print_number_if(file, "pid", process->pid, process->pid);
	print_text(file, "rank", process->rank);
	print_number(file, "time_ns", tally->first.start);
	print_site(file, group->site);
	if (group->kind == GROUP_FAILURE) {
		print_text(file, "error", result_name(group->is_level_zero, group->result, buffer));
	} else if (group->kind == GROUP_REDUNDANT) {
		print_text(file, "message", REDUNDANT_MESSAGE);
		print_number_if(file, "idle_ns", tally->idle_ns, tally->has_idle);
		print_number_if(file, "saving_ns", tally->saving_ns, tally->has_idle);
		print_number(file, "needed", group->needed);
		print_text(file, "before", tally->first.before);
		print_text(file, "after", tally->first.after);
		fprintf(file, ", \"busy_loop\": %s", group->is_busy_loop ? "true" : "false");
	}
	putc('}', file);
}

static void print_usage(FILE *file, const void *item)
{
	const struct usage *usage = item;

	fputs("{\"name\": ", file);
	print_json_text(file, usage->name);
	fprintf(file, ", \"kernel\": %s", usage->is_kernel ? "true" : "false");
	print_number(file, "count", usage->count);
	print_number(file, "timed", usage->timed);
	print_number(file, "total_ns", usage->total_ns);
	print_number_if(file, "shortest_ns", usage->shortest_ns, usage->timed);
	print_number_if(file, "longest_ns", usage->longest_ns, usage->timed);
	putc('}', file);
}

static void print_note(FILE *file, const void *note)
{
	print_json_text(file, note);
}

static void print_array(FILE *file, const char *key, const GPtrArray *items,
			void (*print)(FILE *file, const void *item))
{
	fprintf(file, ",\n \"%s\": [", key);
	for (size_t i = 0; i < items->len; i++) {
		fputs(i ? ",\n  " : "\n  ", file);
		print(file, g_ptr_array_index(items, i));
	}
	putc(']', file);
}

void print_json_report(FILE *file, const struct report *report)
{
	fprintf(file, "{\"version\": %d", JSON_VERSION);
	print_number(file, "calls", report->calls);
	print_number(file, "commands", report->commands);
	print_number(file, "processes", report->processes->len);
	print_number(file, "threads", report->threads->len);
	print_number(file, "queues", report->queues);
	print_number(file, "duration_ns", report->end_ns);
	fprintf(file, ", \"partial\": %s", report->is_partial ? "true" : "false");
	print_array(file, "notes", report->notes, print_note);
	print_array(file, "findings", report->groups[GROUP_REDUNDANT], print_group);
	print_array(file, "leaks", report->groups[GROUP_LEAK], print_group);
	print_array(file, "failed_calls", report->groups[GROUP_FAILURE], print_group);
	print_array(file, "device_time", report->usages, print_usage);
	fputs("}\n", file);
}
