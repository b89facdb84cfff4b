/* SPDX-License-Identifier: MIT */
/* Rows of named values as an aligned table, CSV or JSON. */
#ifndef MICA_TOOLS_METRICS_OUTPUT_H
#define MICA_TOOLS_METRICS_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define OUTPUT_MOST_COLUMNS 40

enum output_format {
	OUTPUT_TABLE,
	OUTPUT_CSV,
	OUTPUT_JSON,
};

struct cell {
	enum {
		CELL_TEXT,
		CELL_WHOLE,
		CELL_REAL
	} type;
	union {
		const char *text;
		uint64_t whole;
		double real;
	};
};

struct column {
	const char *name;
	const char *units; /* NULL for a column of text */
	int width; /* in a table, at least */
};

struct output {
	FILE *file;
	enum output_format format;
	struct column columns[OUTPUT_MOST_COLUMNS];
	unsigned int column_count;
	size_t rows;
};

void output_add_column(struct output *output, const char *name, const char *units, int width);
void output_begin(struct output *output);
/* A cell for each column. */
void output_row(struct output *output, const struct cell *cells);
void output_end(struct output *output);

#endif
