// SPDX-License-Identifier: MIT
/*
 * How cost grows: each row does a usual amount of something, and ten times that.
 *
 *	bench_scaling [PATTERN]		only the rows whose names match
 */
#include <fnmatch.h>
#include <stdio.h>

#include "rows.h"

#define TURNS 3

cl_kernel touch;

static double best_seconds(void (*run)(int count), int count)
{
	double best = 1e9;

	for (int turn = 0; turn < TURNS; turn++) {
		double start = now(), seconds;

		run(count);
		seconds = now() - start;
		best = seconds < best ? seconds : best;
	}
	return best;
}

static void measure(const struct row *row)
{
	double usual = best_seconds(row->run, row->usual);

	printf("%-48s %9d %9.3f ms %11.1fx\n", row->name, row->usual, usual * 1e3,
	       best_seconds(row->run, 10 * row->usual) / usual);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	static const struct row *const tables[] = { program_rows, command_rows, object_rows,
						    level_zero_rows };
	cl_mem buffer;

	setenv("MICA_CACHE_SIZE", "0", 1);
	open_device();
	buffer = buffer_of(10 << 20, NULL);
	touch = kernel_of(
		build("kernel void touch(global uchar *p) { p[get_global_id(0)]++; }", ""),
		"touch");
	CHECK(clSetKernelArg(touch, 0, sizeof(buffer), &buffer));

	printf("%-48s %9s %12s %12s\n", "", "usual", "its time", "ten times");
	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++)
		for (const struct row *row = tables[i]; row->name; row++)
			if (argc < 2 || !fnmatch(argv[1], row->name, 0))
				measure(row);
	return EXIT_SUCCESS;
}
