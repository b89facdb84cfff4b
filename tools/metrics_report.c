// SPDX-License-Identifier: MIT
#include "tools/metrics_report.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "runtime/profile.h"

#define NUMBER_WIDTH 12
#define SHORT_WIDTH 7
/* Mangled names run to hundreds of characters; longer ones push their own row aside. */
#define WIDEST_NAME_COLUMN 60

struct record {
	struct mica_profile_record head;
	char name[MICA_PROFILE_NAME_BYTES + 1];
};

struct kernel {
	const char *name;
	uint64_t calls;
	struct mica_interval total;
	double system[SYSTEM_QUANTITIES]; /* integrals over its launches */
};

struct kernels {
	void *by_name;
	struct kernel **all;
	size_t count;
	int widest_name;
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

/* The others say which report a value came from, which a sum or a plain series does not need. */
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
			*cell++ = (struct cell){ CELL_REAL,
						 .real = mica_metric_real(metric, interval) };
		else if (is_shown(metric))
			*cell++ = (struct cell){ CELL_WHOLE,
						 .whole = mica_metric_whole(metric, interval) };
	}
	for (unsigned int i = 0; i < SYSTEM_QUANTITIES; i++)
		if (report->system.has[i])
			*cell++ = (struct cell){ CELL_REAL,
						 .real = system[i] / MAX(interval->duration, 1) };
	output_row(&report->output, cells);
}

static void add_system(const struct report *report, const struct mica_interval *interval,
		       double *integrals)
{
	for (unsigned int i = 0; i < SYSTEM_QUANTITIES; i++)
		integrals[i] += system_log_integral(&report->system, i, interval->start,
						    interval->duration);
}

bool report_samples(struct report *report)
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
		print_row(report,
			  (struct cell){ CELL_WHOLE, .whole = MAX(interval->start, report->start) -
							      report->start },
			  (struct cell){ CELL_WHOLE, .whole = record.head.process }, interval,
			  system);
	}
	output_end(&report->output);
	fflush(report->output.file);
	if (gaps)
		mica_log(
			"samples were dropped in %zu places, where a row spans the gap: try a longer period",
			gaps);
	return true;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct kernel *)left)->name, ((const struct kernel *)right)->name);
}

static int slowest_first(const void *left, const void *right)
{
	const struct kernel *a = *(struct kernel *const *)left, *b = *(struct kernel *const *)right;

	if (a->total.duration == b->total.duration)
		return compare_names(a, b);
	return a->total.duration < b->total.duration ? 1 : -1;
}

static struct kernel *find_kernel(struct kernels *kernels, const char *name)
{
	struct kernel **found =
		tfind(&(struct kernel){ .name = name }, &kernels->by_name, compare_names);
	size_t length = strlen(name);
	struct kernel **all, *kernel;

	if (found)
		return *found;
	all = reallocarray(kernels->all, kernels->count + 1, sizeof(*all));
	if (!all)
		return NULL;
	kernels->all = all;
	kernel = calloc(1, sizeof(*kernel) + length + 1);
	if (kernel)
		kernel->name = memcpy(kernel + 1, name, length);
	if (!kernel || !tsearch(kernel, &kernels->by_name, compare_names)) {
		free(kernel);
		return NULL;
	}
	all[kernels->count++] = kernel;
	kernels->widest_name = MAX(kernels->widest_name, (int)MIN(length, WIDEST_NAME_COLUMN));
	return kernel;
}

static void print_kernels(struct report *report, struct kernels *kernels)
{
	if (kernels->count)
		qsort(kernels->all, kernels->count, sizeof(*kernels->all), slowest_first);
	output_add_column(&report->output, "Kernel", NULL, kernels->widest_name);
	output_add_column(&report->output, "Calls", "events", SHORT_WIDTH);
	begin_output(report);
	for (size_t i = 0; i < kernels->count; i++) {
		const struct kernel *kernel = kernels->all[i];

		print_row(report, (struct cell){ CELL_TEXT, .text = kernel->name },
			  (struct cell){ CELL_WHOLE, .whole = kernel->calls }, &kernel->total,
			  kernel->system);
	}
	output_end(&report->output);
	fflush(report->output.file);
}

bool report_kernels(struct report *report)
{
	struct kernels kernels = { 0 };
	size_t unmeasured = 0;
	struct record record;
	bool has_memory = true;

	while (has_memory && read_record(report->records, &record)) {
		struct kernel *kernel;

		if (record.head.interval.version != MICA_INTERVAL_VERSION) {
			unmeasured++;
			continue;
		}
		kernel = find_kernel(&kernels, record.name);
		has_memory = kernel;
		if (kernel) {
			kernel->calls++;
			mica_interval_append(&kernel->total, &record.head.interval);
			add_system(report, &record.head.interval, kernel->system);
		}
	}
	if (has_memory)
		print_kernels(report, &kernels);
	else
		mica_log("out of memory");
	if (unmeasured)
		mica_log("%zu launches are left out: there was no memory to measure them",
			 unmeasured);
	tdestroy(kernels.by_name, free);
	free(kernels.all);
	return has_memory;
}
