// SPDX-License-Identifier: MIT
/* The report as text for a terminal. */
#include <inttypes.h>

#include "tools/analyze/internal.h"
#include "tools/terminal.h"

/* Of leaks, failures and kernels. */
#define MOST_ROWS 20
#define WIDEST_NAME 48

struct duration {
	char text[32];
};

static struct duration duration(uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct duration duration;
	double value = ns;
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
		value /= 1000;
	snprintf(duration.text, sizeof(duration.text), "%.*f %s",
		 !unit || value >= 100 ? 0 :
		 value >= 10	       ? 1 :
					 2,
		 value, units[unit]);
	return duration;
}

static void print_origin(FILE *file, const struct report *report, const struct group *group)
{
	const struct occurrence *first = &group->tally.first;
	g_autofree char *site = describe_site(group->site);
	g_autofree char *process = describe_process(first->thread->process);
	bool has_many = report->processes->len > 1;

	if (*site)
		print_line(file, "    at %s", site);
	print_line(file, "    %scall %" PRIu64 " of thread %" PRIu64 "%s%s",
		   group->tally.count > 1 ? "first as " : "", first->sequence, first->thread->tid,
		   has_many ? " in " : "", has_many ? process : "");
}

static void print_finding(FILE *file, const struct report *report, const struct group *group)
{
	const struct tally *tally = &group->tally;

	putc('\n', file);
	print_line(file, REDUNDANT_MESSAGE ": %s%s, %" PRIu64 " time%s",
		   group->is_busy_loop ? "busy loop on " : "", group->call, tally->count,
		   plural(tally->count, "s"));
	print_origin(file, report, group);
	if (tally->first.before && tally->first.after)
		print_line(file, "    between %s and %s, which are ordered without it",
			   tally->first.before, tally->first.after);
	if (group->lacks_code)
		print_line(
			file,
			"    keep it if a kernel prints or uses a stored pointer: the file lacks the code");
	if (tally->has_idle)
		print_line(file, "    device idle for %s; removing it saves up to %s of that",
			   duration(tally->idle_ns).text, duration(tally->saving_ns).text);
	else
		print_line(file, "    device idle time unknown");
	if (group->needed && group->site)
		print_line(file,
			   "    keep %" PRIu64 " other wait%s from this place, which may be needed",
			   group->needed, plural(group->needed, "s"));
	else if (group->needed)
		print_line(file, "    keep %" PRIu64 " other call%s of %s, which may be needed",
			   group->needed, plural(group->needed, "s"), group->call);
}

static void print_rest(FILE *file, size_t count)
{
	if (count > MOST_ROWS)
		fprintf(file, "and %zu more, which --json lists\n", count - MOST_ROWS);
}

static void print_faults(FILE *file, const struct report *report, enum group_kind kind)
{
	const GPtrArray *groups = report->groups[kind];

	fputs(groups->len ? "\n" : "", file);
	for (size_t i = 0; i < groups->len && i < MOST_ROWS; i++) {
		const struct group *group = g_ptr_array_index(groups, i);
		uint64_t count = group->tally.count;

		if (kind == GROUP_LEAK)
			print_line(file, "Leaked object: %" PRIu64 " from %s, never released",
				   count, group->call);
		else
			print_line(file, "Failed call: %s gave %s, %" PRIu64 " time%s", group->call,
				   result_name(group->is_level_zero, group->result), count,
				   plural(count, "s"));
		print_origin(file, report, group);
	}
	print_rest(file, groups->len);
}

static void print_usages(FILE *file, const GPtrArray *usages)
{
	static const char heading[] = "Kernel or command";
	size_t width = strlen(heading), rows = MIN(usages->len, MOST_ROWS);

	if (!rows)
		return;
	for (size_t i = 0; i < rows; i++)
		width = MAX(width,
			    MIN(strlen(((struct usage *)usages->pdata[i])->name), WIDEST_NAME));
	fprintf(file, "\n%-*s %9s %11s %9s %9s\n", (int)width, heading, "Runs", "Device time",
		"Mean", "Longest");
	for (size_t i = 0; i < rows; i++) {
		const struct usage *usage = g_ptr_array_index(usages, i);

		print_plain_text(file, usage->name, width);
		fprintf(file, " %9" PRIu64, usage->count);
		if (usage->timed)
			fprintf(file, " %11s %9s %9s", duration(usage->total_ns).text,
				duration(usage->total_ns / usage->timed).text,
				duration(usage->longest_ns).text);
		if (usage->timed != usage->count)
			fprintf(file, "  (%" PRIu64 " without times)", usage->count - usage->timed);
		putc('\n', file);
	}
	print_rest(file, usages->len);
}

void print_text_report(FILE *file, const struct report *report)
{
	const GPtrArray *findings = report->groups[GROUP_REDUNDANT];

	fprintf(file,
		"%" PRIu64 " call%s from %u thread%s in %u process%s; %" PRIu64
		" command%s on %" PRIu64 " queue%s; %s\n",
		report->calls, plural(report->calls, "s"), report->threads->len,
		plural(report->threads->len, "s"), report->processes->len,
		plural(report->processes->len, "es"), report->commands,
		plural(report->commands, "s"), report->queues, plural(report->queues, "s"),
		duration(report->end_ns).text);
	for_each_pointer(const char *, note, report->notes)
		print_line(file, "Note: %s", note);

	for_each_pointer(const struct group *, group, findings)
		print_finding(file, report, group);
	fputs(findings->len ?
		      "\nA trace does not show clocks: keep a wait by which the host times the device.\n" :
		      "\nNo needless waits found.\n",
	      file);
	print_faults(file, report, GROUP_LEAK);
	print_faults(file, report, GROUP_FAILURE);
	print_usages(file, report->usages);
}

struct listing {
	struct observer observer;
	FILE *file;
};

static void list_span(struct observer *observer, const struct span *span)
{
	const struct listing *listing = (const struct listing *)observer;
	const struct call *call = span->call;
	g_autoptr(GString) text = g_string_new(span->name);
	g_autofree char *site = NULL;

	if (span->lane->is_queue) {
		g_string_prepend(text, "    on the device: ");
	} else {
		g_string_append_c(text, '(');
		describe_arguments(call, text);
		g_string_append(text, ") = ");
		if (call->returned)
			g_string_append_printf(text, "%#" PRIx64, call->returned);
		else
			g_string_append(text, result_name(is_level_zero(call), call->result));
		site = describe_site(call->site);
		if (*site)
			g_string_append_printf(text, " at %s", site);
	}
	print_line(listing->file, "%7" PRIu64 " %7" PRIu64 " %13.9f %9s  %s", call->thread->tid,
		   call->sequence, span->start * 1e-9, duration(span->end - span->start).text,
		   text->str);
}

struct observer *call_listing_new(FILE *file, struct window window)
{
	const struct listing listing = { { window, .span = list_span }, file };

	fprintf(file, "%7s %7s %13s %9s  %s\n", "Thread", "Number", "Start, s", "Duration", "Call");
	return g_memdup2(&listing, sizeof(listing));
}
