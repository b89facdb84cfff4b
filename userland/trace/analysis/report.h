/* SPDX-License-Identifier: MIT */
/* What the analysis of one or more traces finds. The report owns all that it points to. */
#ifndef MICA_TRACE_ANALYSIS_REPORT_H
#define MICA_TRACE_ANALYSIS_REPORT_H

#include "trace/analysis/call.h"

/* A row of the timeline: a thread, or commands of a queue that do not overlap. */
struct lane {
	const struct process *process;
	const char *name;
	unsigned int index;
	bool is_queue;
	uint64_t busy_until;
};

enum span_kind {
	SPAN_CALL,
	SPAN_WAIT, /* a call in which the host waits for the device */
	SPAN_FAILED,
	SPAN_KERNEL,
	SPAN_TRANSFER, /* any other command */
};

struct span {
	enum span_kind kind;
	const struct lane *lane;
	const char *name;
	uint64_t start, end;
	const struct call *call; /* itself, or the one that submitted the command */
};

enum edge_kind {
	EDGE_SUBMISSION, /* from a call to its command */
	EDGE_EVENT, /* from a command to one that has its event in the wait list */
	EDGE_HOST_WAIT, /* from a command to the call that waited for it */
};

struct edge {
	enum edge_kind kind;
	const struct lane *from, *to;
	uint64_t from_ns, to_ns;
};

/* The part of the timeline that an output shows. */
struct window {
	uint64_t from_ns, to_ns;
};

static inline bool window_has(const struct window *window, uint64_t start, uint64_t end)
{
	return end >= window->from_ns && start <= window->to_ns;
}

/* Told of each dependency, and each call and command in @window, as the analysis meets it. */
struct observer {
	struct window window;
	void (*span)(struct observer *observer, const struct span *span);
	void (*edge)(struct observer *observer, const struct edge *edge); /* optional */
	struct observer *next;
};

/* One of the calls that a struct group stands for. */
struct occurrence {
	const struct thread *thread;
	uint64_t sequence, start, end;
	/* The rest is for a redundant wait: the commands on either side, and the gap between them. */
	const char *before, *after;
	const struct lane *idle_lane;
	uint64_t idle_start, idle_ns;
	bool has_idle;
};

/* The sum of a group's occurrences. */
struct tally {
	uint64_t count;
	struct occurrence first;
	/* The gaps in all, and how much of them the host spent in the waits. */
	uint64_t idle_ns, saving_ns;
	bool has_idle;
	/* With an observer: every @stride-th occurrence, where the stride grows to bound their number. */
	GArray *samples;
	uint64_t stride;
};

enum group_kind {
	GROUP_REDUNDANT,
	GROUP_LEAK,
	GROUP_FAILURE,
	GROUP_KINDS,
};

/* The calls of one function from one place, with one result. */
struct group {
	enum group_kind kind;
	const char *call;
	const struct site *site;
	int32_t result;
	bool is_level_zero, is_busy_loop;
	bool lacks_code; /* some of its calls are from a file without the kernels' code */
	struct tally tally;
	uint64_t needed; /* other waits from the same place, which are not known to be redundant */
};

/* The runs of one kernel, or of one kind of other command. */
struct usage {
	const char *name;
	bool is_kernel;
	uint64_t count, timed;
	uint64_t total_ns, shortest_ns, longest_ns;
};

struct report {
	struct observer *observers;
	GPtrArray *processes, *threads, *lanes;
	GPtrArray *notes; /* texts */
	uint64_t calls, commands, queues, end_ns;
	bool is_partial;
	/* After report_finish(): the costliest first. */
	GPtrArray *groups[GROUP_KINDS], *usages;

	GStringChunk *texts;
	GHashTable *site_set, *type_set, *group_set, *usage_set;
};

struct report *report_new(void);
void report_finish(struct report *report);
void report_free(struct report *report);

/* Equal values give the same pointer, which lasts as long as the report. */
const char *report_text(struct report *report, const char *text);
const struct site *report_site(struct report *report, struct site site);
/* @signature is NULL for the table's own. Return NULL if it is malformed. */
const struct call_type *report_call_type(struct report *report, const char *name,
					 const char *signature);
struct group *report_group(struct report *report, enum group_kind kind, const struct call *call);
/* @name is from report_text(). */
struct usage *report_usage(struct report *report, const char *name, bool is_kernel);

struct process *report_add_process(struct report *report, uint64_t pid, const char *name);
struct thread *report_add_thread(struct report *report, struct process *process, uint64_t tid,
				 const char *name);
struct lane *report_add_lane(struct report *report, const struct process *process, bool is_queue,
			     const char *name);
void report_note(struct report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
void report_span(struct report *report, const struct span *span);
/* Nothing happens if either end has no lane. */
void report_edge(struct report *report, const struct edge *edge);

struct occurrence occurrence_of(const struct call *call);
void tally_add(const struct report *report, struct tally *tally, const struct occurrence *one);
/* This empties @from. */
void tally_move(struct tally *from, struct tally *to);
void tally_clear(struct tally *tally);

/* As "file:line (function)", or as much as is known. The caller frees it. */
char *describe_site(const struct site *site);
/* As "name (rank 3, pid 12)". The caller frees it. */
char *describe_process(const struct process *process);

#endif
