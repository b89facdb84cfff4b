// SPDX-License-Identifier: MIT
/* The report as JSON. Within a version, fields are only ever added. */
#include "tools/analyze/internal.h"

#define JSON_VERSION 1

static void write_site(struct json *json, const struct site *site)
{
	static const struct site unknown;

	site = site ?: &unknown;
	json_string_or_null(json, "file", site->file);
	json_uint_or_null(json, "line", site->line, site->line);
	json_string_or_null(json, "function", site->function);
	json_string_or_null(json, "module", site->module);
	json_uint_or_null(json, "offset", site->offset, site->module && *site->module);
}

static void write_group(struct json *json, const void *item)
{
	static const char *const kinds[] = { "redundant-sync", "leak", "failed-call" };
	const struct group *group = item;
	const struct tally *tally = &group->tally;
	const struct process *process = tally->first.thread->process;

	json_begin_object(json, NULL);
	json_string(json, "kind", kinds[group->kind]);
	json_string_or_null(json, "call", group->call);
	json_uint(json, "count", tally->count);
	json_uint(json, "sequence", tally->first.sequence);
	json_uint(json, "thread", tally->first.thread->tid);
	json_uint_or_null(json, "pid", process->pid, process->pid);
	json_string_or_null(json, "rank", process->rank);
	json_uint(json, "time_ns", tally->first.start);
	write_site(json, group->site);
	if (group->kind == GROUP_FAILURE) {
		json_string_or_null(json, "error",
				    result_name(group->is_level_zero, group->result));
	} else if (group->kind == GROUP_REDUNDANT) {
		json_string_or_null(json, "message", REDUNDANT_MESSAGE);
		json_uint_or_null(json, "idle_ns", tally->idle_ns, tally->has_idle);
		json_uint_or_null(json, "saving_ns", tally->saving_ns, tally->has_idle);
		json_uint(json, "needed", group->needed);
		json_string_or_null(json, "before", tally->first.before);
		json_string_or_null(json, "after", tally->first.after);
		json_bool(json, "busy_loop", group->is_busy_loop);
		json_bool(json, "lacks_code", group->lacks_code);
	}
	json_end(json);
}

static void write_usage(struct json *json, const void *item)
{
	const struct usage *usage = item;

	json_begin_object(json, NULL);
	json_string(json, "name", usage->name);
	json_bool(json, "kernel", usage->is_kernel);
	json_uint(json, "count", usage->count);
	json_uint(json, "timed", usage->timed);
	json_uint(json, "total_ns", usage->total_ns);
	json_uint_or_null(json, "shortest_ns", usage->shortest_ns, usage->timed);
	json_uint_or_null(json, "longest_ns", usage->longest_ns, usage->timed);
	json_end(json);
}

static void write_note(struct json *json, const void *note)
{
	json_string(json, NULL, note);
}

static void write_rows(struct json *json, const char *key, const GPtrArray *items,
		       void (*write)(struct json *json, const void *item))
{
	json_begin_rows(json, key);
	for_each_pointer(const void *, item, items)
		write(json, item);
	json_end(json);
}

void write_json_report(struct json *json, const char *key, const struct report *report)
{
	json_begin_object(json, key);
	json_uint(json, "version", JSON_VERSION);
	json_uint(json, "calls", report->calls);
	json_uint(json, "commands", report->commands);
	json_uint(json, "processes", report->processes->len);
	json_uint(json, "threads", report->threads->len);
	json_uint(json, "queues", report->queues);
	json_uint(json, "duration_ns", report->end_ns);
	json_bool(json, "partial", report->is_partial);
	write_rows(json, "notes", report->notes, write_note);
	write_rows(json, "findings", report->groups[GROUP_REDUNDANT], write_group);
	write_rows(json, "leaks", report->groups[GROUP_LEAK], write_group);
	write_rows(json, "failed_calls", report->groups[GROUP_FAILURE], write_group);
	write_rows(json, "device_time", report->usages, write_usage);
	json_end(json);
}
