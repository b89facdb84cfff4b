// SPDX-License-Identifier: MIT
/* From the records that a profiled program wrote to the rows that `mica metrics` prints. */
#include "tools/metrics/internal.h"

#include "base/containers.h"
#include "base/log.h"
#include "base/macros.h"
#include "runtime/observe/profile.h"

#define NUMBER_WIDTH 12
#define SHORT_WIDTH 7
/* Mangled names run to hundreds of characters; longer ones push their own row aside. */
#define WIDEST_NAME_COLUMN 60

#define WHOLE(number) ((struct cell){ CELL_WHOLE, .whole = (number) })
#define REAL(number) ((struct cell){ CELL_REAL, .real = (number) })

struct record {
	struct mica_profile_record head;
	char name[MICA_PROFILE_NAME_BYTES + 1];
};

struct kernel {
	const char *name; /* interned */
	uint64_t calls;
	struct mica_interval total;
	double system[SYSTEM_QUANTITIES]; /* integrals over its launches */
};

static const struct column system_columns[SYSTEM_QUANTITIES] = {
	[SYSTEM_POWER] = { "PackagePower", "watts", 0 },
	[SYSTEM_FREQUENCY] = { "CoreFrequency", "MHz", 0 },
};

/* A process that is killed while it writes leaves part of a record, which ends the file. */
static bool read_record(FILE *file, struct record *record)
{
	if (fread(&record->head, sizeof(record->head), 1, file) != 1 ||
	    record->head.name_bytes > MICA_PROFILE_NAME_BYTES)
		return false;
	record->name[record->head.name_bytes] = 0;
	return fread(record->name, 1, record->head.name_bytes, file) == record->head.name_bytes;
}

/* The other metrics identify a single report, which means nothing in a sum or a plain series. */
static bool is_shown(const struct mica_metric *metric)
{
	return metric->kind == MICA_METRIC_DURATION || metric->kind >= MICA_METRIC_TIME;
}

static void begin_output(struct report *report)
{
	for (unsigned int i = 0; i < report->group->count; i++) {
		const struct mica_metric *metric = report->group->metrics[i];

		if (is_shown(metric))
			output_add_column(&report->output, metric->name, metric->units,
					  mica_metric_is_real(metric) ? SHORT_WIDTH : NUMBER_WIDTH);
	}
	for (unsigned int i = 0; i < SYSTEM_QUANTITIES; i++)
		if (report->system.has[i])
			output_add_column(&report->output, system_columns[i].name,
					  system_columns[i].units, 0);
	output_begin(&report->output);
}

static void print_row(struct report *report, struct cell first, struct cell second,
		      const struct mica_interval *interval, const double *system)
{
	struct cell cells[OUTPUT_MOST_COLUMNS] = { first, second }, *cell = &cells[2];

	for (unsigned int i = 0; i < report->group->count; i++) {
		const struct mica_metric *metric = report->group->metrics[i];

		if (mica_metric_is_real(metric))
			*cell++ = REAL(mica_metric_real(metric, interval));
		else if (is_shown(metric))
			*cell++ = WHOLE(mica_metric_whole(metric, interval));
	}
	for (unsigned int i = 0; i < SYSTEM_QUANTITIES; i++)
		if (report->system.has[i])
			*cell++ = REAL(system[i] / MAX(interval->duration, 1));
	output_row(&report->output, cells);
}

static void add_system(const struct report *report, const struct mica_interval *interval,
		       double *integrals)
{
	for (unsigned int i = 0; i < SYSTEM_QUANTITIES; i++)
		integrals[i] += system_log_integral(&report->system, i, interval->start,
						    interval->duration);
}

void report_samples(struct report *report)
{
	struct record record;
	size_t gaps = 0;

	output_add_column(&report->output, "Time", "ns", NUMBER_WIDTH);
	output_add_column(&report->output, "Process", "id", SHORT_WIDTH);
	begin_output(report);
	while (read_record(report->records, &record)) {
		const struct mica_interval *interval = &record.head.interval;
		double system[SYSTEM_QUANTITIES] = { 0 };

		gaps += interval->lost != 0;
		add_system(report, interval, system);
		print_row(report, WHOLE(MAX(interval->start, report->start) - report->start),
			  WHOLE(record.head.process), interval, system);
	}
	output_end(&report->output);
	fflush(report->output.file);
	if (gaps)
		mica_log(
			"samples were dropped in %zu places, where a row spans the gap: try a longer period",
			gaps);
}

static int slowest_first(const void *left, const void *right)
{
	const struct kernel *a = left, *b = right;

	return COMPARE(b->total.duration, a->total.duration) ?: strcmp(a->name, b->name);
}

static void print_kernels(struct report *report, GHashTable *by_name)
{
	g_autoptr(GList) kernels = g_list_sort(g_hash_table_get_values(by_name), slowest_first);
	size_t widest = 0;

	for (const GList *link = kernels; link; link = link->next)
		widest = MAX(widest, strlen(((struct kernel *)link->data)->name));
	output_add_column(&report->output, "Kernel", NULL, MIN(widest, WIDEST_NAME_COLUMN));
	output_add_column(&report->output, "Calls", "events", SHORT_WIDTH);
	begin_output(report);
	for (const GList *link = kernels; link; link = link->next) {
		const struct kernel *kernel = link->data;

		print_row(report, (struct cell){ CELL_TEXT, .text = kernel->name },
			  WHOLE(kernel->calls), &kernel->total, kernel->system);
	}
	output_end(&report->output);
	fflush(report->output.file);
}

void report_kernels(struct report *report)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	size_t unmeasured = 0;
	struct record record;

	while (read_record(report->records, &record)) {
		const char *name = g_intern_string(record.name);
		struct kernel *kernel;

		if (record.head.interval.version != MICA_INTERVAL_VERSION) {
			unmeasured++;
			continue;
		}
		kernel = table_get(by_name, name, sizeof(*kernel));
		kernel->name = name;
		kernel->calls++;
		mica_interval_append(&kernel->total, &record.head.interval);
		add_system(report, &record.head.interval, kernel->system);
	}
	print_kernels(report, by_name);
	if (unmeasured)
		mica_log("%zu launches are left out: there was no memory to measure them",
			 unmeasured);
}
