// SPDX-License-Identifier: MIT
/* Dense and sparse linear algebra. */
#include <complex.h>

#include "../job.h"

static void describe_sgemm(struct job *job, int n, struct range local)
{
	float *a = random_floats(job, n * n, -1, 1), *b = random_floats(job, n * n, -1, 1);
	float *c = output(job, float, n *n);

	launch(job, "multiply", RANGE(n, n), local, BUFFER(c), BUFFER(a), BUFFER(b), INT(n));
	counts(job, 2e-9 * n * n * n, "GFLOP");
	for (int row = 0; row < n; row++)
		for (int k = 0; k < n; k++)
			for (int column = 0; column < n; column++)
				c[row * n + column] += a[row * n + k] * b[k * n + column];
}

BENCHMARK(sgemm_tiled)
{
	describe_sgemm(job, 480, RANGE(16, 16));
}

BENCHMARK(sgemm_naive)
{
	describe_sgemm(job, 400, ANY_SIZE);
}

BENCHMARK(gemv)
{
	const int rows = 4096, n = 2000;
	float *matrix = random_floats(job, rows * n, -1, 1), *x = random_floats(job, n, -1, 1);
	float *y = output(job, float, rows);

	launch(job, "multiply", RANGE(rows), RANGE(64), BUFFER(y), BUFFER(matrix), BUFFER(x),
	       INT(n));
	for (int row = 0; row < rows; row++)
		for (int column = 0; column < n; column++)
			y[row] += matrix[row * n + column] * x[column];
}

static void describe_spmv(struct job *job, int n, int mean_length, int items_per_row)
{
	uint32_t *row_start = input(job, uint32_t, n + 1), *columns;
	float *x = random_floats(job, n, -1, 1), *y = output(job, float, n), *values;

	for (int row = 0; row < n; row++)
		row_start[row + 1] = row_start[row] + 1 + random_bits() % (2 * mean_length);
	columns = random_uints(job, row_start[n], 4096);
	values = random_floats(job, row_start[n], -1, 1);
	launch(job, "multiply", RANGE(n * items_per_row), RANGE(128), BUFFER(y), BUFFER(row_start),
	       BUFFER(columns), BUFFER(values), BUFFER(x));
	for (int row = 0; row < n; row++) {
		for (uint32_t i = row_start[row]; i < row_start[row + 1]; i++) {
			/* A band beside the diagonal. */
			columns[i] = (columns[i] + row) % n;
			y[row] += values[i] * x[columns[i]];
		}
	}
}

BENCHMARK(spmv_rows)
{
	describe_spmv(job, 1 << 18, 20, 1);
}

BENCHMARK(spmv_teams)
{
	describe_spmv(job, 1 << 15, 100, 32);
}

/* The recursive form, on every @stride-th point of @in. */
static void transform(float complex *out, const float complex *in, int n, int stride,
		      const float complex *roots)
{
	if (n == 1) {
		*out = *in;
		return;
	}
	transform(out, in, n / 2, 2 * stride, roots);
	transform(out + n / 2, in + stride, n / 2, 2 * stride, roots);
	for (int k = 0; k < n / 2; k++) {
		float complex turned = roots[k * stride] * out[k + n / 2];

		out[k + n / 2] = out[k] - turned;
		out[k] += turned;
	}
}

BENCHMARK(fft)
{
	const int points = 256, n = 2048 * points;
	float *in = random_floats(job, 2 * n, -1, 1), *out = output(job, float, 2 * n);
	float complex roots[128];

	launch(job, "transform", RANGE(n / 2), RANGE(points / 2), BUFFER(out), BUFFER(in));
	for (int k = 0; k < points / 2; k++)
		roots[k] = cexp(-2 * M_PI * I * k / points);
	for (int base = 0; base < n; base += points)
		transform((float complex *)out + base, (float complex *)in + base, points, 1,
			  roots);
}

BENCHMARK(leaky_relu)
{
	const int n = 1 << 20;
	float *in = random_floats(job, n, -1, 1), *out = output(job, float, n);

	for (int pass = 0; pass < 20; pass++)
		launch(job, "activate", RANGE(n / 8), ANY_SIZE, BUFFER(out), BUFFER(in),
		       FLOAT(0.1f));
	for (int i = 0; i < n; i++)
		out[i] = in[i] > 0 ? in[i] : 0.1f * in[i];
}
