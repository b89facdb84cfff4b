// SPDX-License-Identifier: MIT
/* Kernels whose items take different paths. */
#include "../job.h"

BENCHMARK(mandelbrot)
{
	const int n = 768, limit = 256;
	const float left = -2, top = -1.5f, step = 3.0f / n;
	int *iterations = output(job, int, n *n);
	double total = 0;

	launch(job, "escape", RANGE(n, n), RANGE(16, 16), BUFFER(iterations), FLOAT(left),
	       FLOAT(top), FLOAT(step), INT(limit));
	job->outliers = 0.005;
	for (int i = 0; i < n * n; i++) {
		int row = i / n, count;
		float cx = left + i % n * step, cy = top + row * step, x = 0, y = 0;

		for (count = 0; count < limit && x * x + y * y <= 4; count++) {
			float next = x * x - y * y + cx;

			y = 2 * x * y + cy;
			x = next;
		}
		total += iterations[i] = count;
	}
	counts(job, total * 1e-9, "billion iterations");
}

static double dot(const double *a, const double *b)
{
	return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static const float *nearest_sphere(const double *origin, const double *direction,
				   const float *spheres, int count, double *nearest)
{
	const float *hit = NULL;

	*nearest = INFINITY;
	for (const float *s = spheres; s < spheres + 4 * count; s += 4) {
		double to_centre[] = { s[0] - origin[0], s[1] - origin[1], s[2] - origin[2] };
		double along = dot(to_centre, direction);
		double inside = s[3] * s[3] - dot(to_centre, to_centre) + along * along;
		double distance = inside < 0 ? 0 : along - sqrt(inside);

		if (distance > 0.01 && distance < *nearest) {
			*nearest = distance;
			hit = s;
		}
	}
	return hit;
}

static double trace(int x, int y, int z, const float *spheres, int count)
{
	double length = sqrt(x * x + y * y + z * z), light = 0, distance, normal[3];
	double origin[3] = {}, direction[] = { x / length, y / length, z / length };

	for (int bounce = 0; bounce < 3; bounce++) {
		const float *hit = nearest_sphere(origin, direction, spheres, count, &distance);
		double along;

		if (!hit)
			break;
		for (int axis = 0; axis < 3; axis++) {
			origin[axis] += distance * direction[axis];
			normal[axis] = (origin[axis] - hit[axis]) / hit[3];
		}
		light += fmax(0.6 * normal[1] - 0.8 * normal[2], 0) / (1 << bounce);
		along = dot(direction, normal);
		for (int axis = 0; axis < 3; axis++)
			direction[axis] -= 2 * along * normal[axis];
	}
	return light;
}

BENCHMARK(raytrace)
{
	const int n = 640, count = 32;
	float *spheres = random_floats(job, 4 * count, -4, 4), *image = output(job, float, n *n);

	for (float *sphere = spheres; sphere < spheres + 4 * count; sphere += 4) {
		sphere[2] += 10;
		sphere[3] = 0.8f + sphere[3] / 16;
	}
	launch(job, "render", RANGE(n, n), RANGE(8, 8), BUFFER(image), BUFFER(spheres), INT(count));
	job->tolerance = 5e-3;
	job->outliers = 0.002;
	for (int i = 0; i < n * n; i++)
		image[i] = trace(i % n - n / 2, i / n - n / 2, n, spheres, count);
}

BENCHMARK(collatz)
{
	const int n = 1 << 17;
	uint32_t *lengths = output(job, uint32_t, n);

	launch(job, "chain_length", RANGE(n), ANY_SIZE, BUFFER(lengths));
	for (int i = 0; i < n; i++)
		for (uint64_t value = i + 1; value != 1; lengths[i]++)
			value = value % 2 ? 3 * value + 1 : value / 2;
}

BENCHMARK(binary_search)
{
	const int n = 1 << 18, count = 1 << 19;
	uint32_t *sorted = random_uints(job, n, 16), *keys = random_uints(job, count, 16 * n);
	int *found = output(job, int, count);

	/* Element i lies in the ith run of 16 values, which tells where a key belongs. */
	for (int i = 0; i < n; i++)
		sorted[i] += 16 * i;
	launch(job, "lower_bound", RANGE(count), RANGE(256), BUFFER(found), BUFFER(sorted), INT(n),
	       BUFFER(keys));
	for (int i = 0; i < count; i++)
		found[i] = keys[i] / 16 + (sorted[keys[i] / 16] < keys[i]);
}

BENCHMARK(bfs)
{
	const int n = 1 << 19;
	uint32_t *first_edge = input(job, uint32_t, n + 1), *targets;
	int *level = input(job, int, n), *queue = calloc(n, sizeof(int)), tail = 1;
	uint8_t *found = input(job, uint8_t, n);

	for (int node = 0; node < n; node++) {
		first_edge[node + 1] = first_edge[node] + 2 + random_bits() % 9;
		level[node] = node ? -1 : 0;
	}
	targets = random_uints(job, first_edge[n], n);
	updated(job, level);
	for (int head = 0; head < tail; head++) {
		int node = queue[head];

		for (uint32_t edge = first_edge[node]; edge < first_edge[node + 1]; edge++) {
			if (level[targets[edge]] < 0) {
				level[targets[edge]] = level[node] + 1;
				queue[tail++] = targets[edge];
			}
		}
	}
	for (int current = 0; current <= level[queue[tail - 1]]; current++) {
		launch(job, "expand", RANGE(n), RANGE(256), BUFFER(found), BUFFER(level),
		       BUFFER(first_edge), BUFFER(targets), INT(current));
		launch(job, "settle", RANGE(n), RANGE(256), BUFFER(found), BUFFER(level),
		       INT(current));
	}
	free(queue);
}

BENCHMARK(kmeans)
{
	const int n = 200000, clusters = 16, features = 24;
	float *points = random_floats(job, n * features, 0, 1);
	float *centres = random_floats(job, clusters * features, 0, 1);
	int *membership = output(job, int, n);

	launch(job, "assign", RANGE(n), ANY_SIZE, BUFFER(membership), BUFFER(points),
	       BUFFER(centres), INT(clusters), INT(features));
	job->outliers = 1e-4;
	for (int point = 0; point < n; point++) {
		float distances[16] = {};

		for (int f = 0; f < features; f++) {
			for (int c = 0; c < clusters; c++) {
				float d = points[f * n + point] - centres[c * features + f];

				distances[c] += d * d;
			}
		}
		for (int c = 1; c < clusters; c++)
			if (distances[c] < distances[membership[point]])
				membership[point] = c;
	}
}
