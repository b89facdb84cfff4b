// SPDX-License-Identifier: MIT
#include "table.h"

#include <stdio.h>

/* The bar is logarithmic: so many columns to each doubling, either side of a tie. */
#define COLUMNS_PER_DOUBLING 6
#define COLUMNS_BEHIND 12
#define COLUMNS_AHEAD 24

static void print_heading(const struct table *table)
{
	printf("\n%-24s", table->title);
	for (unsigned int i = 0; i < peer_count; i++)
		printf(" %13s", peers[i].name);
	if (table->native)
		printf(" %13s", "plain C");
	if (peer_count > 1 || table->native)
		printf("   mica against %s", table->native ? "plain C" : "the best peer");
	putchar('\n');
}

static void print_bar(double lead)
{
	int length = clamp_int(lround(log2(lead) * COLUMNS_PER_DOUBLING), -COLUMNS_BEHIND,
			       COLUMNS_AHEAD);

	printf(" %7.2fx ", lead);
	for (int column = -COLUMNS_BEHIND; column <= 0 || column <= length; column++)
		putchar(!column ? '|' : column >= length || column > 0 ? '#' : ' ');
}

static void count_lead(struct table *table, unsigned int column, double lead)
{
	if (!isfinite(lead))
		return;
	table->log_sum[column] += log(lead);
	table->log_count[column]++;
}

void print_row(struct table *table, const struct contest *contest, const struct scores *scores,
	       const struct job *job)
{
	double rival = NAN, lead;

	if (!table->rows++)
		print_heading(table);
	printf("%-16s %7s", contest->name, contest->unit);
	for (unsigned int i = 0; i < peer_count + table->native; i++) {
		double score = scores->best[i];

		if (isnan(score))
			printf(" %13s", scores->failed[i] ? "FAILED" : "-");
		else
			printf(" %13.2f",
			       (contest->work ? contest->work / score : score) * contest->scale);
	}
	for (unsigned int i = 1; i < peer_count; i++) {
		count_lead(table, i, scores->best[i] / scores->best[0]);
		rival = fmin(rival, scores->best[i]);
	}

	lead = (table->native ? scores->best[peer_count] : rival) / scores->best[0];
	count_lead(table, peer_count, lead);
	if (isfinite(lead)) {
		print_bar(lead);
		if (!table->worst_name || lead < table->worst) {
			table->worst = lead;
			table->worst_name = contest->name;
		}
	} else if (job && peer_count == 1 && !scores->failed[0]) {
		printf("   result checked");
		if (job->work)
			printf(", %.1f %s/s", job->work / scores->best[0], job->work_unit);
	}
	putchar('\n');
}

void print_means(const struct table *table)
{
	if (!table->worst_name)
		return;
	printf("\nGeometric mean of mica's speed against\n");
	for (unsigned int i = 1; i <= peer_count; i++)
		if (table->log_count[i])
			printf("  %-22s %6.2fx  (%u kernels)\n",
			       i < peer_count ? peers[i].name : "each kernel's best peer",
			       exp(table->log_sum[i] / table->log_count[i]), table->log_count[i]);
	printf("Worst kernel: %s, %.2fx\n", table->worst_name, table->worst);
}
