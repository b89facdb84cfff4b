// SPDX-License-Identifier: MIT
/* Kernels that stream through arrays and grids. */
#include "../job.h"

BENCHMARK(saxpy)
{
	const int n = 12 << 20;
	float *x = random_floats(job, n, -1, 1), *y = random_floats(job, n, -1, 1);
	float *out = output(job, float, n);

	launch(job, "saxpy", RANGE(n), ANY_SIZE, BUFFER(out), BUFFER(x), BUFFER(y), FLOAT(2.5f),
	       INT(n));
	counts(job, 12e-9 * n, "GB");
	for (int i = 0; i < n; i++)
		out[i] = 2.5f * x[i] + y[i];
}

BENCHMARK(particles)
{
	const int n = 2 << 20;
	const float dt = 0.01f;
	float *particles = random_floats(job, 6 * n, -1, 3);

	updated(job, particles);
	job->outliers = 1e-5;
	launch(job, "advance", RANGE(n), RANGE(128), BUFFER(particles), FLOAT(dt));
	for (float *p = particles; p < particles + 6 * n; p += 6) {
		p[4] -= 9.8f * dt;
		for (int axis = 0; axis < 3; axis++)
			p[axis] += p[3 + axis] * dt;
		if (p[1] < 0) {
			p[1] = -p[1];
			p[4] *= -0.8f;
		}
	}
}

BENCHMARK(transpose)
{
	const int n = 2400;
	float *in = random_floats(job, n * n, -1, 1), *out = output(job, float, n *n);

	launch(job, "transpose", RANGE(n, n), RANGE(16, 16), BUFFER(out), BUFFER(in), INT(n));
	counts(job, 8e-9 * n * n, "GB");
	for (int y = 0; y < n; y++)
		for (int x = 0; x < n; x++)
			out[x * n + y] = in[y * n + x];
}

static void diffuse(float *next, const float *heat, const float *power, int n)
{
	for (int y = 0; y < n; y++) {
		for (int x = 0; x < n; x++) {
			int i = y * n + x;
			float around = heat[i - (x > 0)] + heat[i + (x < n - 1)] +
				       heat[i - n * (y > 0)] + heat[i + n * (y < n - 1)];

			next[i] = heat[i] + 0.2f * (around - 4 * heat[i]) + power[i];
		}
	}
}

BENCHMARK(hotspot)
{
	const int n = 1024;
	float *heat[] = { random_floats(job, n * n, 20, 80), output(job, float, n *n) };
	float *power = random_floats(job, n * n, 0, 0.1f);

	updated(job, heat[0]);
	for (int step = 0; step < 12; step++) {
		launch(job, "diffuse", RANGE(n, n), RANGE(16, 16), BUFFER(heat[~step & 1]),
		       BUFFER(heat[step & 1]), BUFFER(power), INT(n), INT(n));
		diffuse(heat[~step & 1], heat[step & 1], power, n);
	}
}

BENCHMARK(stencil3d)
{
	const int n = 192, plane = n * n;
	float *in = random_floats(job, n * plane, 0, 1), *out = output(job, float, n *plane);

	launch(job, "jacobi", RANGE(n, n, n), RANGE(32, 4, 2), BUFFER(out), BUFFER(in), INT(n));
	for (int z = 1; z < n - 1; z++)
		for (int y = 1; y < n - 1; y++)
			for (int i = z * plane + y * n + 1, end = i + n - 2; i < end; i++)
				out[i] = 0.4f * in[i] +
					 0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] +
						 in[i - plane] + in[i + plane]);
}

BENCHMARK(floyd)
{
	const int n = 320;
	uint32_t *distance = random_uints(job, n * n, 100000);

	updated(job, distance);
	for (int k = 0; k < n; k++) {
		launch(job, "relax", RANGE(n, n), RANGE(16, 16), BUFFER(distance), INT(n), INT(k));
		for (int from = 0; from < n; from++) {
			for (int to = 0; to < n; to++) {
				uint32_t through = distance[from * n + k] + distance[k * n + to];

				if (through < distance[from * n + to])
					distance[from * n + to] = through;
			}
		}
	}
}

BENCHMARK(jacobi_columns)
{
	const int n = 2000;
	float *in = random_floats(job, n * n, 0, 1), *out = output(job, float, n *n);

	updated(job, out);
	launch(job, "relax", RANGE(n, n), ANY_SIZE, BUFFER(out), BUFFER(in), INT(n));
	for (int row = 1; row < n - 1; row++)
		for (int at = row * n + 1; at < row * n + n - 1; at++)
			out[at] = 0.25f * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
}
