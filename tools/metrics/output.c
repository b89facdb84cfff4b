// SPDX-License-Identifier: MIT
/* Rows of named values as an aligned table, CSV or JSON. */
#include <inttypes.h>
#include <string.h>

#include "tools/metrics/internal.h"
#include "tools/terminal.h"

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

static void begin_json(struct output *output)
{
	output->json = (struct json){ .file = output->file };
	json_begin_object(&output->json, NULL);
	json_uint(&output->json, "version", JSON_VERSION);
	json_begin_object(&output->json, "units");
	for (unsigned int i = 0; i < output->column_count; i++)
		if (output->columns[i].units)
			json_string(&output->json, output->columns[i].name,
				    output->columns[i].units);
	json_end(&output->json);
	json_begin_rows(&output->json, "rows");
}

static void write_json_row(struct output *output, const struct cell *cells)
{
	json_begin_object(&output->json, NULL);
	for (unsigned int i = 0; i < output->column_count; i++) {
		const char *key = output->columns[i].name;

		if (cells[i].type == CELL_WHOLE)
			json_uint(&output->json, key, cells[i].whole);
		else if (cells[i].type == CELL_REAL)
			json_literal(&output->json, key, "%.2f", cells[i].real);
		else
			json_string(&output->json, key, cells[i].text);
	}
	json_end(&output->json);
}

void output_begin(struct output *output)
{
	bool has_units = false;

	if (output->format == OUTPUT_JSON) {
		begin_json(output);
	} else if (output->format == OUTPUT_CSV) {
		for (unsigned int i = 0; i < output->column_count; i++)
			fprintf(output->file, "%s%s", i ? "," : "", output->columns[i].name);
		putc('\n', output->file);
	} else {
		for (unsigned int i = 0; i < output->column_count; i++)
			has_units |= output->columns[i].units != NULL;
		print_table_heading(output, false);
		if (has_units)
			print_table_heading(output, true);
	}
}

void output_row(struct output *output, const struct cell *cells)
{
	bool is_table = output->format == OUTPUT_TABLE;

	if (output->format == OUTPUT_JSON) {
		write_json_row(output, cells);
		return;
	}
	for (unsigned int i = 0; i < output->column_count; i++) {
		const struct column *column = &output->columns[i];
		bool is_padded = is_table && (column->units || i + 1 < output->column_count);

		if (i)
			fputs(is_table ? "  " : ",", output->file);
		print_cell(output, &cells[i], is_padded ? column->width : 0);
	}
	putc('\n', output->file);
}

void output_end(struct output *output)
{
	if (output->format == OUTPUT_JSON) {
		json_end(&output->json);
		json_end(&output->json);
	}
}
