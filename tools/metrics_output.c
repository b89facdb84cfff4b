// SPDX-License-Identifier: MIT
#include "tools/metrics_output.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "tools/quote.h"

#define JSON_VERSION 1

void output_add_column(struct output *output, const char *name, const char *units, int width)
{
	output->columns[output->column_count++] =
		(struct column){ name, units, MAX(width, (int)strlen(name)) };
}

/* A spreadsheet runs a cell that starts like a formula, and converts one that starts like a number. */
static void print_csv_text(FILE *file, const char *text)
{
	putc('"', file);
	if (*text && strchr("=+-@\t\r\n .0123456789", *text))
		putc('\'', file);
	for (; *text; text++) {
		if (*text == '"')
			putc('"', file);
		putc(*text, file);
	}
	putc('"', file);
}

static void print_cell(const struct output *output, const struct cell *cell, int width)
{
	if (cell->type == CELL_WHOLE)
		fprintf(output->file, "%*" PRIu64, width, cell->whole);
	else if (cell->type == CELL_REAL)
		fprintf(output->file, "%*.2f", width, cell->real);
	else if (output->format == OUTPUT_JSON)
		print_json_text(output->file, cell->text);
	else if (output->format == OUTPUT_CSV)
		print_csv_text(output->file, cell->text);
	else
		print_plain_text(output->file, cell->text, width);
}

static void print_table_heading(const struct output *output, bool units)
{
	for (unsigned int i = 0; i < output->column_count; i++) {
		const struct column *column = &output->columns[i];
		bool is_last = i + 1 == output->column_count;
		int width = column->units ? column->width : is_last ? 0 : -column->width;

		fprintf(output->file, "%*s%s", width, units ? column->units ?: "" : column->name,
			is_last ? "\n" : "  ");
	}
}

void output_begin(struct output *output)
{
	const char *separator = "";
	bool has_units = false;

	if (output->format == OUTPUT_JSON)
		fprintf(output->file, "{\"version\": %d, \"units\": {", JSON_VERSION);
	for (unsigned int i = 0; i < output->column_count; i++) {
		const struct column *column = &output->columns[i];

		has_units |= column->units != NULL;
		if (output->format == OUTPUT_CSV)
			fprintf(output->file, "%s%s", i ? "," : "", column->name);
		if (output->format == OUTPUT_JSON && column->units) {
			fprintf(output->file, "%s\"%s\": \"%s\"", separator, column->name,
				column->units);
			separator = ", ";
		}
	}
	if (output->format != OUTPUT_TABLE) {
		fputs(output->format == OUTPUT_JSON ? "}, \"rows\": [" : "\n", output->file);
		return;
	}
	print_table_heading(output, false);
	if (has_units)
		print_table_heading(output, true);
}

void output_row(struct output *output, const struct cell *cells)
{
	static const char *const separators[] = { [OUTPUT_TABLE] = "  ", ",", ", " };
	bool json = output->format == OUTPUT_JSON;

	if (json)
		fputs(output->rows ? ",\n  {" : "\n  {", output->file);
	for (unsigned int i = 0; i < output->column_count; i++) {
		const struct column *column = &output->columns[i];
		bool is_padded = output->format == OUTPUT_TABLE &&
				 (column->units || i + 1 < output->column_count);

		fputs(i ? separators[output->format] : "", output->file);
		if (json)
			fprintf(output->file, "\"%s\": ", column->name);
		print_cell(output, &cells[i], is_padded ? column->width : 0);
	}
	putc(json ? '}' : '\n', output->file);
	output->rows++;
}

void output_end(struct output *output)
{
	if (output->format == OUTPUT_JSON)
		fputs("\n]}\n", output->file);
}
