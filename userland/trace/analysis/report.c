// SPDX-License-Identifier: MIT
#include "trace/analysis/report.h"

#include <inttypes.h>

#define MOST_SAMPLES 20000

static guint hash_site(gconstpointer key)
{
	const struct site *site = key;

	return g_direct_hash(site->file) * 31 + g_direct_hash(site->function) + site->line * 8191 +
	       site->offset;
}

static gboolean sites_equal(gconstpointer left, gconstpointer right)
{
	const struct site *a = left, *b = right;

	return a->file == b->file && a->line == b->line && a->function == b->function &&
	       a->module == b->module && a->offset == b->offset;
}

static guint hash_group(gconstpointer key)
{
	const struct group *group = key;

	return g_direct_hash(group->call) * 31 + g_direct_hash(group->site) + group->result;
}

static gboolean groups_equal(gconstpointer left, gconstpointer right)
{
	const struct group *a = left, *b = right;

	return a->kind == b->kind && a->call == b->call && a->site == b->site &&
	       a->result == b->result;
}

static void free_group(gpointer group)
{
	tally_clear(&((struct group *)group)->tally);
	g_free(group);
}

static void free_thread(gpointer pointer)
{
	struct thread *thread = pointer;

	g_clear_pointer(&thread->polls, g_hash_table_unref);
	g_free(thread);
}

struct report *report_new(void)
{
	struct report *report = g_new0(struct report, 1);

	report->processes = g_ptr_array_new_with_free_func(g_free);
	report->threads = g_ptr_array_new_with_free_func(free_thread);
	report->lanes = g_ptr_array_new_with_free_func(g_free);
	report->notes = g_ptr_array_new_with_free_func(g_free);
	for (unsigned int kind = 0; kind < GROUP_KINDS; kind++)
		report->groups[kind] = g_ptr_array_new();
	report->usages = g_ptr_array_new_with_free_func(g_free);
	report->texts = g_string_chunk_new(1 << 14);
	report->site_set = g_hash_table_new_full(hash_site, sites_equal, g_free, NULL);
	report->type_set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	report->group_set = g_hash_table_new_full(hash_group, groups_equal, free_group, NULL);
	report->usage_set = g_hash_table_new(NULL, NULL);
	return report;
}

void report_free(struct report *report)
{
	g_ptr_array_unref(report->processes);
	g_ptr_array_unref(report->threads);
	g_ptr_array_unref(report->lanes);
	g_ptr_array_unref(report->notes);
	for (unsigned int kind = 0; kind < GROUP_KINDS; kind++)
		g_ptr_array_unref(report->groups[kind]);
	g_ptr_array_unref(report->usages);
	g_string_chunk_free(report->texts);
	g_hash_table_unref(report->site_set);
	g_hash_table_unref(report->type_set);
	g_hash_table_unref(report->group_set);
	g_hash_table_unref(report->usage_set);
	g_free(report);
}

static int compare_groups(gconstpointer left, gconstpointer right)
{
	const struct tally *a = &(*(struct group *const *)left)->tally;
	const struct tally *b = &(*(struct group *const *)right)->tally;

	if (a->idle_ns != b->idle_ns)
		return COMPARE(b->idle_ns, a->idle_ns);
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	if (a->first.start != b->first.start)
		return COMPARE(a->first.start, b->first.start);
	return COMPARE(a->first.sequence, b->first.sequence);
}

static int compare_usages(gconstpointer left, gconstpointer right)
{
	const struct usage *a = *(struct usage *const *)left, *b = *(struct usage *const *)right;

	return COMPARE(b->total_ns, a->total_ns) ?: strcmp(a->name, b->name);
}

void report_finish(struct report *report)
{
	for_each_value(struct group *, group, report->group_set)
		if (group->tally.count)
			g_ptr_array_add(report->groups[group->kind], group);
	for (unsigned int kind = 0; kind < GROUP_KINDS; kind++)
		g_ptr_array_sort(report->groups[kind], compare_groups);
	g_ptr_array_sort(report->usages, compare_usages);
}

const char *report_text(struct report *report, const char *text)
{
	return g_string_chunk_insert_const(report->texts, text ?: "");
}

const struct site *report_site(struct report *report, struct site site)
{
	struct site *known;

	site.function = report_text(report, site.function);
	site.file = report_text(report, site.file);
	/* A line is one place, however many copies of it the compiler made. */
	site.module = report_text(report, *site.file ? NULL : site.module);
	site.offset = *site.file ? 0 : site.offset;
	known = g_hash_table_lookup(report->site_set, &site);
	if (!known) {
		known = g_memdup2(&site, sizeof(site));
		g_hash_table_add(report->site_set, known);
	}
	return known;
}

static bool index_parameters(struct call_type *type)
{
	const char *letters = trace_parameters(&type->function);
	size_t count = strlen(letters);

	if (count > TRACE_MOST_PARAMETERS)
		return false;
	memset(type->index, TRACE_MOST_PARAMETERS, sizeof(type->index));
	while (count--) {
		if (trace_shapes[(uint8_t)letters[count]] == SHAPE_UNKNOWN)
			return false;
		type->index[(uint8_t)letters[count]] = count;
	}
	return true;
}

const struct call_type *report_call_type(struct report *report, const char *name,
					 const char *signature)
{
	g_autofree char *key = signature ? g_strconcat(name, "\n", signature, NULL) : NULL;
	struct call_type *found = g_hash_table_lookup(report->type_set, key ?: name), type = {};
	const struct trace_function *known;

	if (found)
		return found;
	known = trace_function_named(name);
	if (known)
		type.function = *known;
	else if (could_affect_device(name))
		type.function.role = ROLE_UNFOLLOWABLE;
	type.function.name = report_text(report, name);
	type.function.signature = report_text(report, signature ?: type.function.signature);
	if (!index_parameters(&type))
		return NULL;
	found = g_memdup2(&type, sizeof(type));
	g_hash_table_insert(report->type_set, g_strdup(key ?: name), found);
	return found;
}

struct group *report_group(struct report *report, enum group_kind kind, const struct call *call)
{
	const struct group key = {
		.kind = kind,
		.call = call->type->function.name,
		.site = call->site,
		.result = kind == GROUP_FAILURE ? call->result : 0,
		.is_level_zero = is_level_zero(call),
	};
	struct group *group = g_hash_table_lookup(report->group_set, &key);

	if (!group) {
		group = g_memdup2(&key, sizeof(key));
		g_hash_table_add(report->group_set, group);
	}
	group->lacks_code |= call->thread->process->lacks_code;
	return group;
}

struct usage *report_usage(struct report *report, const char *name, bool is_kernel)
{
	struct usage *usage = table_get(report->usage_set, name, sizeof(*usage));

	if (!usage->name) {
		*usage = (struct usage){ .name = name, .is_kernel = is_kernel };
		g_ptr_array_add(report->usages, usage);
	}
	return usage;
}

struct process *report_add_process(struct report *report, uint64_t pid, const char *name)
{
	struct process *process = g_new0(struct process, 1);

	process->name = report_text(report, name);
	process->rank = "";
	process->pid = pid;
	process->index = report->processes->len;
	g_ptr_array_add(report->processes, process);
	return process;
}

struct thread *report_add_thread(struct report *report, struct process *process, uint64_t tid,
				 const char *name)
{
	struct thread *thread = g_new0(struct thread, 1);
	g_autofree char *label = g_strdup_printf("Thread %" PRIu64 "%s%s", tid,
						 *name && strcmp(name, process->name) ? " " : "",
						 strcmp(name, process->name) ? name : "");

	thread->process = process;
	thread->tid = tid;
	thread->lane = report_add_lane(report, process, false, label);
	g_ptr_array_add(report->threads, thread);
	return thread;
}

struct lane *report_add_lane(struct report *report, const struct process *process, bool is_queue,
			     const char *name)
{
	struct lane *lane = g_new0(struct lane, 1);

	lane->process = process;
	lane->name = report_text(report, name);
	lane->index = report->lanes->len;
	lane->is_queue = is_queue;
	g_ptr_array_add(report->lanes, lane);
	return lane;
}

void report_note(struct report *report, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_ptr_array_add(report->notes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void report_span(struct report *report, const struct span *span)
{
	report->end_ns = MAX(report->end_ns, span->end);
	for (struct observer *observer = report->observers; observer; observer = observer->next)
		if (window_has(&observer->window, span->start, span->end))
			observer->span(observer, span);
}

void report_edge(struct report *report, const struct edge *edge)
{
	for (struct observer *observer = report->observers; observer; observer = observer->next)
		if (observer->edge && edge->from && edge->to)
			observer->edge(observer, edge);
}

struct occurrence occurrence_of(const struct call *call)
{
	return (struct occurrence){ .thread = call->thread,
				    .sequence = call->sequence,
				    .start = call->start,
				    .end = call->end };
}

static void thin_samples(struct tally *tally)
{
	struct occurrence *samples = (struct occurrence *)tally->samples->data;

	while (tally->samples->len > MOST_SAMPLES) {
		for (size_t i = 0; 2 * i < tally->samples->len; i++)
			samples[i] = samples[2 * i];
		g_array_set_size(tally->samples, (tally->samples->len + 1) / 2);
		tally->stride *= 2;
	}
}

static void take_first(struct tally *tally, const struct occurrence *one)
{
	if (!tally->count || one->start < tally->first.start ||
	    (one->thread == tally->first.thread && one->sequence < tally->first.sequence))
		tally->first = *one;
}

void tally_add(const struct report *report, struct tally *tally, const struct occurrence *one)
{
	if (report->observers && !tally->samples) {
		tally->samples = g_array_new(false, false, sizeof(*one));
		tally->stride = 1;
	}
	if (tally->samples && tally->count % tally->stride == 0) {
		g_array_append_vals(tally->samples, one, 1);
		thin_samples(tally);
	}
	take_first(tally, one);
	tally->count++;
	tally->idle_ns += one->idle_ns;
	tally->saving_ns += MIN(one->idle_ns, time_between(one->start, one->end));
	tally->has_idle |= one->has_idle;
}

void tally_move(struct tally *from, struct tally *to)
{
	if (!from->count)
		return;
	take_first(to, &from->first);
	to->count += from->count;
	to->idle_ns += from->idle_ns;
	to->saving_ns += from->saving_ns;
	to->has_idle |= from->has_idle;
	if (!to->samples) {
		to->samples = g_steal_pointer(&from->samples);
		to->stride = from->stride;
	} else if (from->samples) {
		g_array_append_vals(to->samples, from->samples->data, from->samples->len);
		thin_samples(to);
	}
	tally_clear(from);
}

void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->samples, g_array_unref);
	*tally = (struct tally){};
}

char *describe_site(const struct site *site)
{
	GString *text = g_string_new(NULL);

	if (site && *site->file)
		g_string_printf(text, "%s:%u", site->file, site->line);
	else if (site && *site->module)
		g_string_printf(text, "%s+%#" PRIx64, site->module, site->offset);
	if (site && *site->function)
		g_string_append_printf(text, text->len ? " (%s)" : "%s", site->function);
	return g_string_free(text, false);
}

char *describe_process(const struct process *process)
{
	const char *name = *process->name ? process->name : "process";

	if (*process->rank)
		return g_strdup_printf("%s (rank %s, pid %" PRIu64 ")", name, process->rank,
				       process->pid);
	return process->pid ? g_strdup_printf("%s (pid %" PRIu64 ")", name, process->pid) :
			      g_strdup(name);
}
