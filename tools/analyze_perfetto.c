// SPDX-License-Identifier: MIT
/* The timeline in the JSON trace event format, which Perfetto reads. It is written as it comes. */
#include <inttypes.h>

#include "tools/analyze_output.h"
#include "tools/quote.h"

struct perfetto {
	struct observer observer;
	FILE *file;
	struct window window;
	GString *text;
	uint64_t flows;
	bool has_events;
};

static void print_microseconds(FILE *file, const char *key, uint64_t ns)
{
	fprintf(file, ",\"%s\":%" PRIu64 ".%03u", key, ns / 1000, (unsigned int)(ns % 1000));
}

/* Real ids could clash between machines, so a track's are its indices, and its name has the real. */
static void begin_event(struct perfetto *perfetto, char phase, const struct process *process,
			unsigned int track, const char *name)
{
	fprintf(perfetto->file, "%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"name\":",
		perfetto->has_events ? "," : "", phase, process->index + 1, track);
	print_json_text(perfetto->file, name);
	perfetto->has_events = true;
}

/* Apart from every process's id, as a thread with that id would be taken for its main one. */
static unsigned int track_of(const struct lane *lane)
{
	return 1000000 + 2 * lane->index;
}

static void begin_slice(struct perfetto *perfetto, const struct lane *lane, unsigned int track,
			const char *name, const char *category, uint64_t start, uint64_t end)
{
	begin_event(perfetto, 'X', lane->process, track, name);
	print_microseconds(perfetto->file, "ts", start);
	print_microseconds(perfetto->file, "dur", end - start);
	fprintf(perfetto->file, ",\"cat\":\"%s\",\"args\":{", category);
}

static void print_site(FILE *file, const struct site *site)
{
	g_autofree char *text = site ? describe_site(site) : NULL;

	if (text) {
		fputs(",\"site\":", file);
		print_json_text(file, text);
	}
}

static void print_span(struct observer *observer, const struct span *span)
{
	static const char *const categories[] = { "call", "wait", "failed", "kernel", "transfer" };
	struct perfetto *perfetto = (struct perfetto *)observer;
	const struct call *call = span->call;
	FILE *file = perfetto->file;
	char buffer[16];

	if (!window_has(&perfetto->window, span->start, span->end))
		return;
	begin_slice(perfetto, span->lane, track_of(span->lane), span->name, categories[span->kind],
		    span->start, span->end);
	fprintf(file, "\"sequence\":%" PRIu64, call->sequence);
	if (!span->lane->is_queue) {
		describe_arguments(call, g_string_truncate(perfetto->text, 0));
		fputs(",\"arguments\":", file);
		print_json_text(file, perfetto->text->str);
		fprintf(file, ",\"result\":\"%s\"",
			result_name(is_level_zero(call), call->result, buffer));
	}
	print_site(file, call->site);
	fputs("}}", file);
}

/* Each end of a flow belongs to the slice that encloses it, which the slice's end does not. */
static void print_edge(struct observer *observer, const struct edge *edge)
{
	static const char *const names[] = { "submission", "event", "wait" };
	struct perfetto *perfetto = (struct perfetto *)observer;
	uint64_t from = time_between(edge->kind != EDGE_SUBMISSION, edge->from_ns);
	uint64_t to = time_between(edge->kind == EDGE_HOST_WAIT, edge->to_ns);

	if (!window_has(&perfetto->window, from, from) || !window_has(&perfetto->window, to, to))
		return;
	perfetto->flows++;
	for (int is_end = 0; is_end < 2; is_end++) {
		const struct lane *lane = is_end ? edge->to : edge->from;

		begin_event(perfetto, is_end ? 'f' : 's', lane->process, track_of(lane),
			    names[edge->kind]);
		print_microseconds(perfetto->file, "ts", is_end ? to : from);
		fprintf(perfetto->file, ",\"cat\":\"dependency\",\"id\":%" PRIu64 "%s}",
			perfetto->flows, is_end ? ",\"bp\":\"e\"" : "");
	}
}

struct observer *perfetto_begin(FILE *file, struct window window)
{
	struct perfetto *perfetto = g_new(struct perfetto, 1);

	*perfetto = (struct perfetto){ .observer = { .span = print_span, .edge = print_edge },
				       .file = file,
				       .window = window,
				       .text = g_string_new(NULL) };
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", file);
	return &perfetto->observer;
}

static void print_name(struct perfetto *perfetto, const struct process *process, unsigned int track,
		       const char *name)
{
	begin_event(perfetto, 'M', process, track, track ? "thread_name" : "process_name");
	fputs(",\"args\":{\"name\":", perfetto->file);
	print_json_text(perfetto->file, name);
	fputs("}}", perfetto->file);
}

/* On a track beside their thread's. @named has the lanes for which that track has a name. */
static void print_finding(struct perfetto *perfetto, const struct group *group, GHashTable *named)
{
	const GArray *samples = group->tally.samples;

	for (size_t i = 0; samples && i < samples->len; i++) {
		const struct occurrence *one = &g_array_index(samples, struct occurrence, i);
		struct lane *lane = one->thread->lane;

		if (!window_has(&perfetto->window, one->start, one->end))
			continue;
		if (g_hash_table_add(named, lane)) {
			g_autofree char *name = g_strconcat(lane->name, " findings", NULL);

			print_name(perfetto, lane->process, track_of(lane) + 1, name);
		}
		begin_slice(perfetto, lane, track_of(lane) + 1, REDUNDANT_MESSAGE, "finding",
			    one->start, MAX(one->end, one->start));
		fprintf(perfetto->file,
			"\"sequence\":%" PRIu64 ",\"idle_ns\":%" PRIu64 ",\"call\":", one->sequence,
			one->idle_ns);
		print_json_text(perfetto->file, group->call);
		print_site(perfetto->file, group->site);
		fputs("}}", perfetto->file);
	}
}

void perfetto_end(struct observer *observer, const struct report *report)
{
	struct perfetto *perfetto = (struct perfetto *)observer;
	const GPtrArray *findings = report->groups[GROUP_REDUNDANT];
	g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < findings->len; i++)
		print_finding(perfetto, g_ptr_array_index(findings, i), named);
	for (size_t i = 0; i < report->processes->len; i++) {
		const struct process *process = g_ptr_array_index(report->processes, i);
		g_autofree char *name = describe_process(process);

		print_name(perfetto, process, 0, name);
	}
	for (size_t i = 0; i < report->lanes->len; i++) {
		const struct lane *lane = g_ptr_array_index(report->lanes, i);

		print_name(perfetto, lane->process, track_of(lane), lane->name);
	}
	fputs("\n]}\n", perfetto->file);
	g_string_free(perfetto->text, true);
	g_free(perfetto);
}
