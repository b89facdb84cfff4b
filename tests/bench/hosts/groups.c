// SPDX-License-Identifier: MIT
/* Kernels whose items work together through local memory. */
#include "../job.h"

#define GROUP 256

BENCHMARK(reduce_tree)
{
	const int n = 8 << 20;
	float *in = random_floats(job, n, 0, 1), *sums = output(job, float, n / GROUP);

	launch(job, "sum", RANGE(n), RANGE(GROUP), BUFFER(sums), BUFFER(in), LOCAL(4 * GROUP));
	for (int i = 0; i < n; i++)
		sums[i / GROUP] += in[i];
}

BENCHMARK(dot_product)
{
	const int n = 8000000, items = 1024 * GROUP;
	float *x = random_floats(job, n, 0, 1), *y = random_floats(job, n, 0, 1);
	float *sums = output(job, float, items / GROUP);

	launch(job, "partial_dots", RANGE(items), RANGE(GROUP), BUFFER(sums), BUFFER(x), BUFFER(y),
	       INT(n));
	for (int i = 0; i < n; i++)
		sums[i % items / GROUP] += x[i] * y[i];
}

BENCHMARK(scan)
{
	const int n = 3 << 20;
	uint32_t *in = random_uints(job, n, 1000), *out = output(job, uint32_t, n);

	launch(job, "scan", RANGE(n), RANGE(GROUP), BUFFER(out), BUFFER(in), LOCAL(4 * GROUP));
	for (int i = 0; i < n; i++)
		out[i] = in[i] + (i % GROUP ? out[i - 1] : 0);
}

BENCHMARK(histogram)
{
	const int n = 8 << 20;
	uint8_t *bytes = random_bytes(job, n);
	uint32_t *histogram = input(job, uint32_t, 256);

	updated(job, histogram);
	launch(job, "count", RANGE(240 * GROUP), RANGE(GROUP), BUFFER(histogram), BUFFER(bytes),
	       INT(n));
	for (int i = 0; i < n; i++)
		histogram[bytes[i]]++;
}

static int compare_keys(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

BENCHMARK(bitonic_sort)
{
	const int n = 1 << 19;
	uint32_t *in = random_uints(job, n, INT32_MAX), *out = output(job, uint32_t, n);

	launch(job, "sort", RANGE(n), RANGE(GROUP), BUFFER(out), BUFFER(in), LOCAL(4 * GROUP));
	memcpy(out, in, n * sizeof(*in));
	for (int i = 0; i < n; i += GROUP)
		qsort(out + i, GROUP, sizeof(*out), compare_keys);
}

BENCHMARK(softmax)
{
	const int rows = 4096, n = 1000;
	float *in = random_floats(job, rows * n, -8, 8), *out = output(job, float, rows *n);

	launch(job, "softmax", RANGE(rows * 128), RANGE(128), BUFFER(out), BUFFER(in), INT(n));
	job->tolerance = 1e-7;
	for (int row = 0; row < rows * n; row += n) {
		double sum = 0;

		for (int i = row; i < row + n; i++)
			sum += out[i] = expf(in[i]);
		for (int i = row; i < row + n; i++)
			out[i] /= sum;
	}
}

BENCHMARK(pathfinder)
{
	const int width = 390 * GROUP, rows = 80;
	uint32_t *cost = random_uints(job, width * rows, 10), *best = output(job, uint32_t, width);

	launch(job, "descend", RANGE(width), RANGE(GROUP), BUFFER(best), BUFFER(cost),
	       LOCAL(4 * GROUP), INT(rows));
	for (int row = 0; row < rows; row++) {
		uint32_t left = 0;

		for (int x = 0; x < width; x++) {
			uint32_t least = best[x];

			if (x % GROUP && left < least)
				least = left;
			if ((x + 1) % GROUP && best[x + 1] < least)
				least = best[x + 1];
			left = best[x];
			best[x] = least + cost[row * width + x];
		}
	}
}
