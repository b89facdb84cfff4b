// SPDX-License-Identifier: MIT
/* Kernels whose time goes on floating-point maths. */
#include "../job.h"

BENCHMARK(blackscholes)
{
	const int n = 2 << 20;
	const double rate = 0.02, sigma = 0.3;
	float *spot = random_floats(job, n, 5, 30), *strike = random_floats(job, n, 1, 100);
	float *years = random_floats(job, n, 0.25f, 10);
	float *call = output(job, float, n), *put = output(job, float, n);

	launch(job, "price", RANGE(n), RANGE(128), BUFFER(call), BUFFER(put), BUFFER(spot),
	       BUFFER(strike), BUFFER(years), FLOAT(rate), FLOAT(sigma));
	for (int i = 0; i < n; i++) {
		double spread = sigma * sqrt(years[i]);
		double discounted = strike[i] * exp(-rate * years[i]);
		double d1 = log(spot[i] / discounted) / spread + spread / 2;

		call[i] = (spot[i] * erfc(-d1 / M_SQRT2) -
			   discounted * erfc((spread - d1) / M_SQRT2)) /
			  2;
		put[i] = call[i] + discounted - spot[i];
	}
}

/* Store @a - @b in @d, and return the square of its length. */
static double separation(double *d, const float *a, const float *b)
{
	for (int axis = 0; axis < 3; axis++)
		d[axis] = a[axis] - b[axis];
	return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

BENCHMARK(nbody)
{
	const int n = 4096;
	float *bodies = random_floats(job, 4 * n, 0, 4), *acceleration = output(job, float, 4 * n);

	launch(job, "accelerate", RANGE(n), RANGE(128), BUFFER(acceleration), BUFFER(bodies),
	       LOCAL(128 * 16), INT(n));
	counts(job, 20e-9 * n * n, "GFLOP");
	job->tolerance = 2e-3;
	for (int i = 0; i < n; i++) {
		for (int j = 0; j < n; j++) {
			double d[3], r2 = separation(d, &bodies[4 * j], &bodies[4 * i]) + 0.01;
			double pull = bodies[4 * j + 3] / (r2 * sqrt(r2));

			for (int axis = 0; axis < 3; axis++)
				acceleration[4 * i + axis] += d[axis] * pull;
		}
	}
}

BENCHMARK(mri_q)
{
	const int n = 16384, count = 256;
	float *x = random_floats(job, n, -1, 1), *y = random_floats(job, n, -1, 1);
	float *z = random_floats(job, n, -1, 1), *samples = random_floats(job, 4 * count, -2, 2);
	float *real = output(job, float, n), *imaginary = output(job, float, n);

	launch(job, "compute_q", RANGE(n), RANGE(256), BUFFER(real), BUFFER(imaginary), BUFFER(x),
	       BUFFER(y), BUFFER(z), BUFFER(samples), INT(count));
	job->tolerance = 1e-3;
	for (int i = 0; i < n; i++) {
		for (float *k = samples; k < samples + 4 * count; k += 4) {
			float angle = 2 * M_PI * (k[0] * x[i] + k[1] * y[i] + k[2] * z[i]);

			real[i] += k[3] * cosf(angle);
			imaginary[i] += k[3] * sinf(angle);
		}
	}
}

BENCHMARK(haversine)
{
	const int n = 1 << 20;
	const double latitude = 0.75, longitude = 0.125;
	float *places = random_floats(job, 2 * n, -1.5f, 1.5f);
	double *km = output(job, double, n);

	launch(job, "distances", RANGE(n), ANY_SIZE, BUFFER(km), BUFFER(places), FLOAT(latitude),
	       FLOAT(longitude));
	job->tolerance = 1e-12;
	for (int i = 0; i < n; i++) {
		double north = sin((places[2 * i] - latitude) / 2);
		double east = sin((places[2 * i + 1] - longitude) / 2);

		km[i] = 2 * 6371 *
			asin(sqrt(north * north +
				  cos(places[2 * i]) * cos(latitude) * east * east));
	}
}

static double uniform(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return ((*state >> 8) + 1) * 0x1p-24;
}

BENCHMARK(monte_carlo)
{
	const int n = 32768, steps = 64;
	const float drift = 1e-4f, shock = 0.02f;
	uint32_t *seeds = random_uints(job, n, UINT32_MAX);
	float *payoff = output(job, float, n);

	launch(job, "walk", RANGE(n), RANGE(64), BUFFER(payoff), BUFFER(seeds), INT(steps),
	       FLOAT(drift), FLOAT(shock));
	job->tolerance = 2e-3;
	for (int i = 0; i < n; i++) {
		uint32_t state = seeds[i];
		double price = 100, sum = 0;

		for (int step = 0; step < steps; step++) {
			double radius = sqrt(-2 * log(uniform(&state)));

			price *= exp(drift + shock * radius * cos(2 * M_PI * uniform(&state)));
			sum += price;
		}
		payoff[i] = fmax(sum / steps - 100, 0);
	}
}

BENCHMARK(lennard_jones)
{
	const int n = 49152, per_atom = 96;
	float *position = random_floats(job, 4 * n, 0, 4), *force = output(job, float, 4 * n);
	uint32_t *neighbours = random_uints(job, n * per_atom, 1024);

	launch(job, "forces", RANGE(n), RANGE(128), BUFFER(force), BUFFER(position),
	       BUFFER(neighbours), INT(per_atom), FLOAT(9));
	job->outliers = 1e-4;
	for (int slot = 0; slot < n * per_atom; slot++) {
		int i = slot % n;
		double d[3], r2;

		/* Atoms are sorted in space, so neighbours have nearby numbers. */
		neighbours[slot] = (i + neighbours[slot]) % n;
		r2 = separation(d, &position[4 * i], &position[4 * neighbours[slot]]);
		if (r2 < 9) {
			double inverse = 1 / (r2 + 1), sixth = inverse * inverse * inverse;

			for (int axis = 0; axis < 3; axis++)
				force[4 * i + axis] +=
					d[axis] * inverse * sixth * (1.5 * sixth - 2);
		}
	}
}

BENCHMARK(coulomb)
{
	const int n = 256, count = 400;
	const float spacing = 0.125f;
	float *atoms = random_floats(job, 4 * count, 1, 32), *out = output(job, float, n *n);

	launch(job, "potential", RANGE(n, n), RANGE(16, 8), BUFFER(out), BUFFER(atoms), INT(count),
	       FLOAT(spacing));
	for (int y = 0; y < n; y++) {
		for (int x = 0; x < n; x++) {
			const float point[] = { x * spacing, y * spacing, 0 };
			double d[3], sum = 0;

			for (float *atom = atoms; atom < atoms + 4 * count; atom += 4)
				sum += atom[3] / sqrt(separation(d, point, atom));
			out[y * n + x] = sum;
		}
	}
}
