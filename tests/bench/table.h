/* SPDX-License-Identifier: MIT */
/* The tables of results, each row with a bar for mica against the best of the others. */
#ifndef MICA_TESTS_BENCH_TABLE_H
#define MICA_TESTS_BENCH_TABLE_H

#include "race.h"

struct table {
	const char *title;
	/* The rows have a column for plain C, and are measured against that. */
	bool native;
	unsigned int rows;
	/* Of mica's lead over each peer, and then over the best in each row. */
	double log_sum[MAX_PEERS + 1];
	unsigned int log_count[MAX_PEERS + 1];
	double worst;
	const char *worst_name;
};

/* With a @job that counts its work, a row of mica alone also shows the rate. */
void print_row(struct table *table, const struct contest *contest, const struct scores *scores,
	       const struct job *job);
void print_means(const struct table *table);

#endif
